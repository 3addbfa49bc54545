#include "launch/arguments.hpp"

#include "texture/texture.hpp"
#include "types/numbers.hpp"

namespace oro {
namespace {

using Kind = Argument::Kind;

constexpr DType address_type{DType::unsigned_integer, sizeof(Address)};

/// One argument on its way into one parameter.
struct Slot {
  const compile::KernelEntry& kernel;
  std::size_t position;
  const Parameter& parameter;
  const Argument& argument;

  template <class Failure>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const std::string& given) const {
    throw Failure(text("kernel '", kernel.name, "', argument ", position + 1, ": expected ", parameter.type,
                       ", got ", given));
  }
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_kind(const std::string& hint = "") const {
    refuse<TypeError>(describe(argument) + hint);
  }
  void write(const Argument& value, DType dtype, char* out) const {
    const Fit fit = write_number(value, dtype, out);
    if (fit == Fit::wrong_kind) refuse<TypeError>(describe(value));
    if (fit == Fit::out_of_range)
      refuse<std::overflow_error>(describe(value) + ", which is out of its range");
  }
};

bool holds_pointee(const Argument::Array& array, const Parameter& parameter) {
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
[[gnu::noinline]] Address reach_host_array(const Slot& slot, ContextImpl& context) {
  const Argument::Array& array = slot.argument.array;
  if (const Address reached = context.describe(array.address).device_address) return reached;
  slot.refuse<std::invalid_argument>(text("an array in pageable host memory, which a kernel on ",
                                          context.device.label(),
                                          " cannot reach: copy it there with to_device"));
}

Address reach(const Slot& slot, ContextImpl& context) {
  const Argument::Array& array = slot.argument.array;
  const auto* memory = static_cast<const Allocation*>(array.memory);
  const Device* device = !memory ? array.device : memory->context ? &memory->context->device : nullptr;
  if (!device) return context.backend.traits.runs_on_host ? array.address : reach_host_array(slot, context);
  if (device != &context.device) {
    const bool is_shared =
        memory && memory->kind != MemoryKind::device && &device->backend() == &context.backend;
    if (!is_shared) {
      slot.refuse<std::invalid_argument>(
          text("memory of ", device->label(), ", but the launch is on ", context.device.label()));
    }
  }
  return memory ? array.address + memory->device_offset : array.address;
}

/// Virtual memory can lose access after a buffer of it was made, and a kernel's fault would cost the context.
void check_access(const Slot& slot) {
  const Argument::Array& array = slot.argument.array;
  const auto* memory = static_cast<const Allocation*>(array.memory);
  const Access access = memory ? memory->own_access.load(std::memory_order_relaxed) : Access::read_write;
  if (access == Access::none)
    slot.refuse<std::invalid_argument>("memory that its device has been denied access to");
  if ((array.read_only || access == Access::read) && !slot.parameter.is_const)
    slot.refuse<std::invalid_argument>("a read-only array");
}

Address address_of_array(const Slot& slot, ContextImpl& context) {
  const Argument::Array& array = slot.argument.array;
  const Parameter& parameter = slot.parameter;
  const bool same_type = array.dtype == parameter.element && parameter.lanes == 1;
  if (!same_type && !holds_pointee(array, parameter)) {
    slot.refuse_kind(array.dtype == parameter.element ? ", whose size does not divide into whole vectors"
                                                      : "");
  }
  if (!array.contiguous) {
    slot.refuse<std::invalid_argument>(
        "an array that is not contiguous in C order; to pass a strided view on purpose, pass its address");
  }
  check_access(slot);
  const Address address = reach(slot, context);
  if ((address & (parameter.pointee_alignment - 1)) != 0 && array.nbytes != 0) {
    slot.refuse<std::invalid_argument>(
        text("an array that is not aligned to ", parameter.pointee_alignment, " bytes"));
  }
  return address;
}

void write_pointer(const Slot& slot, ContextImpl& context, char* out) {
  switch (slot.argument.kind) {
    case Kind::array:
      return store(out, address_of_array(slot, context));
    case Kind::null:
      return store(out, Address{0});
    case Kind::integer:
      return slot.write(slot.argument, address_type, out);
    default:
      slot.refuse_kind();
  }
}

void write_texture(const Slot& slot, const ContextImpl& context, char* out) {
  const Parameter& parameter = slot.parameter;
  const bool is_handle = parameter.kind == Parameter::Kind::scalar && parameter.element == address_type;
  if (!is_handle && parameter.kind != Parameter::Kind::texture) slot.refuse_kind();
  const TextureImpl& texture = impl(*slot.argument.texture);
  if (texture.closed()) throw ClosedError("the texture is closed");
  if (texture.array->context.get() != &context) {
    slot.refuse<std::invalid_argument>(
        text("a texture of ", *texture.array->context, ", but the launch is in ", context));
  }
  store(out, texture.handle);
}

void write_bytes(const Slot& slot, char* out) {
  const Argument& argument = slot.argument;
  if (argument.kind != Kind::bytes || argument.bytes.size != slot.parameter.size) {
    slot.refuse_kind(text("; it takes a structured scalar or bytes of size ", slot.parameter.size));
  }
  std::memcpy(out, argument.bytes.data, argument.bytes.size);
}

void write_vector(const Slot& slot, char* out) {
  const Argument& argument = slot.argument;
  const Parameter& parameter = slot.parameter;
  const DType element = parameter.element;
  if (argument.kind == Kind::bytes) return write_bytes(slot, out);
  if (argument.kind == Kind::complex && parameter.lanes == 2 && element.kind == DType::real) {
    return slot.write(argument, {DType::complex, 2 * element.size}, out);
  }
  if (argument.kind != Kind::sequence || argument.sequence.size != parameter.lanes) {
    slot.refuse_kind(text("; it takes a sequence of ", parameter.lanes, " numbers"));
  }
  for (std::size_t lane = 0; lane < parameter.lanes; ++lane) {
    slot.write(argument.sequence.items[lane], element, out + lane * element.size);
  }
}

}  // namespace

void encode_argument(const compile::KernelEntry& kernel, std::size_t position, const Argument& argument,
                     ContextImpl& context, char* out) {
  const Slot slot{kernel, position, kernel.parameters[position], argument};
  if (argument.kind == Kind::texture) return write_texture(slot, context, out);
  switch (slot.parameter.kind) {
    case Parameter::Kind::pointer:
      return write_pointer(slot, context, out);
    case Parameter::Kind::scalar:
      return slot.write(argument, slot.parameter.element, out);
    case Parameter::Kind::vector:
      return write_vector(slot, out);
    case Parameter::Kind::structure:
      return write_bytes(slot, out);
    case Parameter::Kind::texture:
      return slot.write(argument, address_type, out);
  }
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
