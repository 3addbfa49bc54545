#include "types/layout.hpp"

#include <algorithm>

#include "orochi_py/element_types.hpp"
#include "orochi_py/errors.hpp"
#include "runtime/process.hpp"

namespace oro {
namespace {

[[noreturn]] void refuse_size(const Dims& shape) {
  throw std::overflow_error(text("an array of shape ", shape_text(shape), " is too large to address"));
}

}  // namespace

std::string shape_text(const Dims& shape) {
  std::string result = "(";
  for (std::size_t axis = 0; axis < shape.size(); ++axis) result += text(axis ? ", " : "", shape[axis]);
  return result + (shape.size() == 1 ? ",)" : ")");
}

std::string dtype_name(DType dtype) {
  constexpr std::array families{"int", "uint", "float", "", "bfloat", "complex", "bool"};
  if (const auto* known = host::find_element_type(dtype)) return std::string(known->name);
  if (dtype.kind == DType::opaque) return text("records of ", dtype.size, " bytes");
  if (dtype.kind > DType::boolean)
    return text("DLPack type ", int{dtype.kind}, " of ", dtype.size * 8, " bits");
  return text(families[dtype.kind], dtype.size * 8);
}

std::size_t count_bytes(const Dims& shape, DType dtype) {
  if (dtype.size == 0) throw TypeError("elements of no size are not supported");
  std::int64_t bytes = dtype.size;
  bool is_empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) throw std::invalid_argument(text("shape ", shape_text(shape), " has a negative size"));
    is_empty |= size == 0;
    if (size != 0 && __builtin_mul_overflow(bytes, size, &bytes)) refuse_size(shape);
  }
  return is_empty ? 0 : static_cast<std::size_t>(bytes);
}

Dims contiguous_strides(const Dims& shape, DType dtype) {
  Dims strides = shape;
  std::int64_t stride = dtype.size;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

Extent extent_of(const Layout& layout) {
  const bool is_empty = std::find(layout.shape.begin(), layout.shape.end(), 0) != layout.shape.end();
  if (is_empty) return {layout.address, layout.address};
  Extent extent{layout.address, layout.address + layout.dtype.size};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(layout.shape[axis] - 1, layout.strides[axis], &reach))
      refuse_size(layout.shape);
    Address& edge = reach < 0 ? extent.begin : extent.end;
    if (__builtin_add_overflow(edge, reach, &edge)) refuse_size(layout.shape);
  }
  return extent;
}

void require_same_form(const Dims& dst_shape, DType dst_dtype, const Dims& src_shape, DType src_dtype) {
  if (dst_shape != src_shape) {
    throw std::invalid_argument(
        text("cannot copy shape ", shape_text(src_shape), " into shape ", shape_text(dst_shape)));
  }
  if (dst_dtype != src_dtype) {
    throw TypeError(text("cannot copy ", dtype_name(src_dtype), " into ",
                         dst_dtype.size == src_dtype.size && dst_dtype.kind == src_dtype.kind ? "other " : "",
                         dtype_name(dst_dtype), ": a copy converts nothing"));
  }
}

}  // namespace oro
