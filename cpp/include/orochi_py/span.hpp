// Typed, flat, owning spans of device, pinned and managed memory.
#pragma once

#include <complex>
#include <iterator>
#include <type_traits>
#include <vector>

#include "orochi_py/errors.hpp"
#include "orochi_py/memory.hpp"

namespace oro {

template <class T>
constexpr DType dtype_of() {
  static_assert(std::is_trivially_copyable_v<T>, "device memory holds trivially copyable types only");
  if constexpr (std::is_same_v<T, bool>) {
    return {DType::boolean, sizeof(T)};
  } else if constexpr (std::is_enum_v<T>) {
    return dtype_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_integral_v<T>) {
    return {std::is_signed_v<T> ? DType::integer : DType::unsigned_integer, sizeof(T)};
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return {DType::real, sizeof(T)};
  } else if constexpr (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>) {
    return {DType::complex, sizeof(T)};
  } else {
    return {DType::opaque, sizeof(T)};
  }
}

/// A contiguous container or array as a host view, which does not keep it alive.
template <class Container>
Buffer host_view_of(Container& values) {
  using Element = std::remove_pointer_t<decltype(std::data(values))>;
  const Dims shape{static_cast<std::int64_t>(std::size(values))};
  const auto address = reinterpret_cast<Address>(std::data(values));
  return host_view({address, dtype_of<std::remove_const_t<Element>>(), shape, {}}, std::is_const_v<Element>);
}

/// It is a Buffer, so it goes into launches and copies as one.
template <class T, MemoryKind Where>
class Span : public Buffer {
 public:
  /// The elements are not initialized. `options.kind` is ignored.
  explicit Span(std::size_t count, const AllocationOptions& options = {})
      : Buffer(oro::empty({static_cast<std::int64_t>(count)}, dtype_of<T>(), placed(options))) {}
  explicit Span(const std::vector<T>& values, const AllocationOptions& options = {})
      : Buffer(to_device(host_view_of(values), placed(options))) {
    synchronize();
  }
  /// Shares the memory of `buffer`, which must be contiguous, and of this type and kind.
  explicit Span(const Buffer& buffer) : Buffer(flattened(buffer)) {}

  T* data() const {
    if (closed()) throw ClosedError("the span is closed");
    return reinterpret_cast<T*>(address());
  }
  Span subspan(std::size_t start, std::size_t count) const {
    if (start > size() || count > size() - start) throw std::out_of_range("the subspan is outside the span");
    return Span(slice(0, static_cast<std::int64_t>(start), static_cast<std::int64_t>(count)));
  }
  void fill(const T& value, const StreamRef& stream = {}) const { Buffer::fill(&value, stream); }

  std::vector<T> to_vector() const {
    std::vector<T> values(size());
    oro::copy(host_view_of(values), *this);
    return values;
  }

  // The host reaches pinned and managed memory only. Call `synchronize` first.
  T* begin() const {
    static_assert(Where != MemoryKind::device, "the host cannot read device memory; use to_vector()");
    return data();
  }
  T* end() const { return begin() + size(); }
  T& operator[](std::size_t index) const {
    if (index >= size()) throw std::out_of_range("index " + std::to_string(index) + " is outside the span");
    return begin()[index];
  }

 private:
  static AllocationOptions placed(AllocationOptions options) {
    options.kind = Where;
    return options;
  }

  static Buffer flattened(const Buffer& buffer) {
    // A NumPy record type has a tag, which a C++ struct cannot know.
    if (buffer.dtype().kind != dtype_of<T>().kind || buffer.dtype().size != sizeof(T)) {
      throw TypeError("expected " + dtype_name(dtype_of<T>()) + ", got " + dtype_name(buffer.dtype()));
    }
    if (buffer.kind() != Where) {
      const char* name = Where == MemoryKind::device   ? "device"
                         : Where == MemoryKind::pinned ? "pinned"
                                                       : "managed";
      throw std::invalid_argument(std::string("the buffer is not ") + name +
                                  " memory, as this span's must be");
    }
    if (!buffer.is_contiguous() || buffer.address() % alignof(T) != 0) {
      throw std::invalid_argument("a span needs contiguous memory that is aligned for its type");
    }
    return buffer.reshape({static_cast<std::int64_t>(buffer.size())}).view(dtype_of<T>());
  }
};

template <class T>
using DeviceSpan = Span<T, MemoryKind::device>;
template <class T>
using PinnedSpan = Span<T, MemoryKind::pinned>;
template <class T>
using ManagedSpan = Span<T, MemoryKind::managed>;

}  // namespace oro
