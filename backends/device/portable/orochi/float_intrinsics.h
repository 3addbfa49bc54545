// CUDA's conversions and arithmetic in each rounding mode, for the compilers that are not NVIDIA's.
#pragma once

#include <orochi/rounding.h>

namespace orochi {
namespace detail {

/// What the rounded sum of `a` and `b` lost, exactly.
OROCHI_FALLBACK double sum_error(double a, double b, double sum) {
#if __clang_major__ >= 12
#pragma clang fp reassociate(off)
#endif
  const double share = sum - a;
  return (a - (sum - share)) + (b - share);
}

/// The sign of the exact `a * b + c - rounded`, where `rounded` is 0 or `a * b + c` to the nearest float or
/// double. All are scaled to bring the product near 1, so that no error term overflows or underflows.
OROCHI_FALLBACK int fma_side(double a, double b, double c, double rounded) {
#if __clang_major__ >= 12
#pragma clang fp reassociate(off)
#endif
  if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || !__builtin_isfinite(c)) return 0;
  if (!__builtin_isfinite(rounded)) return compare(0.0, rounded);
  int a_power, b_power, c_power;
  a = ::frexp(a, &a_power), b = ::frexp(b, &b_power);
  const double c_digits = ::frexp(c, &c_power), product = unfused(a * b);
  const int power = a_power + b_power, gap = c_power - power;
  if (product == 0 || (c != 0 && gap > 200)) return c != rounded ? compare(c, rounded) : compare(product, 0);
  // Far below the product's last digit, only the sign of c matters.
  c = ::ldexp(c_digits, gap < -200 ? -200 : gap);
  const double lost = ::fma(a, b, -product), low = c + lost, high = product + low;
  const double rest = (high - ::ldexp(rounded, -power)) + sum_error(product, low, high);
  return compare(rest + sum_error(c, lost, low), 0);
}

template <class Real>
OROCHI_INLINE Real fused(Round mode, Real a, Real b, Real c) {
  // Rounding down is the mirror of rounding up, which also gives an exact zero its sign.
  const Real sign = mode == Round::rd ? -1 : 1, nearest = ::fma(sign * a, b, sign * c);
  return sign *
         round_again(mode == Round::rd ? Round::ru : mode, nearest, fma_side(sign * a, b, sign * c, nearest));
}

template <class Real>
OROCHI_INLINE Real product(Round mode, Real a, Real b) {
  const Real nearest = unfused(a * b);
  return round_again(mode, nearest, fma_side(a, b, 0, nearest));
}

template <class Real>
OROCHI_INLINE Real quotient(Round mode, Real a, Real b) {
  const Real nearest = a / b;
  const bool overflowed = __builtin_isinf(nearest) && __builtin_isfinite(a) && b != 0;
  return round_again(mode, nearest,
                     overflowed ? compare(Real(0), nearest) : fma_side(-nearest, b, a, 0) * compare(b, 0));
}

template <class Real>
OROCHI_INLINE Real root(Round mode, Real a) {
  const Real nearest = ::sqrt(a);
  return round_again(mode, nearest, fma_side(-nearest, nearest, a, 0));
}

}  // namespace detail
}  // namespace orochi

// clang-format off
#define OROCHI_EACH(suffix, mode, name, Real)                                                                  \
  OROCHI_PREFERRED int __##name##2int##suffix(Real x) { return orochi::detail::to_integer<int>(mode, x); }     \
  OROCHI_PREFERRED unsigned __##name##2uint##suffix(Real x) { return orochi::detail::to_integer<unsigned>(mode, x); } \
  OROCHI_PREFERRED long long __##name##2ll##suffix(Real x) { return orochi::detail::to_integer<long long>(mode, x); } \
  OROCHI_PREFERRED unsigned long long __##name##2ull##suffix(Real x) { return orochi::detail::to_integer<unsigned long long>(mode, x); }
