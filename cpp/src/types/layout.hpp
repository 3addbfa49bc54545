// The arithmetic of shapes and strides.
#pragma once

#include <string>

#include "orochi_py/buffer.hpp"

namespace oro {

/// The bytes that a layout touches.
struct Extent {
  Address begin = 0;
  Address end = 0;
  std::size_t size() const { return end - begin; }
  bool overlaps(Extent other) const { return begin < other.end && other.begin < end; }
};

/// A number of `bits` bits. Addresses are aligned, so their low bits alone would all be the same.
inline std::size_t hash_of(Address address, unsigned bits) {
  return (address * 0x9e3779b97f4a7c15U) >> (64 - bits);
}

Extent extent_of(const Layout& layout);
/// Throws for a negative size, or a total that overflows.
std::size_t count_bytes(const Dims& shape, DType dtype);
Dims contiguous_strides(const Dims& shape, DType dtype);
std::string shape_text(const Dims& shape);

/// Throws unless a copy from the one to the other is allowed.
void require_same_form(const Dims& dst_shape, DType dst_dtype, const Dims& src_shape, DType src_dtype);

}  // namespace oro
