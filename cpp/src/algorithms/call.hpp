// One call of an algorithm: where it runs, its memory, and its launches.
#pragma once

#include "algorithms/borrowed.hpp"
#include "algorithms/checks.hpp"
#include "algorithms/instances.hpp"
#include "orochi_py/launch.hpp"
#include "orochi_py/memory.hpp"

namespace oro::algorithms {

inline constexpr DType int64{DType::integer, 8};
inline DType word_dtype(std::uint32_t size) { return {DType::unsigned_integer, size}; }

/// What the kernels take an element of that size to be aligned to.
inline std::uint32_t alignment_of(std::uint32_t size) { return size & (0 - size); }

class Call {
 public:
  /// It runs where a launch on those arrays would.
  Call(const Checks& checks, const StreamRef& stream, std::initializer_list<Named> arrays);

  /// Null on the host.
  const Shapes* shapes() const { return shapes_; }
  /// No more blocks than the device runs at once.
  std::uint64_t resident_blocks(const Shape& shape, std::uint64_t wanted) const;

  /// `given`, or a new buffer.
  Buffer result(const std::optional<Buffer>& given, const Dims& shape, DType dtype) const;
  Buffer scratch(std::uint64_t count, DType dtype) const;
  Buffer cleared(std::uint64_t count, DType dtype) const;

  /// The array, if kernels can reach its elements; else a stand-in, which `put_back` writes to it.
  Buffer aligned(const Buffer& array) const;
  Buffer aligned_output(const Buffer& array) const;  ///< The stand-in is not initialized.
  Buffer copy_of(const Buffer& array) const;
  void put_back(const Buffer& array, const Buffer& stand_in) const;

  Launcher launcher(const Ref<Kernel>& kernel, std::uint64_t blocks, std::uint32_t threads = 1,
                    std::uint32_t shared_bytes = 0) const;

 private:
  void move(const Buffer& from, const Buffer& to) const;

  Ref<Context> context_;
  AllocationOptions place_;
  const Shapes* shapes_ = nullptr;
};

}  // namespace oro::algorithms
