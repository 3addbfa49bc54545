#include "launch/arguments.hpp"

#include "texture/texture.hpp"
#include "types/numbers.hpp"

namespace oro {
namespace {

using Kind = Argument::Kind;

constexpr DType address_type{DType::unsigned_integer, sizeof(Address)};

template <class Failure, class... Given>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Step& step, const Given&... given) {
  throw Failure(text(*step.place, ": expected ", step.parameter->type, ", got ", given...));
}

template <class... Hint>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_kind(const Step& step, const Argument& argument,
                                                        const Hint&... hint) {
  refuse<TypeError>(step, describe(argument), hint...);
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_number(const Step& step, const Argument& value, Fit fit) {
  if (fit == Fit::wrong_kind) refuse_kind(step, value);
  refuse<std::overflow_error>(step, describe(value), ", which is out of its range");
}

inline void write_as(const Step& step, const Argument& value, DType dtype, char* out) {
  const Fit fit = write_number(value, dtype, out);
  if (fit != Fit::fits) refuse_number(step, value, fit);
}

[[gnu::noinline]] bool holds_pointee(const Argument::Array& array, const Parameter& parameter) {
  const DType element = parameter.element;
  const std::size_t size = std::size_t{element.size} * parameter.lanes;
  if (size == 0) return true;
  if (array.dtype.kind == DType::opaque) {
    return array.dtype.size == size && (element.kind == DType::opaque || parameter.lanes > 1 || size == 1);
  }
  if (element.kind == DType::opaque) {
    // A struct: an element or a row of its size each, or raw bytes.
    const std::size_t row = static_cast<std::size_t>(array.last_axis) * array.dtype.size;
    return array.dtype.size == size || row == size || (array.dtype == DType{} && array.nbytes % size == 0);
  }
  if (array.dtype == element) return array.nbytes % size == 0;
  return array.dtype.kind == DType::complex && element.kind == DType::real && parameter.lanes == 2 &&
         array.dtype.size == size;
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

[[gnu::noinline]] void write_address(const Step& step, const Argument& argument, char* out) {
  if (argument.kind == Kind::null) return store(out, Address{0});
  if (argument.kind != Kind::integer) refuse_kind(step, argument);
  write_as(step, argument, address_type, out);
}

[[gnu::hot]] void write_pointer(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  if (argument.kind != Kind::array) return write_address(step, argument, out);
  const Argument::Array& array = argument.array;
  const Parameter& parameter = *step.parameter;
  const bool same_element = array.dtype == parameter.element;
  if (!(same_element && parameter.lanes == 1) && !holds_pointee(array, parameter))
    refuse_kind(step, argument, same_element ? ", whose size does not divide into whole vectors" : "");
  if (!array.contiguous) {
    refuse<std::invalid_argument>(
        step,
        "an array that is not contiguous in C order; to pass a strided view on purpose, pass its address");
  }
  const Address address = reach(step, array, context);
  if ((address & (parameter.pointee_alignment - 1)) != 0 && array.nbytes != 0) {
    refuse<std::invalid_argument>(step, "an array that is not aligned to ", parameter.pointee_alignment,
                                  " bytes");
  }
  store(out, address);
}

void write_scalar(const Step& step, const Argument& argument, ContextImpl& /*context*/, char* out) {
  write_as(step, argument, step.parameter->element, out);
}

/// `write_scalar`, from which the compiler leaves out all that other types need.
template <DType::Kind ElementKind, std::uint32_t Size>
[[gnu::hot, gnu::flatten]] void write_scalar_of(const Step& step, const Argument& argument,
                                                ContextImpl& /*context*/, char* out) {
  write_as(step, argument, {ElementKind, Size}, out);
}

[[gnu::noinline]] void write_texture(const Step& step, const TextureImpl& texture, const ContextImpl& context,
                                     char* out) {
  if (texture.closed()) refuse<ClosedError>(step, "a texture that is closed");
  if (texture.array->context.get() != &context) {
    refuse<std::invalid_argument>(step, "a texture of ", *texture.array->context, ", but the launch is in ",
                                  context);
  }
  store(out, texture.handle);
}

/// Not every compiler tells a texture object from a 64-bit unsigned integer.
void write_handle(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  if (argument.kind == Kind::texture) return write_texture(step, impl(*argument.texture), context, out);
  write_scalar_of<address_type.kind, address_type.size>(step, argument, context, out);
}

void write_bytes(const Step& step, const Argument& argument, ContextImpl& /*context*/, char* out) {
  const std::uint32_t size = step.parameter->size;
  if (argument.kind != Kind::bytes || argument.bytes.size != size)
    refuse_kind(step, argument, "; it takes a structured scalar or bytes of size ", size);
  std::memcpy(out, argument.bytes.data, size);
}

void write_vector(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  const DType element = step.parameter->element;
  const std::size_t lanes = step.parameter->lanes;
  if (argument.kind == Kind::bytes) return write_bytes(step, argument, context, out);
  if (argument.kind == Kind::complex && lanes == 2 && element.kind == DType::real)
    return write_as(step, argument, {DType::complex, 2 * element.size}, out);
  if (argument.kind != Kind::sequence || argument.sequence.size != lanes)
    refuse_kind(step, argument, "; it takes a sequence of ", lanes, " numbers");
  for (std::size_t lane = 0; lane < lanes; ++lane)
    write_as(step, argument.sequence.items[lane], element, out + lane * element.size);
}

template <DType::Kind ElementKind, std::uint32_t Size>
constexpr std::pair<DType, Step::Write> specialized{{ElementKind, Size}, write_scalar_of<ElementKind, Size>};

Step::Write scalar_writer_for(DType element) {
  if (element == address_type) return write_handle;
  for (const auto& [dtype, write] : {specialized<DType::integer, 4>, specialized<DType::unsigned_integer, 4>,
                                     specialized<DType::integer, 8>, specialized<DType::real, 4>,
                                     specialized<DType::real, 8>, specialized<DType::boolean, 1>}) {
    if (dtype == element) return write;
  }
  return write_scalar;
}

}  // namespace

Step::Write writer_for(const Parameter& parameter) {
  switch (parameter.kind) {
    case Parameter::Kind::pointer:
      return write_pointer;
    case Parameter::Kind::scalar:
      return scalar_writer_for(parameter.element);
    case Parameter::Kind::vector:
      return write_vector;
    case Parameter::Kind::texture:
      return write_handle;
    case Parameter::Kind::structure:
      break;
  }
  return write_bytes;
}

void refuse_argument_count(const compile::KernelEntry& kernel, std::size_t given) {
  std::string types;
  for (const Parameter& parameter : kernel.parameters)
    types += text(types.empty() ? "" : ", ", parameter.type);
  const std::size_t count = kernel.parameters.size();
  throw TypeError(text("kernel '", kernel.name, "' takes ", count,
                       count == 1 ? " argument (" : " arguments (", types, "), got ", given));
}

}  // namespace oro
