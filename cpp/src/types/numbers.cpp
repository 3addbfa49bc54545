#include "types/numbers.hpp"

#include <cmath>

#include "orochi_py/element_types.hpp"
#include "orochi_py/errors.hpp"
#include "runtime/process.hpp"

namespace oro {
namespace {

using Kind = Argument::Kind;

bool is_whole(const Argument& value) { return value.kind == Kind::integer || value.kind == Kind::boolean; }

Fit write_integer(const Argument::Integer& value, DType dtype, char* out) {
  const bool is_signed = dtype.kind == DType::integer;
  if (dtype.size > sizeof(std::uint64_t)) return Fit::wrong_kind;
  const unsigned value_bits = dtype.kind == DType::boolean ? 1 : dtype.size * 8 - (is_signed ? 1 : 0);
  const std::uint64_t highest = UINT64_MAX >> (64 - value_bits);
  const std::uint64_t limit = !value.negative ? highest : is_signed ? highest + 1 : 0;
  if (value.beyond_64_bits || value.magnitude > limit) return Fit::out_of_range;
  const std::uint64_t bits = value.negative ? 0 - value.magnitude : value.magnitude;
  if (dtype.size == 4) {
    store(out, static_cast<std::uint32_t>(bits));
  } else {
    std::memcpy(out, &bits, dtype.size);
  }
  return Fit::fits;
}

Fit write_power_of_two(double value, int bias, char* out) {
  constexpr int nan = 0xff;
  if (value <= 0 || std::isinf(value)) return Fit::out_of_range;
  constexpr double halfway = 1.5;
  const int bits = std::isnan(value) ? nan : std::max(std::ilogb(value / halfway) + 1 + bias, 0);
  store(out, static_cast<std::uint8_t>(bits));
  return bits < nan || std::isnan(value) ? Fit::fits : Fit::out_of_range;
}

/// Rounded once, to the nearest and then to even.
Fit write_small_float(double value, host::SmallFloat format, std::size_t size, char* out) {
  using Format = host::SmallFloat;
  if (format.style == Format::power_of_two) return write_power_of_two(value, format.bias, out);
  const int width = size == 1 ? 8 : 16, fraction_bits = width - 1 - format.exponent_bits;
  const unsigned sign = 1U << (width - 1);
  // The first pattern above the largest number.
  const unsigned beyond = format.style == Format::ieee     ? sign - (1U << fraction_bits)
                          : format.style == Format::finite ? sign - 1
                                                           : sign;
  unsigned bits = beyond;
  if (std::isfinite(value)) {
    const int exponent = value == 0 ? 1 - format.bias : std::max(std::ilogb(value), 1 - format.bias);
    // The significand's leading bit carries into the exponent field, as does rounding up.
    const auto significand =
        static_cast<unsigned>(std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent)));
    bits = (static_cast<unsigned>(exponent + format.bias - 1) << fraction_bits) + significand;
    if (bits >= beyond) return Fit::out_of_range;
  } else if (format.style == Format::ieee) {
    if (std::isnan(value)) bits |= 1U << (fraction_bits - 1);
  } else if (std::isinf(value)) {
    return Fit::out_of_range;
  }
  if (std::signbit(value) && !(bits == 0 && format.style == Format::unsigned_zero)) bits |= sign;
  std::memcpy(out, &bits, size);
  return Fit::fits;
}

Fit write_real(double value, DType dtype, char* out) {
  if (dtype.size == 4) {
    const auto narrow = static_cast<float>(value);
    store(out, narrow);
    return std::isinf(narrow) && !std::isinf(value) ? Fit::out_of_range : Fit::fits;
  }
  if (dtype.size == 8) {
    store(out, value);
    return Fit::fits;
  }
  const host::ElementType* type = host::find_element_type(dtype);
  return type && type->format.exponent_bits != 0 ? write_small_float(value, type->format, dtype.size, out)
                                                 : Fit::wrong_kind;
}

}  // namespace

Fit write_number(const Argument& value, DType dtype, char* out) {
  const bool whole = is_whole(value);
  if (dtype.kind == DType::integer || dtype.kind == DType::unsigned_integer || dtype.kind == DType::boolean) {
    return whole ? write_integer(value.integer, dtype, out) : Fit::wrong_kind;
  }
  const bool wants_complex = dtype.kind == DType::complex;
  if (!wants_complex && !is_real(dtype.kind)) return Fit::wrong_kind;
  if (!whole && value.kind != Kind::real && !(wants_complex && value.kind == Kind::complex))
    return Fit::wrong_kind;
  if (whole && std::isinf(value.integer.rounded)) return Fit::out_of_range;
  const double real = whole ? value.integer.rounded : value.real[0];
  if (!wants_complex) return write_real(real, dtype, out);
  const DType part{DType::real, dtype.size / 2};
  const Fit first = write_real(real, part, out);
  return first == Fit::fits ? write_real(whole ? 0 : value.real[1], part, out + part.size) : first;
}

std::string describe(const Argument& value) {
  switch (value.kind) {
    case Kind::null:
      return "None";
    case Kind::boolean:
      return "a bool";
    case Kind::integer:
      if (value.integer.beyond_64_bits) return "an integer of more than 64 bits";
      return text("the integer ", value.integer.negative ? "-" : "", value.integer.magnitude);
    case Kind::real:
      return text("the float ", value.real[0]);
    case Kind::complex:
      return "a complex number";
    case Kind::bytes:
      return text(value.bytes.size, " bytes");
    case Kind::sequence:
      return text("a sequence of ", value.sequence.size);
    case Kind::array:
      return text("an array of ", dtype_name(value.array.dtype));
    case Kind::texture:
      return "a texture";
    case Kind::unknown:
      break;
  }
  return text("an object of type ", value.text);
}

bool host::is_small_float(DType dtype) {
  const ElementType* type = find_element_type(dtype);
  return type && type->format.exponent_bits != 0;
}

double host::decode_small_float(const void* element, DType dtype) {
  if (!is_small_float(dtype)) throw TypeError(dtype_name(dtype) + " is not a float of 8 or 16 bits");
  const auto [exponent_bits, bias, style] = find_element_type(dtype)->format;
  unsigned bits = 0;
  std::memcpy(&bits, element, dtype.size);
  if (style == SmallFloat::power_of_two)
    return bits == UINT8_MAX ? NAN : std::ldexp(1, static_cast<int>(bits) - bias);
  const int width = dtype.size == 1 ? 8 : 16, fraction_bits = width - 1 - exponent_bits;
  const unsigned sign = 1U << (width - 1), one = 1U << fraction_bits, magnitude = bits & ~sign;
  if (style == SmallFloat::ieee     ? magnitude > sign - one
      : style == SmallFloat::finite ? magnitude == sign - 1
                                    : bits == sign)
    return NAN;
  const int exponent = static_cast<int>(magnitude >> fraction_bits);
  const double value = style == SmallFloat::ieee && magnitude == sign - one
                           ? HUGE_VAL
                           : std::ldexp(magnitude % one + (exponent != 0 ? one : 0),
                                        std::max(exponent, 1) - bias - fraction_bits);
  return (bits & sign) != 0 ? -value : value;
}

void encode_number(const Argument& value, DType dtype, void* out) {
  const Fit fit = write_number(value, dtype, static_cast<char*>(out));
  if (fit == Fit::wrong_kind)
    throw TypeError(text("expected ", dtype_name(dtype), ", got ", describe(value)));
  if (fit == Fit::out_of_range)
    throw std::overflow_error(text(describe(value), " is out of range for ", dtype_name(dtype)));
}

}  // namespace oro
