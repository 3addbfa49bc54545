// The overloads of the maths functions that hiprtc lacks, or has with other answers than CUDA's.
#pragma once

#include <orochi/basics.h>

// clang-format off
// hiprtc takes integers of two types as doubles, and leaves small ones unpromoted.
#define OROCHI_SMALL(name, T) OROCHI_FALLBACK int name(T a, T b) { return name(+a, +b); }
#define OROCHI_EACH(name, symbol)                                                                      \
  template <class A, class B>                                                                          \
  OROCHI_PREFERRED orochi::detail::IntegerSum<A, B> name(A a, B b) {                                   \
    const orochi::detail::IntegerSum<A, B> x = a, y = b;                                               \
    return y symbol x ? y : x;                                                                         \
  }                                                                                                    \
  OROCHI_SMALL(name, bool) OROCHI_SMALL(name, char) OROCHI_SMALL(name, signed char)                    \
  OROCHI_SMALL(name, unsigned char) OROCHI_SMALL(name, short) OROCHI_SMALL(name, unsigned short)
OROCHI_EACH(min, <) OROCHI_EACH(max, >)
#undef OROCHI_EACH
#undef OROCHI_SMALL

// AMD's library has other signs for these zeros, and another number for the exponent of a NaN.
#define OROCHI_MENDED(name, Result, answer)                                                            \
  OROCHI_PREFERRED Result(double) name(double x) { const auto theirs = __ocml_##name##_f64(x); return answer; } \
  OROCHI_PREFERRED Result(float) name##f(float x) { const auto theirs = __ocml_##name##_f32(x); return answer; } \
  OROCHI_PREFERRED Result(float) name(float x) { return name##f(x); }
#define OROCHI_SAME(Real) Real
#define OROCHI_INT(Real) int
OROCHI_MENDED(expm1, OROCHI_SAME, x == 0 ? x : theirs)
OROCHI_MENDED(log1p, OROCHI_SAME, x == 0 ? x : theirs)
OROCHI_MENDED(tgamma, OROCHI_SAME, theirs == 0 && floor(x) != 2 * floor(x / 2) ? -fabs(theirs) : theirs)
OROCHI_MENDED(ilogb, OROCHI_INT, x != x ? -0x7fffffff - 1 : theirs)
#undef OROCHI_INT
#undef OROCHI_SAME
#undef OROCHI_MENDED
#define OROCHI_EACH(f, Real, bits)                                                                     \
  OROCHI_PREFERRED Real j1##f(Real x) { return x == 0 ? x : __ocml_j1_##bits(x); }                     \
  OROCHI_PREFERRED Real sinpi##f(Real x) { const Real s = __ocml_sinpi_##bits(x); return s == 0 ? x * 0 : s; } \
  OROCHI_PREFERRED Real cospi##f(Real x) { return __ocml_cospi_##bits(x) + 0; }                        \
  OROCHI_PREFERRED Real normcdfinv##f(Real x) { return __ocml_ncdfinv_##bits(x) + 0; }                 \
  OROCHI_PREFERRED void sincospi##f(Real x, Real* s, Real* c) { *s = sinpi##f(x), *c = cospi##f(x); }
OROCHI_EACH(, double, f64) OROCHI_EACH(f, float, f32)
#undef OROCHI_EACH

// The bare instructions flush subnormal numbers, and NVIDIA's intrinsics do not.
OROCHI_PREFERRED float __expf(float x) { return exp2f(x * 1.44269504f); }
OROCHI_PREFERRED float __log2f(float x) { return log2f(x); }

// Without these a float would be computed as a double. They take a float alone, so an integer still is.
#define OROCHI_EACH(name) \
  template <class T> OROCHI_INLINE typename orochi::detail::EnableIf<__is_same(T, float), T>::type name(T x) { return name##f(x); }
OROCHI_EACH(rsqrt) OROCHI_EACH(rcbrt) OROCHI_EACH(exp10) OROCHI_EACH(sinpi) OROCHI_EACH(cospi) OROCHI_EACH(erfinv)
OROCHI_EACH(erfcinv) OROCHI_EACH(erfcx) OROCHI_EACH(normcdf) OROCHI_EACH(normcdfinv)
OROCHI_EACH(j0) OROCHI_EACH(j1) OROCHI_EACH(y0) OROCHI_EACH(y1)
#undef OROCHI_EACH
OROCHI_FALLBACK void sincos(float x, float* s, float* c) { sincosf(x, s, c); }
OROCHI_FALLBACK void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }
OROCHI_FALLBACK double fdivide(double x, double y) { return x / y; }

// hiprtc cuts the exponent to its low 32 bits.
OROCHI_PREFERRED double scalbln(double x, long n) { return ldexp(x, int(max(min(n, 9999), -9999))); }
OROCHI_PREFERRED float scalbln(float x, long n) { return ldexpf(x, int(max(min(n, 9999), -9999))); }
OROCHI_PREFERRED float scalblnf(float x, long n) { return scalbln(x, n); }
// clang-format on
