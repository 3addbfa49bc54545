// Views of a buffer, by NumPy's rules. Nothing here touches memory.
#include <algorithm>
#include <numeric>

#include "memory/allocation.hpp"

namespace oro {
namespace {

bool is_c_ordered(const Layout& layout) {
  std::int64_t expected = layout.dtype.size;
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != expected) return false;
    expected *= layout.shape[axis];
  }
  return true;
}

void require_axis(const Buffer& buffer, std::size_t axis, std::size_t axes) {
  if (axis >= axes) {
    throw std::out_of_range(text("too many indices for a buffer of shape ", shape_text(buffer.shape())));
  }
}

Buffer view_of(const Buffer& buffer, Layout layout) {
  return BufferAccess::make(&memory_of(buffer), std::move(layout), buffer.is_read_only());
}

void infer_missing_size(Dims& shape, const Buffer& buffer) {
  const auto total = static_cast<std::int64_t>(buffer.size());
  std::int64_t* missing = std::find(shape.begin(), shape.end(), -1);
  Dims known = shape;
  if (missing != shape.end()) known[missing - shape.begin()] = 1;
  const auto product = static_cast<std::int64_t>(count_bytes(known, {}));
  const bool fits = missing == shape.end() ? product == total : product != 0 && total % product == 0;
  if (!fits) {
    throw std::invalid_argument(
        text("cannot reshape ", shape_text(buffer.shape()), " into ", shape_text(shape)));
  }
  if (missing != shape.end()) *missing = total / product;
}

/// Walks both shapes from the last axis. Old axes may be merged only where they are contiguous.
bool strides_without_copy(const Layout& old, const Dims& shape, Dims& strides) {
  strides = shape;
  std::size_t old_axis = old.shape.size();
  std::int64_t left = 1;  // Of the run of old axes that is being split up.
  std::int64_t stride = old.dtype.size;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      --old_axis;
      if (old.shape[old_axis] == 1) continue;
      if (left == 1) stride = old.strides[old_axis];
      if (old.strides[old_axis] != stride * left) return false;
      left *= old.shape[old_axis];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return true;
}

}  // namespace

Buffer BufferAccess::make(Ref<Allocation> memory, Layout layout, bool read_only) {
  Buffer buffer;
  buffer.nbytes_ = count_bytes(layout.shape, layout.dtype);
  if (layout.strides.empty()) {
    layout.strides = contiguous_strides(layout.shape, layout.dtype);
  } else if (layout.strides.size() != layout.shape.size()) {
    throw std::invalid_argument(
        text("strides ", shape_text(layout.strides), " do not match shape ", shape_text(layout.shape)));
  } else {
    buffer.contiguous_ = buffer.nbytes_ == 0 || is_c_ordered(layout);
    if (!buffer.contiguous_) extent_of(layout);
  }
  buffer.memory_ = std::move(memory);
  buffer.layout_ = std::move(layout);
  buffer.read_only_ = read_only;
  return buffer;
}

Buffer Buffer::slice(std::size_t axis, std::int64_t start, std::int64_t count, std::int64_t step) const {
  require_axis(*this, axis, shape().size());
  const std::int64_t size = shape()[axis];
  std::int64_t last = start;
  const bool overflows = count > 1 && (__builtin_mul_overflow(count - 1, step, &last) ||
                                       __builtin_add_overflow(last, start, &last));
  const auto inside = [&](std::int64_t index) { return index >= 0 && index < size; };
  if (count < 0 || step == 0 || overflows || (count > 0 && !(inside(start) && inside(last)))) {
    throw std::out_of_range(
        text(count, " entries, ", step, " apart, from ", start, " do not fit an axis of ", size));
  }
  Layout layout = layout_;
  if (count > 0) layout.address += start * layout.strides[axis];
  if (count > 1) layout.strides[axis] *= step;
  layout.shape[axis] = count;
  return view_of(*this, std::move(layout));
}

Buffer Buffer::select(std::size_t axis, std::int64_t index) const {
  require_axis(*this, axis, shape().size());
  const std::int64_t size = shape()[axis];
  if (index < -size || index >= size) {
    throw std::out_of_range(text("index ", index, " is out of range for an axis of size ", size));
  }
  Layout layout{address() + (index < 0 ? index + size : index) * strides()[axis], dtype(), {}, {}};
  for (std::size_t kept = 0; kept < shape().size(); ++kept) {
    if (kept == axis) continue;
    layout.shape.push_back(shape()[kept]);
    layout.strides.push_back(strides()[kept]);
  }
  return view_of(*this, std::move(layout));
}

Buffer Buffer::insert_axis(std::size_t axis) const {
  require_axis(*this, axis, shape().size() + 1);
  Layout layout = layout_;
  layout.shape.push_back(1);
  layout.strides.push_back(0);
  for (Dims* dims : {&layout.shape, &layout.strides})
    std::rotate(dims->begin() + axis, dims->end() - 1, dims->end());
  return view_of(*this, std::move(layout));
}

Buffer Buffer::transpose(const Dims& axes) const {
  Dims all = shape();
  std::iota(all.begin(), all.end(), 0);
  if (!std::is_permutation(axes.begin(), axes.end(), all.begin(), all.end())) {
    throw std::invalid_argument(text(shape_text(axes), " is not an order of the axes ", shape_text(all)));
  }
  Layout layout = layout_;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    layout.shape[axis] = shape()[axes[axis]];
    layout.strides[axis] = strides()[axes[axis]];
  }
  return view_of(*this, std::move(layout));
}

Buffer Buffer::reshape(Dims new_shape) const {
  infer_missing_size(new_shape, *this);
  Dims new_strides;
  if (!contiguous_ && !strides_without_copy(layout_, new_shape, new_strides)) {
    throw std::invalid_argument(text("a buffer of shape ", shape_text(shape()), " and strides ",
                                     shape_text(strides()), " cannot become ", shape_text(new_shape),
                                     " without a copy; make one with to_device"));
  }
  return view_of(*this, {address(), dtype(), std::move(new_shape), std::move(new_strides)});
}

Buffer Buffer::view(DType new_dtype) const {
  count_bytes({}, new_dtype);
  Layout layout = layout_;
  layout.dtype = new_dtype;
  if (new_dtype.size != dtype().size) {
    const std::size_t last = shape().size() - 1;
    if (shape().empty() || (shape()[last] != 1 && nbytes_ != 0 && strides()[last] != dtype().size)) {
      throw std::invalid_argument("a view with elements of another size needs a contiguous last axis");
    }
    const std::int64_t bytes = shape()[last] * dtype().size;
    if (bytes % new_dtype.size != 0) {
      throw std::invalid_argument(
          text("a last axis of ", bytes, " bytes does not divide into elements of ", new_dtype.size));
    }
    layout.shape[last] = bytes / new_dtype.size;
    layout.strides[last] = new_dtype.size;
  }
  return view_of(*this, std::move(layout));
}

}  // namespace oro
