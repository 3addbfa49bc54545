// CUDA's integer, conversion and fast-maths intrinsics. The fast ones are as exact here as the plain ones.
#pragma once

// clang-format off
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) { return (long long)(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8); }
inline int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
inline int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return ((unsigned long long)a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return ((unsigned long long)a + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return unsigned(max(a, b)) - unsigned(min(a, b)) + sum; }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return max(a, b) - min(a, b) + sum; }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) << min(shift, 32U) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) >> min(shift, 32U);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) { return __funnelshift_lc(low, high, n & 31); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n) { return __funnelshift_rc(low, high, n & 31); }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline int __float_as_int(float x) { return orochi::detail::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return orochi::detail::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return orochi::detail::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return orochi::detail::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return orochi::detail::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return orochi::detail::bit_cast<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}

namespace orochi {
namespace cpu {

/// A GPU's conversions saturate, where a C++ cast is undefined.
template <class Integer>
inline Integer saturate(double whole) {
  const bool is_signed = Integer(-1) < 0;
  const Integer highest = Integer(~0ULL >> (64 - 8 * sizeof(Integer) + is_signed));
  const Integer lowest = Integer(~highest);
  return whole != whole ? 0 : whole >= double(highest) ? highest : whole <= double(lowest) ? lowest : Integer(whole);
}

/// Keeps a product from being fused into the sum that follows it.
template <class F>
inline F rounded(F x) {
  const volatile F stored = x;
  return stored;
}

}  // namespace cpu
}  // namespace orochi

#define OROCHI_TO_INTEGER(name, From, To)                                               \
  inline To name##_rn(From x) { return orochi::cpu::saturate<To>(rint(double(x))); }    \
  inline To name##_rz(From x) { return orochi::cpu::saturate<To>(double(x)); }          \
  inline To name##_ru(From x) { return orochi::cpu::saturate<To>(ceil(double(x))); }    \
  inline To name##_rd(From x) { return orochi::cpu::saturate<To>(floor(double(x))); }
#define OROCHI_CONVERSIONS(real, Real)                                                  \
  OROCHI_TO_INTEGER(__##real##2int, Real, int)                                          \
  OROCHI_TO_INTEGER(__##real##2uint, Real, unsigned)                                    \
  OROCHI_TO_INTEGER(__##real##2ll, Real, long long)                                     \
  OROCHI_TO_INTEGER(__##real##2ull, Real, unsigned long long)                           \
  inline Real __int2##real##_rn(int x) { return Real(x); }                              \
  inline Real __uint2##real##_rn(unsigned x) { return Real(x); }                        \
  inline Real __ll2##real##_rn(long long x) { return Real(x); }                         \
  inline Real __ull2##real##_rn(unsigned long long x) { return Real(x); }
OROCHI_CONVERSIONS(float, float)
OROCHI_CONVERSIONS(double, double)
inline float __double2float_rn(double x) { return float(x); }

#define OROCHI_ROUNDED_ARITHMETIC(f, F)                                                 \
  inline F __##f##add_rn(F a, F b) { return orochi::cpu::rounded(a) + orochi::cpu::rounded(b); } \
  inline F __##f##sub_rn(F a, F b) { return orochi::cpu::rounded(a) - orochi::cpu::rounded(b); } \
  inline F __##f##mul_rn(F a, F b) { return orochi::cpu::rounded(a * b); }              \
  inline F __##f##div_rn(F a, F b) { return a / b; }                                    \
  inline F __##f##rcp_rn(F x) { return 1 / x; }                                         \
  inline F __##f##sqrt_rn(F x) { return sqrt(x); }
OROCHI_ROUNDED_ARITHMETIC(f, float)
OROCHI_ROUNDED_ARITHMETIC(d, double)
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline float __frsqrt_rn(float x) { return float(rsqrt(double(x))); }

inline float __expf(float x) { return expf(x); }
inline float __exp10f(float x) { return exp10f(x); }
inline float __logf(float x) { return logf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __log10f(float x) { return log10f(x); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __tanf(float x) { return tanf(x); }
inline float __tanhf(float x) { return tanhf(x); }
inline float __powf(float x, float y) { return powf(x, y); }
inline void __sincosf(float x, float* s, float* c) { sincosf(x, s, c); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

// Cache hints mean nothing here, except that some of them ask for a fresh read.
#define OROCHI_LOAD(name, before) template <class T> inline T name(const T* address) { before; return *address; }
#define OROCHI_STORE(name) \
  template <class T> inline void name(T* address, typename orochi::cpu::Exactly<T>::type value) { *address = value; }
OROCHI_LOAD(__ldg, ) OROCHI_LOAD(__ldca, ) OROCHI_LOAD(__ldcs, ) OROCHI_LOAD(__ldlu, )
OROCHI_LOAD(__ldcg, __threadfence_block()) OROCHI_LOAD(__ldcv, __threadfence_block())
OROCHI_STORE(__stwb) OROCHI_STORE(__stcg) OROCHI_STORE(__stcs) OROCHI_STORE(__stwt)
    // clang-format on
