#include "floats.hpp"

#include <algorithm>
#include <cfenv>

namespace isa {

double half_value(u16 bits) {
  const u64 sign = field(bits, 15, 1) << 63, exponent = field(bits, 10, 5), fraction = field(bits, 0, 10);
  if (exponent == 0) return bit_cast<double>(sign | bit_cast<u64>(static_cast<double>(fraction) * 0x1p-24));
  return bit_cast<double>(sign | (exponent == 31 ? 2047 : exponent - 15 + 1023) << 52 | fraction << 42);
}

u16 half_bits(double value) {
  constexpr u16 infinity = 0x7c00, quiet = 0x200;
  const u16 sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | infinity | quiet | field(bit_cast<u64>(value), 42, 10);
  if (std::isinf(value)) return sign | infinity;
  // Just below 2^16, anything larger rounds as it should: to infinity, or to the largest number.
  value = std::clamp(value, -65535.0, 65535.0);
  const int exponent = std::max(exponent_field(value) - 1023, -14);
  const auto units = static_cast<int>(std::abs(std::nearbyint(std::ldexp(value, 10 - exponent))));
  return sign | (((exponent + 14) << 10) + units);
}

u16 bfloat_bits(float value) {
  const auto bits = bit_cast<u32>(value);
  return std::isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + field(bits, 16, 1)) >> 16;
}

void Rounding::set(unsigned mode) {
  constexpr int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::fesetround(modes[mode]);
}

}  // namespace isa
