#include "launch/arguments.hpp"

#include "launch/arrays.hpp"
#include "launch/refusals.hpp"
#include "orochi_py/element_types.hpp"
#include "texture/texture.hpp"
#include "types/numbers.hpp"

namespace oro {
namespace {

using Kind = Argument::Kind;

constexpr DType address_type{DType::unsigned_integer, sizeof(Address)};

[[noreturn, gnu::cold, gnu::noinline]] void refuse_number(const Step& step, const Argument& value, Fit fit) {
  if (fit == Fit::wrong_kind) refuse_kind(step, value);
  refuse<std::overflow_error>(step, describe(value), ", which is out of its range");
}

inline void write_as(const Step& step, const Argument& value, DType dtype, char* out) {
  const Fit fit = write_number(value, dtype, out);
  if (fit != Fit::fits) refuse_number(step, value, fit);
}

[[gnu::noinline]] void write_address(const Step& step, const Argument& argument, char* out) {
  if (argument.kind == Kind::null) return store(out, Address{0});
  if (argument.kind != Kind::integer) refuse_kind(step, argument);
  write_as(step, argument, address_type, out);
}

[[gnu::hot]] void write_pointer(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  if (argument.kind != Kind::array) return write_address(step, argument, out);
  store(out, address_for_pointer(step, argument, context));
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

[[noreturn, gnu::cold, gnu::noinline]] void refuse_member(const Step& step, Argument::Member given) {
  refuse<TypeError>(step, "a record that has ",
                    given.float_size == 0 ? "an integer" : text("a float of ", given.float_size, " bytes"),
                    " there, at its byte ", given.offset);
}

/// Both lists are in order.
void require_same_members(const Step::Details& own, const Argument::Bytes& record) {
  std::size_t first = 0;
  for (std::size_t i = 0; i < record.member_count; ++i) {
    const Argument::Member given = record.members[i];
    for (std::size_t at = first;
         at < own.members.size() && own.members[at].offset < given.offset + given.size; ++at) {
      const Argument::Member wanted = own.members[at];
      if (wanted.offset + wanted.size <= given.offset) {
        first = at + 1;
      } else if (wanted.float_size != given.float_size) {
        refuse_member(*own.member_steps[at], given);
      }
    }
  }
}

void write_bytes(const Step& step, const Argument& argument, ContextImpl& /*context*/, char* out) {
  const std::uint32_t size = step.parameter->size;
  if (argument.kind != Kind::bytes || argument.bytes.size != size)
    refuse_kind(step, argument, "; it takes a structured scalar or bytes of size ", size);
  require_same_members(*step.details, argument.bytes);
  std::memcpy(out, argument.bytes.data, size);
}

void write_number_or_bytes(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  (argument.kind == Kind::bytes ? write_bytes : write_scalar)(step, argument, context, out);
}

void write_fields(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  if (argument.kind == Kind::bytes) return write_bytes(step, argument, context, out);
  const Parameter& whole = *step.parameter;
  const bool is_array = whole.kind == Parameter::Kind::array;
  const std::size_t count = is_array ? whole.count : whole.fields.size();
  if (argument.kind != Kind::sequence || argument.sequence.size != count) {
    refuse_kind(step, argument, "; it takes a value for each of its ", count,
                is_array ? " elements" : " fields", ", or a structured scalar or bytes of size ", whole.size);
  }
  if (!is_array) std::memset(out, 0, whole.size);
  for (std::size_t i = 0; i < count; ++i) {
    const Step& item = step_of_item(step, i);
    item.write(item, argument.sequence.items[i], context,
               out + (is_array ? i * item.parameter->size : item.offset));
  }
}

void write_closed_struct(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  if (argument.kind == Kind::sequence) {
    refuse_kind(step, argument,
                "; its fields are not known, so it takes a structured scalar or bytes of size ",
                step.parameter->size);
  }
  write_bytes(step, argument, context, out);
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

/// The argument's own kind decides, since only the size is known.
void write_untyped(const Step& step, const Argument& argument, ContextImpl& context, char* out) {
  const std::uint32_t size = step.parameter->size;
  const bool is_address =
      argument.kind == Kind::array || argument.kind == Kind::null || argument.kind == Kind::texture;
  if (argument.kind == Kind::bytes) return write_bytes(step, argument, context, out);
  if (const std::uint32_t own = is_address ? sizeof(Address) : argument.width; own != 0 && own != size)
    refuse_kind(step, argument, ", which has ", own, " bytes");
  if (is_address)
    return (argument.kind == Kind::texture ? write_handle : write_pointer)(step, argument, context, out);
  const bool is_whole = argument.kind == Kind::integer || argument.kind == Kind::boolean;
  const DType::Kind kind = !is_whole ? (argument.kind == Kind::complex ? DType::complex : DType::real)
                           : argument.integer.negative ? DType::integer
                                                       : DType::unsigned_integer;
  write_as(step, argument, {kind, size}, out);
}

template <DType::Kind ElementKind, std::uint32_t Size>
constexpr std::pair<DType, Step::Write> specialized{{ElementKind, Size}, write_scalar_of<ElementKind, Size>};

Step::Write scalar_writer_for(DType element) {
  if (element == address_type) return write_handle;
  if (element.kind == DType::complex || element.kind > DType::boolean) return write_number_or_bytes;
  for (const auto& [dtype, write] : {specialized<DType::integer, 4>, specialized<DType::unsigned_integer, 4>,
                                     specialized<DType::integer, 8>, specialized<DType::real, 4>,
                                     specialized<DType::real, 8>, specialized<DType::boolean, 1>}) {
    if (dtype == element) return write;
  }
  return write_scalar;
}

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
    case Parameter::Kind::untyped:
      return write_untyped;
    case Parameter::Kind::view:
      return write_view;
    case Parameter::Kind::structure:
    case Parameter::Kind::array:
      break;
  }
  return parameter.fields.empty() ? write_closed_struct : write_fields;
}

/// Adds the numbers of a field that lies at `offset`.
void list_members(const Step& step, std::uint32_t offset, Step::Details& whole) {
  const Parameter& p = *step.parameter;
  if (p.kind == Parameter::Kind::structure) {
    for (const Step& field : step.details->fields) list_members(field, offset + field.offset, whole);
  } else if (p.kind == Parameter::Kind::array) {
    const Step& element = step_of_item(step, 0);
    for (std::uint32_t i = 0; i < p.count; ++i)
      list_members(element, offset + i * element.parameter->size, whole);
  } else {
    const bool is_number = p.kind == Parameter::Kind::scalar || p.kind == Parameter::Kind::vector;
    const std::uint32_t float_size = is_number ? host::float_size_of(p.element) : 0;
    // NumPy has no bfloat16 or 8-bit float, so their bits come as integers.
    if (float_size != 0 && p.element.kind != DType::real && p.element.kind != DType::complex) return;
    const bool goes_on = !whole.members.empty() && whole.member_steps.back() == &step &&
                         whole.members.back().offset + whole.members.back().size == offset;
    if (!goes_on) {
      whole.members.push_back({offset, 0, float_size});
      whole.member_steps.push_back(&step);
    }
    whole.members.back().size += is_number ? p.element.size * p.lanes : p.size;
  }
}

std::string place_of_field(const std::string& whole, const Parameter& field, std::size_t index,
                           bool is_nested) {
  const std::string name = field.name.empty() ? std::to_string(index + 1) : field.name;
  return is_nested ? text(std::string_view(whole).substr(0, whole.size() - 1), ".", name, "'")
                   : text(whole, ", field '", name, "'");
}

Step step_within(const Parameter& parameter, std::uint32_t offset, std::string place, bool is_field) {
  using ParameterKind = Parameter::Kind;
  auto details = std::make_unique<Step::Details>();
  details->may_hold_memory = parameter.kind == ParameterKind::pointer ||
                             parameter.kind == ParameterKind::view || parameter.element == address_type ||
                             parameter.kind == ParameterKind::texture;
  details->may_hold_memory &= parameter.kind != ParameterKind::vector;
  for (const Parameter& field : parameter.fields) {
    const bool is_element = parameter.kind == ParameterKind::array;
    details->fields.push_back(step_within(
        field, field.offset,
        is_element ? place : place_of_field(place, field, details->fields.size(), is_field), true));
    details->may_hold_memory |= details->fields.back().details->may_hold_memory;
  }
  details->place = std::move(place);
  Step::Details& own = *details;
  Step step{writer_for(parameter), offset, parameter.is_const ? Access::read : Access::read_write, &parameter,
            std::move(details)};
  if (!parameter.fields.empty()) list_members(step, 0, own);
  return step;
}

}  // namespace

Step step_for(const Parameter& parameter, std::uint32_t offset, std::string place) {
  return step_within(parameter, offset, std::move(place), false);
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
