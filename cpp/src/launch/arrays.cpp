#include "launch/arrays.hpp"

#include "launch/refusals.hpp"
#include "memory/allocation.hpp"

namespace oro {
namespace {

bool is_float8(DType type) { return type.kind > DType::boolean; }

/// The classes of these may also be given their bits, as a struct may.
bool is_class_of_floats(DType type) { return is_float8(type) || type.kind == DType::complex; }

std::size_t size_of_target(const Parameter& parameter) {
  return std::size_t{parameter.element.size} * parameter.lanes;
}

/// Whether one element of that type is one of the pointer's or the view's.
bool is_whole_target(DType given, const Parameter& parameter) {
  const DType element = parameter.element;
  if (given.size != size_of_target(parameter)) return false;
  if (given == element || element.kind == DType::opaque) return true;
  if (given.kind == DType::opaque)
    return parameter.lanes > 1 || given.size == 1 || is_class_of_floats(element);
  if (given.kind == DType::complex) return element.kind == DType::real && parameter.lanes == 2;
  return is_class_of_floats(element) && !is_real(given.kind);
}

/// Whether a row of that type is, if it has the right size.
bool is_part_of_target(DType given, const Parameter& parameter) {
  const DType element = parameter.element;
  if (given.kind == DType::opaque) return false;
  return given == element || element.kind == DType::opaque ||
         (is_class_of_floats(element) && !is_real(given.kind) && given.kind != DType::complex) ||
         (element.kind == DType::complex && given == DType{DType::real, element.size / 2});
}

[[gnu::noinline]] bool holds_pointee(const Argument::Array& array, const Parameter& parameter) {
  const std::size_t size = size_of_target(parameter);
  if (size == 0 || is_whole_target(array.dtype, parameter)) return true;
  if (!is_part_of_target(array.dtype, parameter)) return false;
  if (array.dtype == parameter.element || array.dtype == DType{}) return array.nbytes % size == 0;
  return static_cast<std::size_t>(array.last_axis) * array.dtype.size == size;
}

/// A host array that its owner has pinned is as good as ours.
[[gnu::noinline]] Address reach_host_array(const Step& step, Address address, ContextImpl& context) {
  if (context.backend.traits.runs_on_host) return address;
  if (const Address reached = context.describe(address).device_address) return reached;
  refuse<std::invalid_argument>(step, "an array in pageable host memory, which a kernel on ",
                                context.device.label(), " cannot reach: copy it there with to_device");
}

[[gnu::noinline]] void require_shared(const Step& step, const Allocation* memory, const Device& device,
                                      const ContextImpl& context) {
  if (memory && memory->kind != MemoryKind::device && &device.backend() == &context.backend) return;
  refuse<std::invalid_argument>(step, "memory of ", device.label(), ", but the launch is on ",
                                context.device.label());
}

/// The address at which a kernel in `context` finds the array, whose memory it must be allowed to use.
inline Address reach(const Step& step, const Argument::Array& array, ContextImpl& context) {
  const auto* memory = static_cast<const Allocation*>(array.memory);
  // Virtual memory can lose access after a buffer of it was made, and a kernel's fault would cost the
  // context.
  const Access access = memory ? memory->own_access.load(std::memory_order_relaxed) : Access::read_write;
  if (access == Access::none)
    refuse<std::invalid_argument>(step, "memory that its device has been denied access to");
  if ((array.read_only || access == Access::read) && !step.parameter->is_const)
    refuse<std::invalid_argument>(step, "a read-only array");

  const Device* device = !memory ? array.device : memory->context ? &memory->context->device : nullptr;
  if (!device) return reach_host_array(step, array.address, context);
  if (device != &context.device) require_shared(step, memory, *device, context);
  return memory ? array.address + memory->device_offset : array.address;
}

inline Address reach_aligned(const Step& step, const Argument::Array& array, ContextImpl& context) {
  const Address address = reach(step, array, context);
  const std::uint32_t alignment = step.parameter->pointee_alignment;
  if ((address & (alignment - 1)) != 0 && array.nbytes != 0)
    refuse<std::invalid_argument>(step, "an array that is not aligned to ", alignment, " bytes");
  return address;
}

[[gnu::noinline]] void require_strided_on_purpose(const Step& step, const Argument::Array& array) {
  if (!array.may_be_strided) {
    refuse<std::invalid_argument>(step,
                                  "an array that is not contiguous in C order; take an orochi::view, or ",
                                  "pass strided(array) if the kernel allows for its strides");
  }
  const auto alignment = std::min<std::int64_t>(step.parameter->pointee_alignment, array.dtype.size);
  for (std::size_t axis = 0; axis < array.rank; ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] % alignment != 0)
      refuse<std::invalid_argument>(step, "an array whose elements are not aligned to ", alignment, " bytes");
  }
}

