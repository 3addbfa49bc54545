// <cmath> as device code knows it, declared straight on the host's libm, and CUDA's additions to it.
#pragma once

#include <orochi/math_constants.h>

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VAL (__builtin_huge_val())
#define HUGE_VALF (__builtin_huge_valf())

// clang-format off
// The double and float functions of libm, and the overload for float.
#define OROCHI_LIBM(name, signature, arguments)                                       \
  extern "C" auto name signature(double) noexcept -> OROCHI_RESULT(double);           \
  extern "C" auto name##f signature(float) noexcept -> OROCHI_RESULT(float);          \
  inline auto name signature(float) noexcept -> OROCHI_RESULT(float) { return name##f arguments; }
#define OROCHI_IN_STD(name) namespace std { using ::name; using ::name##f; }

#define OROCHI_X(F) (F x)
#define OROCHI_XY(F) (F x, F y)
#define OROCHI_XYZ(F) (F x, F y, F z)
#define OROCHI_X_INT(F) (F x, int n)
#define OROCHI_X_LONG(F) (F x, long n)
#define OROCHI_X_INT_OUT(F) (F x, int* n)
#define OROCHI_X_OUT(F) (F x, F* y)
#define OROCHI_XY_INT_OUT(F) (F x, F y, int* n)

// The templates take integers and mixed arguments, as double.
#define OROCHI_UNARY(name)                                                            \
  OROCHI_LIBM(name, OROCHI_X, (x))                                                    \
  template <class A, class R = orochi::cpu::Real<A>>                                  \
  inline OROCHI_RESULT(R) name(A x) { return name(R(x)); }                            \
  OROCHI_IN_STD(name)
#define OROCHI_BINARY(name)                                                           \
  OROCHI_LIBM(name, OROCHI_XY, (x, y))                                                \
  template <class A, class B, class R = orochi::cpu::CommonReal<A, B>>                \
  inline R name(A x, B y) { return name(R(x), R(y)); }                                \
  OROCHI_IN_STD(name)
#define OROCHI_OTHER(name, signature, arguments) OROCHI_LIBM(name, signature, arguments) OROCHI_IN_STD(name)

#define OROCHI_RESULT(F) F
OROCHI_UNARY(sin) OROCHI_UNARY(cos) OROCHI_UNARY(tan) OROCHI_UNARY(asin) OROCHI_UNARY(acos) OROCHI_UNARY(atan)
OROCHI_UNARY(sinh) OROCHI_UNARY(cosh) OROCHI_UNARY(tanh) OROCHI_UNARY(asinh) OROCHI_UNARY(acosh)
OROCHI_UNARY(atanh) OROCHI_UNARY(exp) OROCHI_UNARY(exp2) OROCHI_UNARY(exp10) OROCHI_UNARY(expm1)
OROCHI_UNARY(log) OROCHI_UNARY(log2) OROCHI_UNARY(log10) OROCHI_UNARY(log1p) OROCHI_UNARY(logb)
OROCHI_UNARY(sqrt) OROCHI_UNARY(cbrt) OROCHI_UNARY(fabs) OROCHI_UNARY(floor) OROCHI_UNARY(ceil)
OROCHI_UNARY(trunc) OROCHI_UNARY(round) OROCHI_UNARY(rint) OROCHI_UNARY(nearbyint) OROCHI_UNARY(erf)
OROCHI_UNARY(erfc) OROCHI_UNARY(tgamma) OROCHI_UNARY(lgamma) OROCHI_UNARY(j0) OROCHI_UNARY(j1)
OROCHI_UNARY(y0) OROCHI_UNARY(y1)
inline float pow(float x, int n) { return __builtin_powf(x, static_cast<float>(n)); }
OROCHI_BINARY(pow) OROCHI_BINARY(atan2) OROCHI_BINARY(hypot) OROCHI_BINARY(fmod) OROCHI_BINARY(remainder)
OROCHI_BINARY(fmin) OROCHI_BINARY(fmax) OROCHI_BINARY(fdim) OROCHI_BINARY(copysign) OROCHI_BINARY(nextafter)
OROCHI_LIBM(fma, OROCHI_XYZ, (x, y, z))
template <class A, class B, class C, class R = orochi::cpu::CommonReal<orochi::cpu::CommonReal<A, B>, C>>
inline R fma(A x, B y, C z) { return fma(R(x), R(y), R(z)); }
OROCHI_IN_STD(fma)
OROCHI_OTHER(ldexp, OROCHI_X_INT, (x, n)) OROCHI_OTHER(scalbn, OROCHI_X_INT, (x, n))
OROCHI_OTHER(scalbln, OROCHI_X_LONG, (x, n)) OROCHI_OTHER(frexp, OROCHI_X_INT_OUT, (x, n))
OROCHI_OTHER(modf, OROCHI_X_OUT, (x, y)) OROCHI_OTHER(remquo, OROCHI_XY_INT_OUT, (x, y, n))
#undef OROCHI_RESULT
#define OROCHI_RESULT(F) int
OROCHI_UNARY(ilogb)
#undef OROCHI_RESULT
#define OROCHI_RESULT(F) long
OROCHI_UNARY(lrint) OROCHI_UNARY(lround)
#undef OROCHI_RESULT
#define OROCHI_RESULT(F) long long
OROCHI_UNARY(llrint) OROCHI_UNARY(llround)
#undef OROCHI_RESULT

extern "C" double nan(const char*) noexcept;
extern "C" float nanf(const char*) noexcept;
OROCHI_IN_STD(nan)

#define OROCHI_CLASSIFY(name)                                                         \
  template <class A, class R = orochi::cpu::Real<A>>                                  \
  inline bool name(A x) { return __builtin_##name(R(x)); }                            \
  namespace std { using ::name; }
OROCHI_CLASSIFY(isnan) OROCHI_CLASSIFY(isinf) OROCHI_CLASSIFY(isfinite) OROCHI_CLASSIFY(isnormal)
OROCHI_CLASSIFY(signbit)

// A template, so that the overloads of a real <cstdlib> can stand beside it.
template <class A, class R = typename orochi::cpu::Number<A>::promoted>
inline R abs(A x) { return orochi::cpu::IsReal<A>::value ? R(fabs(x)) : x < 0 ? -R(x) : R(x); }
namespace std { using ::abs; }

// Like fmin and fmax these pass over a NaN, but with no call.
template <class A, class B, class R = orochi::cpu::Common<A, B>>
inline R min(A a, B b) { return R(b) < R(a) || a != a ? R(b) : R(a); }
template <class A, class B, class R = orochi::cpu::Common<A, B>>
inline R max(A a, B b) { return R(b) > R(a) || a != a ? R(b) : R(a); }
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

namespace orochi {
namespace cpu {

// The argument is reduced before it meets pi, so that whole and half turns come out exact.
inline double sin_pi(double x) {
  const double turn = remainder(x, 2.0);
  return sin(M_PI * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}
inline double cos_pi(double x) { return sin(M_PI * (0.5 - fabs(remainder(x, 2.0)))); }

/// Newton's method on log(erfc), which is concave, so that it converges from any start.
inline double inverse_erfc(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? HUGE_VAL : y == 2 ? -HUGE_VAL : NAN;
  const double tail = y > 1 ? 2 - y : y;
  double x = sqrt(-log(tail));
  for (int step = 0; step < 8; ++step) {
    const double value = erfc(x);
    if (value == 0) break;
    x += log(value / tail) * value / (M_2_SQRTPI * exp(-x * x));
  }
  return y > 1 ? -x : x;
}

inline double inverse_erf(double y) {
  const double x = copysign(inverse_erfc(1 - fabs(y)), y);
  // 1 - y has lost the low digits of a small y; one more step brings them back.
  return fabs(y) < 0.5 ? x - (erf(x) - y) / (M_2_SQRTPI * exp(-x * x)) : x;
}

}  // namespace cpu
}  // namespace orochi

#define OROCHI_EXTRA(name, formula)                                                   \
  inline double name(double x) { return formula; }                                    \
  inline float name##f(float x) { return static_cast<float>(formula); }               \
  template <class A, class R = orochi::cpu::Real<A>>                                  \
  inline R name(A x) { return sizeof(R) == sizeof(float) ? R(name##f(float(x))) : R(name(double(x))); }
OROCHI_EXTRA(rsqrt, 1 / sqrt(x))
OROCHI_EXTRA(rcbrt, 1 / cbrt(x))
OROCHI_EXTRA(sinpi, orochi::cpu::sin_pi(x))
OROCHI_EXTRA(cospi, orochi::cpu::cos_pi(x))
OROCHI_EXTRA(erfinv, orochi::cpu::inverse_erf(x))
OROCHI_EXTRA(erfcinv, orochi::cpu::inverse_erfc(x))
OROCHI_EXTRA(normcdf, 0.5 * erfc(-M_SQRT1_2 * x))
OROCHI_EXTRA(normcdfinv, -M_SQRT2 * orochi::cpu::inverse_erfc(2.0 * x))

#define OROCHI_EXTRAS_FOR(F, f)                                                                      \
  inline void sincos##f(F x, F* s, F* c) { *s = sin(x), *c = cos(x); }                               \
  inline void sincospi##f(F x, F* s, F* c) { *s = sinpi(x), *c = cospi(x); }                         \
  inline F rhypot##f(F x, F y) { return 1 / hypot(x, y); }                                           \
  inline F norm3d##f(F x, F y, F z) { return hypot(hypot(x, y), z); }                                \
  inline F norm4d##f(F x, F y, F z, F w) { return hypot(hypot(x, y), hypot(z, w)); }                 \
  inline F rnorm3d##f(F x, F y, F z) { return 1 / norm3d##f(x, y, z); }                              \
  inline F rnorm4d##f(F x, F y, F z, F w) { return 1 / norm4d##f(x, y, z, w); }                      \
  inline F fdivide##f(F x, F y) { return x / y; }
OROCHI_EXTRAS_FOR(double, )
OROCHI_EXTRAS_FOR(float, f)
inline void sincos(float x, float* s, float* c) { sincosf(x, s, c); }
inline void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }
// clang-format on
