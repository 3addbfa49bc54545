// What the algorithms refuse. Each check comes before anything is queued.
#pragma once

#include <initializer_list>
#include <optional>

#include "orochi_py/buffer.hpp"

namespace oro::algorithms {

/// An argument and its name. An output may be absent.
struct Named {
  Named(const char* name, const Buffer& buffer) : name(name), buffer(&buffer) {}
  Named(const char* name, const std::optional<Buffer>& buffer)
      : name(name), buffer(buffer ? &*buffer : nullptr) {}

  const char* name;
  const Buffer* buffer;
};

inline std::int64_t stride_of(const Buffer& array) {
  return array.size() > 1 ? array.strides()[0] : static_cast<std::int64_t>(array.dtype().size);
}
/// Whether the two have the same elements in the same order.
bool is_same(const Buffer& a, const Buffer& b);

struct Checks {
  void line(Named array) const;
  void numbers(Named array) const;
  void arithmetic(Named array) const;
  void dtype(Named array, DType wanted) const;
  void as_long(Named array, Named other) const;
  /// It may be `input` itself, but may share no byte with that otherwise, nor with the `others`.
  void output(Named out, const Dims& shape, DType wanted, Named input,
              std::initializer_list<Named> others = {}) const;
  void no_second_output(const std::optional<Buffer>& second) const;
  void within_reach(Named array, const Device& device) const;

  const char* function;
};

}  // namespace oro::algorithms
