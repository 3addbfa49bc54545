// What kernels use of the C library's headers, for the GPU compilers, which have none.
#pragma once

#include <orochi/math_constants.h>

// The 64-bit types are those of hiprtc's own declarations and of libcu++, which may repeat them.
#define OROCHI_EACH(bits, type)                               \
  typedef signed type int##bits##_t, int_least##bits##_t;     \
  typedef unsigned type uint##bits##_t, uint_least##bits##_t; \
  namespace std {                                             \
  using ::int##bits##_t;                                      \
  using ::uint##bits##_t;                                     \
  using ::int_least##bits##_t;                                \
  using ::uint_least##bits##_t;                               \
  }
// clang-format off
OROCHI_EACH(8, char) OROCHI_EACH(16, short) OROCHI_EACH(32, int) OROCHI_EACH(64, long long)
#undef OROCHI_EACH
typedef long long intptr_t, intmax_t;
typedef unsigned long long uintptr_t, uintmax_t;
typedef unsigned int uint;
typedef unsigned short ushort;
typedef unsigned long ulong;
#ifndef OROCHI_WITH_TOOLKIT  // libcu++ has its own.
typedef signed char int_fast8_t;
typedef unsigned char uint_fast8_t;
typedef int int_fast16_t, int_fast32_t;
typedef unsigned uint_fast16_t, uint_fast32_t;
typedef long long int_fast64_t;
typedef unsigned long long uint_fast64_t;
#endif

#define OROCHI_EACH(name) using ::name;
namespace std {
typedef decltype(nullptr) nullptr_t;
OROCHI_EACH(size_t) OROCHI_EACH(ptrdiff_t) OROCHI_EACH(intptr_t) OROCHI_EACH(uintptr_t) OROCHI_EACH(intmax_t)
OROCHI_EACH(uintmax_t) OROCHI_EACH(printf) OROCHI_EACH(memcpy) OROCHI_EACH(memset) OROCHI_EACH(malloc)
OROCHI_EACH(free) OROCHI_EACH(abs) OROCHI_EACH(isnan) OROCHI_EACH(isinf) OROCHI_EACH(isfinite) OROCHI_EACH(signbit)
#undef OROCHI_EACH
#define OROCHI_EACH(name) using ::name; using ::name##f;
OROCHI_EACH(acos) OROCHI_EACH(acosh) OROCHI_EACH(asin) OROCHI_EACH(asinh) OROCHI_EACH(atan) OROCHI_EACH(atan2)
OROCHI_EACH(atanh) OROCHI_EACH(cbrt) OROCHI_EACH(ceil) OROCHI_EACH(copysign) OROCHI_EACH(cos) OROCHI_EACH(cosh)
OROCHI_EACH(erf) OROCHI_EACH(erfc) OROCHI_EACH(exp) OROCHI_EACH(exp2) OROCHI_EACH(expm1) OROCHI_EACH(fabs)
OROCHI_EACH(fdim) OROCHI_EACH(floor) OROCHI_EACH(fma) OROCHI_EACH(fmax) OROCHI_EACH(fmin) OROCHI_EACH(fmod)
OROCHI_EACH(frexp) OROCHI_EACH(hypot) OROCHI_EACH(ilogb) OROCHI_EACH(ldexp) OROCHI_EACH(lgamma)
OROCHI_EACH(llrint) OROCHI_EACH(llround) OROCHI_EACH(log) OROCHI_EACH(log10) OROCHI_EACH(log1p) OROCHI_EACH(log2)
OROCHI_EACH(logb) OROCHI_EACH(lrint) OROCHI_EACH(lround) OROCHI_EACH(modf) OROCHI_EACH(nearbyint)
OROCHI_EACH(nextafter) OROCHI_EACH(pow) OROCHI_EACH(remainder) OROCHI_EACH(remquo) OROCHI_EACH(rint)
OROCHI_EACH(round) OROCHI_EACH(scalbn) OROCHI_EACH(sin) OROCHI_EACH(sinh) OROCHI_EACH(sqrt) OROCHI_EACH(tan)
OROCHI_EACH(tanh) OROCHI_EACH(tgamma) OROCHI_EACH(trunc) OROCHI_EACH(scalbln) OROCHI_EACH(nan)
}  // namespace std
#undef OROCHI_EACH
// clang-format on

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define CHAR_MIN ('\xff' > 0 ? 0 : SCHAR_MIN)
#define CHAR_MAX ('\xff' > 0 ? UCHAR_MAX : SCHAR_MAX)
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT64_C(n) n##LL
#define UINT64_C(n) n##ULL

#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_EPSILON 1.1920928955078125e-7F
#define FLT_MIN 1.17549435082228751e-38F
#define FLT_MAX 3.40282346638528860e+38F
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_EPSILON 2.2204460492503131e-16
#define DBL_MIN 2.2250738585072014e-308
#define DBL_MAX 1.7976931348623157e+308

#if OROCHI_CUDA
#define INFINITY __INFINITY__
#define NAN __NAN__
#else
#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL static_cast<double>(INFINITY)
