#include "algorithms/checks.hpp"

#include <numeric>

#include "algorithms/instances.hpp"
#include "orochi_py/errors.hpp"
#include "orochi_py/pointer.hpp"
#include "types/layout.hpp"

namespace oro::algorithms {
namespace {

template <class Error = std::invalid_argument, class... Parts>
[[noreturn]] void refuse(const Checks& checks, Named array, const Parts&... parts) {
  throw Error(text(checks.function, ": ", array.name, " ", parts...));
}

/// It may say yes of two arrays with unequal strides that only come close.
bool may_overlap(const Buffer& a, const Buffer& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const auto extent = [](const Buffer& array) {
    const Address last = array.address() + (array.size() - 1) * stride_of(array);
    return Extent{std::min(array.address(), last), std::max(array.address(), last) + array.dtype().size};
  };
  const Extent first = extent(a), second = extent(b);
  if (first.end <= second.begin || second.end <= first.begin) return false;
  // Two columns of one table pass each other by.
  const std::int64_t period = std::gcd(a.size() > 1 ? stride_of(a) : 0, b.size() > 1 ? stride_of(b) : 0);
  if (period == 0) return true;
  const std::int64_t ahead =
      (static_cast<std::int64_t>(second.begin - first.begin) % period + period) % period;
  return ahead < a.dtype().size || period - ahead < b.dtype().size;
}

}  // namespace

bool is_same(const Buffer& a, const Buffer& b) {
  return a.address() == b.address() && a.shape() == b.shape() && a.dtype().size == b.dtype().size &&
         stride_of(a) == stride_of(b);
}

void Checks::line(Named array) const {
  if (array.buffer->closed()) refuse<ClosedError>(*this, array, "is closed");
  if (array.buffer->shape().size() != 1)
    refuse(*this, array, "has shape ", shape_text(array.buffer->shape()), ", but must be one-dimensional");
}

void Checks::numbers(Named array) const {
  line(array);
  if (!is_number(array.buffer->dtype())) {
    refuse<TypeError>(*this, array, "has dtype ", dtype_name(array.buffer->dtype()),
                      ", but must hold integers or floats of 8 to 64 bits");
  }
}

void Checks::arithmetic(Named array) const {
  numbers(array);
  if (!has_arithmetic(array.buffer->dtype()))
    refuse<TypeError>(*this, array, "has dtype ", dtype_name(array.buffer->dtype()), ", which has no zero");
}

void Checks::dtype(Named array, DType wanted) const {
  if (array.buffer->dtype() != wanted) {
    refuse<TypeError>(*this, array, "has dtype ", dtype_name(array.buffer->dtype()), ", but must have ",
                      dtype_name(wanted));
  }
}

void Checks::as_long(Named array, Named other) const {
  line(array);
  if (array.buffer->size() != other.buffer->size()) {
    refuse(*this, array, "has length ", array.buffer->size(), ", but ", other.name, " has length ",
           other.buffer->size());
  }
}

void Checks::output(Named out, const Dims& shape, DType wanted, Named input,
                    std::initializer_list<Named> others) const {
  if (!out.buffer) return;
  const Buffer& buffer = *out.buffer;
  if (buffer.closed()) refuse<ClosedError>(*this, out, "is closed");
  dtype(out, wanted);
  if (buffer.shape() != shape) {
    refuse(*this, out, "has shape ", shape_text(buffer.shape()),
           ", but must have the result's shape and length, ", shape_text(shape));
  }
  if (buffer.is_read_only()) refuse(*this, out, "is read-only");
  if (std::abs(stride_of(buffer)) < wanted.size) refuse(*this, out, "has elements that overlap each other");
  if (!is_same(buffer, *input.buffer) && may_overlap(buffer, *input.buffer))
    refuse(*this, out, "overlaps ", input.name, ", and is not the same array");
  for (const Named other : others) {
    if (other.buffer && may_overlap(buffer, *other.buffer)) refuse(*this, out, "overlaps ", other.name);
  }
}

void Checks::no_second_output(const std::optional<Buffer>& second) const {
  if (second) refuse(*this, {"second_out", second}, "is given, but there is one result");
}

void Checks::within_reach(Named array, const Device& device) const {
  if (!array.buffer) return;
  const Buffer& buffer = *array.buffer;
  if (const Context* context = buffer.context()) {
    const Device& its = context->device();
    if (&its != &device && (buffer.kind() == MemoryKind::device || &its.backend() != &device.backend()))
      refuse(*this, array, "is memory of device ", its.label(), ", but the work is on ", device.label());
  } else if (!device.backend().runs_on_host() && buffer.size() != 0 &&
             pointer_info(buffer.address(), &device.backend()).device_address == 0) {
    refuse(*this, array, "is in pageable host memory, which device ", device.label(),
           " cannot reach: copy it there with to_device");
  }
}

}  // namespace oro::algorithms
