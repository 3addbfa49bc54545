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
OROCHI_UNARY(erfc) OROCHI_UNARY(tgamma) OROCHI_UNARY(lgamma)
inline float pow(float x, int n) { return __builtin_powf(x, static_cast<float>(n)); }
OROCHI_BINARY(pow) OROCHI_BINARY(atan2) OROCHI_BINARY(hypot) OROCHI_BINARY(fmod) OROCHI_BINARY(remainder)
OROCHI_BINARY(fdim) OROCHI_BINARY(copysign) OROCHI_BINARY(nextafter)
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

// float_intrinsics.h has these for floats and doubles.
#define OROCHI_WHOLE(name, Result) \
  template <class A, class = orochi::detail::IntegerSum<A>> inline Result name(A x) { return x; }
OROCHI_WHOLE(lrint, long) OROCHI_WHOLE(lround, long) OROCHI_WHOLE(llrint, long long) OROCHI_WHOLE(llround, long long)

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

namespace orochi {
namespace cpu {

// These pass over a NaN, and put -0 below 0 as a GPU does, which the C library need not.
template <class T>
inline T lesser(T a, T b) {
  if (IsReal<T>::value && a == b) return detail::bit_cast<T>(detail::bits_of(a) | detail::bits_of(b));
  return b < a || a != a ? b : a;
}
template <class T>
inline T greater(T a, T b) {
  if (IsReal<T>::value && a == b) return detail::bit_cast<T>(detail::bits_of(a) & detail::bits_of(b));
  return b > a || a != a ? b : a;
}

}  // namespace cpu
}  // namespace orochi

#define OROCHI_EXTREME(name, choose)                                                  \
  template <class A, class B, class R = orochi::cpu::Common<A, B>>                    \
  inline R name(A a, B b) { return orochi::cpu::choose<R>(a, b); }                    \
  template <class A, class B, class R = orochi::cpu::CommonReal<A, B>>                \
  inline R f##name(A a, B b) { return orochi::cpu::choose<R>(a, b); }                 \
  inline double f##name(double a, double b) { return orochi::cpu::choose(a, b); }     \
  inline float f##name(float a, float b) { return orochi::cpu::choose(a, b); }        \
  inline float f##name##f(float a, float b) { return orochi::cpu::choose(a, b); }     \
  OROCHI_IN_STD(f##name)
OROCHI_EXTREME(min, lesser) OROCHI_EXTREME(max, greater)

namespace orochi {
namespace cpu {

// The argument is reduced before it meets pi, so that whole and half turns come out exact.
inline double sin_pi(double x) {
  const double turn = remainder(x, 2.0);
  if (fabs(turn) == 1) return copysign(0.0, x);
  return sin(M_PI * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}
inline double cos_pi(double x) { return sin(M_PI * (0.5 - fabs(remainder(x, 2.0)))); }

// Where a formula in doubles would overflow on its way, or lose more digits than CUDA allows.
typedef long double Wide;
constexpr Wide root_half = 0.70710678118654752440084436210484904L;
extern "C" Wide j0l(Wide) noexcept, j1l(Wide) noexcept, y0l(Wide) noexcept, y1l(Wide) noexcept;

/// Newton's method on log(erfc), which is concave, so that it converges from any start.
inline Wide inverse_tail(Wide tail) {
  Wide x = __builtin_sqrtl(-__builtin_logl(tail));
  for (int step = 0; step < 8; ++step) {
    const Wide value = __builtin_erfcl(x);
    x += __builtin_logl(value / tail) * value / (M_2_SQRTPI * __builtin_expl(-x * x));
  }
  return x;
}

/// The x with erf(x) = y and erfc(x) = rest. Both are given, since each loses the low digits of the other.
inline Wide inverse_erf(Wide y, Wide rest) {
  const Wide tail = y < 0 ? 2 - rest : rest;
  if (!(tail > 0)) return tail == 0 ? y * HUGE_VAL : NAN;
  if (__builtin_fabsl(y) > 0.5) return __builtin_copysignl(inverse_tail(tail), y);
  Wide x = y;
  for (int step = 0; step < 6 && y != 0; ++step) x -= (__builtin_erfl(x) - y) / (M_2_SQRTPI * __builtin_expl(-x * x));
  return x;
}

inline Wide norm(Wide x, Wide y, Wide z = 0, Wide w = 0) {
  const bool is_infinite = __builtin_isinf(x) || __builtin_isinf(y) || __builtin_isinf(z) || __builtin_isinf(w);
  return is_infinite ? HUGE_VAL : __builtin_sqrtl(x * x + y * y + z * z + w * w);
}

}  // namespace cpu
}  // namespace orochi

#define OROCHI_EXTRA(name, formula)                                                   \
  inline double name(double x) { return formula; }                                    \
  inline float name##f(float x) { return static_cast<float>(formula); }               \
  template <class A, class R = orochi::cpu::Real<A>>                                  \
  inline R name(A x) { return sizeof(R) == sizeof(float) ? R(name##f(float(x))) : R(name(double(x))); }
OROCHI_EXTRA(rsqrt, 1 / sqrt(x))
OROCHI_EXTRA(rcbrt, 1 / __builtin_cbrtl(x))
OROCHI_EXTRA(sinpi, orochi::cpu::sin_pi(x))
OROCHI_EXTRA(cospi, orochi::cpu::cos_pi(x))
OROCHI_EXTRA(erfinv, orochi::cpu::inverse_erf(x, 1.0L - x))
OROCHI_EXTRA(erfcinv, orochi::cpu::inverse_erf(1.0L - x, x))
OROCHI_EXTRA(normcdf, __builtin_erfcl(-orochi::cpu::root_half * x) / 2)
OROCHI_EXTRA(normcdfinv, 0 - orochi::cpu::inverse_erf(1 - 2.0L * x, 2.0L * x) / orochi::cpu::root_half)
OROCHI_EXTRA(j0, orochi::cpu::j0l(x)) OROCHI_EXTRA(j1, orochi::cpu::j1l(x))
OROCHI_EXTRA(y0, orochi::cpu::y0l(x)) OROCHI_EXTRA(y1, orochi::cpu::y1l(x))
OROCHI_IN_STD(j0) OROCHI_IN_STD(j1) OROCHI_IN_STD(y0) OROCHI_IN_STD(y1)

#define OROCHI_EXTRAS_FOR(F, f)                                                                      \
  inline void sincos##f(F x, F* s, F* c) { *s = sin(x), *c = cos(x); }                               \
  inline void sincospi##f(F x, F* s, F* c) { *s = sinpi(x), *c = cospi(x); }                         \
  inline F rhypot##f(F x, F y) { return 1 / orochi::cpu::norm(x, y); }                               \
  inline F norm3d##f(F x, F y, F z) { return orochi::cpu::norm(x, y, z); }                           \
  inline F norm4d##f(F x, F y, F z, F w) { return orochi::cpu::norm(x, y, z, w); }                   \
  inline F rnorm3d##f(F x, F y, F z) { return 1 / orochi::cpu::norm(x, y, z); }                      \
  inline F rnorm4d##f(F x, F y, F z, F w) { return 1 / orochi::cpu::norm(x, y, z, w); }              \
  inline F fdivide##f(F x, F y) { return x / y; }
OROCHI_EXTRAS_FOR(double, )
OROCHI_EXTRAS_FOR(float, f)
inline void sincos(float x, float* s, float* c) { sincosf(x, s, c); }
inline void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }
// clang-format on