OROCHI_MODES(OROCHI_EACH, float, float) OROCHI_MODES(OROCHI_EACH, double, double)
#undef OROCHI_EACH

// C leaves these open out of range, and NVIDIA saturates.
#define OROCHI_EACH(name, Integer, whole)                                                                      \
  OROCHI_PREFERRED Integer name(double x) { return orochi::detail::to_integer<Integer>(orochi::detail::Round::rz, whole(x)); } \
  OROCHI_PREFERRED Integer name(float x) { return orochi::detail::to_integer<Integer>(orochi::detail::Round::rz, whole(x)); }  \
  OROCHI_PREFERRED Integer name##f(float x) { return name(x); }                                                \
  namespace std { using ::name; using ::name##f; }
OROCHI_EACH(lrint, long, rint) OROCHI_EACH(llrint, long long, rint)
OROCHI_EACH(lround, long, round) OROCHI_EACH(llround, long long, round)
#undef OROCHI_EACH

#define OROCHI_EACH(f, Real)                                                                                   \
  OROCHI_PREFERRED Real __##f##add_rn(Real a, Real b) { return orochi::detail::unfused(a) + orochi::detail::unfused(b); } \
  OROCHI_PREFERRED Real __##f##sub_rn(Real a, Real b) { return orochi::detail::unfused(a) - orochi::detail::unfused(b); } \
  OROCHI_PREFERRED Real __##f##mul_rn(Real a, Real b) { return orochi::detail::unfused(a * b); }               \
  OROCHI_PREFERRED Real __##f##sqrt_rn(Real x) { return sqrt(x); }
OROCHI_EACH(f, float) OROCHI_EACH(d, double)
#undef OROCHI_EACH
OROCHI_PREFERRED float __frsqrt_rn(float x) { return float(1 / sqrt(double(x))); }
OROCHI_PREFERRED float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

#define OROCHI_EACH(suffix, mode, f, fma, Real)                                                                \
  OROCHI_FALLBACK Real __##f##add##suffix(Real a, Real b) { return orochi::detail::fused<Real>(mode, a, 1, b); }  \
  OROCHI_FALLBACK Real __##f##sub##suffix(Real a, Real b) { return orochi::detail::fused<Real>(mode, a, 1, -b); } \
  OROCHI_FALLBACK Real __##f##mul##suffix(Real a, Real b) { return orochi::detail::product(mode, a, b); }      \
  OROCHI_FALLBACK Real __##f##div##suffix(Real a, Real b) { return orochi::detail::quotient(mode, a, b); }     \
  OROCHI_FALLBACK Real __##f##rcp##suffix(Real x) { return orochi::detail::quotient(mode, Real(1), x); }       \
  OROCHI_FALLBACK Real __##f##sqrt##suffix(Real x) { return orochi::detail::root(mode, x); }                   \
  OROCHI_FALLBACK Real __##fma##suffix(Real a, Real b, Real c) { return orochi::detail::fused(mode, a, b, c); }
OROCHI_DIRECTED_MODES(OROCHI_EACH, f, fmaf, float) OROCHI_DIRECTED_MODES(OROCHI_EACH, d, fma, double)
#undef OROCHI_EACH

#define OROCHI_EACH(suffix, mode, name) \
  OROCHI_FALLBACK float name##_ieee##suffix(float a, float b, float c) { return name##suffix(a, b, c); }
OROCHI_MODES(OROCHI_EACH, __fmaf)
#undef OROCHI_EACH
// By CUDA's own formula, so a negative x gives a NaN.
OROCHI_PREFERRED float __powf(float x, float y) { return exp2f(y * log2f(x)); }
OROCHI_FALLBACK float __tanhf(float x) { return tanhf(x); }

// For a divisor above 2^126 CUDA promises 0, or a NaN from an infinity.
OROCHI_PREFERRED float __fdividef(float x, float y) { return fabsf(y) > 8.5070591730234616e37f ? x * copysignf(0, y) : x / y; }
// clang-format on