/// Unless the elements are the view's own, or the last axis holds the parts of one.
[[gnu::noinline]] void require_viewable(const Step& step, const Argument& argument) {
  const Argument::Array& array = argument.array;
  const Parameter& view = *step.parameter;
  const bool is_whole = is_whole_target(array.dtype, view);
  if (is_whole && array.rank == view.count) return;
  const bool is_part = array.dtype.size < size_of_target(view) && is_part_of_target(array.dtype, view);
  if (!is_whole && !is_part) refuse_kind(step, argument);
  const std::string shape = shape_text({array.shape, array.rank});
  if (is_whole)
    refuse<TypeError>(step, "an array of shape ", shape, "; it takes ", view.count,
                      view.count == 1 ? " axis" : " axes");
  if (array.rank != view.count + 1 ||
      static_cast<std::size_t>(array.last_axis) * array.dtype.size != size_of_target(view)) {
    refuse_kind(step, argument, " and shape ", shape, "; it takes one more axis than it has, the last of ",
                size_of_target(view), " bytes");
  }
  if (array.strides[view.count] != array.dtype.size && array.nbytes != 0)
    refuse<std::invalid_argument>(step, "an array whose last axis is not contiguous");
}

[[gnu::noinline]] void write_flat_view(const Step& step, Argument argument, ContextImpl& context, char* out) {
  Argument::Array& array = argument.array;
  const std::int64_t stride = array.dtype.size, size = static_cast<std::int64_t>(array.nbytes) / stride;
  array.rank = 1;
  array.shape = &size;
  array.strides = &stride;
  write_view(step, argument, context, out);
}

}  // namespace

[[gnu::hot]] Address address_for_pointer(const Step& step, const Argument& argument, ContextImpl& context) {
  const Argument::Array& array = argument.array;
  const Parameter& parameter = *step.parameter;
  const bool same_element = array.dtype == parameter.element;
  if (!(same_element && parameter.lanes == 1) && !holds_pointee(array, parameter))
    refuse_kind(step, argument, same_element ? ", whose size does not divide into whole vectors" : "");
  if (!array.contiguous) require_strided_on_purpose(step, array);
  return reach_aligned(step, array, context);
}

[[gnu::hot]] void write_view(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  if (argument.kind != Argument::Kind::array) refuse_kind(step, argument, "; it takes an array");
  const Argument::Array& array = argument.array;
  if (!array.shape) return write_flat_view(step, argument, context, out);
  const Parameter& view = *step.parameter;
  if (array.dtype != view.element || view.lanes != 1 || array.rank != view.count)
    require_viewable(step, argument);
  store(out, reach_aligned(step, array, context));
  constexpr std::size_t word = sizeof(std::int64_t);
  char* const shape = out + word;
  char* const strides = shape + word * std::max(view.count, 1U);
  if (view.count == 0) std::memset(shape, 0, 2 * word);
  const auto size = static_cast<std::int64_t>(size_of_target(view));
  for (std::size_t axis = 0; axis < view.count; ++axis) {
    if (array.strides[axis] % size != 0 && array.shape[axis] > 1 && array.nbytes != 0) {
      refuse<std::invalid_argument>(step, "an array whose stride of ", array.strides[axis], " bytes on axis ",
                                    axis, " is not a whole number of elements");
    }
    store(shape + word * axis, array.shape[axis]);
    store(strides + word * axis, array.strides[axis] / size);
  }
}

Extent extent_of_strided(const Argument::Array& array) {
  if (!array.shape) return {array.address, array.address + array.nbytes};
  return extent_of(
      Layout{array.address, array.dtype, {array.shape, array.rank}, {array.strides, array.rank}});
}

}  // namespace oro
