// 16-bit floats, rounding modes and the hardware's rules for NaN.
#pragma once

#include <cmath>
#include <limits>

#include "basics.hpp"

namespace isa {

/// Exact. A signalling NaN stays one.
double half_value(u16 bits);
/// Rounds once, in the thread's rounding mode.
u16 half_bits(double value);

inline float bfloat_value(u16 bits) { return bit_cast<float>(u32{bits} << 16); }
/// Rounds to nearest, ties to even.
u16 bfloat_bits(float value);

/// Sets the thread's rounding mode while it lives, from a field of the MODE register.
class Rounding {
 public:
  enum Mode : u8 { nearest, up, down, towards_zero };
  explicit Rounding(unsigned mode) : mode_(mode) {
    if (mode_ != nearest) set(mode_);
  }
  Rounding(const Rounding&) = delete;
  Rounding& operator=(const Rounding&) = delete;
  ~Rounding() {
    if (mode_ != nearest) set(nearest);
  }

 private:
  static void set(unsigned mode);
  unsigned mode_;
};

template <class F>
bool is_denormal(F x) {
  return std::fpclassify(x) == FP_SUBNORMAL;
}

inline float flushed(float x) { return is_denormal(x) ? std::copysign(0.0F, x) : x; }

/// The exponent as it is stored, with its bias.
inline int exponent_field(float x) { return static_cast<int>(field(bit_cast<u32>(x), 23, 8)); }
inline int exponent_field(double x) { return static_cast<int>(field(bit_cast<u64>(x), 52, 11)); }

inline bool is_signalling(float x) { return std::isnan(x) && !field(bit_cast<u32>(x), 22, 1); }
inline bool is_signalling(double x) { return std::isnan(x) && !field(bit_cast<u64>(x), 51, 1); }

/// A quiet NaN loses to a number, a signalling one wins, and -0 is less than +0.
template <class F>
F minimum(F a, F b) {
  if (is_signalling(a) || is_signalling(b)) return a + b;
  return a < b || std::isnan(b) || (a == b && std::signbit(a)) ? a : b;
}

template <class F>
F maximum(F a, F b) {
  return -minimum(-a, -b);
}

/// Truncates and saturates. NaN gives 0.
template <class Integer>
Integer to_integer(double x) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(x)) return 0;
  return x <= Limits::min() ? Limits::min() : x >= Limits::max() ? Limits::max() : static_cast<Integer>(x);
}

}  // namespace isa
