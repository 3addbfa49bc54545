// The intrinsics that both GPU compilers have built in. The fast ones are as exact here as the plain ones.
#pragma once

// clang-format off
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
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
inline int __mul24(int a, int b) { return (long long)(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8); }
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

#define OROCHI_EACH(suffix, mode, name, From, To) \
  inline To name##suffix(From x) { return orochi::detail::from_integer<To>(mode, x); }
OROCHI_MODES(OROCHI_EACH, __int2float, int, float) OROCHI_MODES(OROCHI_EACH, __uint2float, unsigned, float)
OROCHI_MODES(OROCHI_EACH, __ll2float, long long, float) OROCHI_MODES(OROCHI_EACH, __ull2float, unsigned long long, float)
OROCHI_MODES(OROCHI_EACH, __ll2double, long long, double) OROCHI_MODES(OROCHI_EACH, __ull2double, unsigned long long, double)
#undef OROCHI_EACH
#define OROCHI_EACH(suffix, mode, name) inline float name##suffix(double x) { return orochi::detail::to_float(mode, x); }
OROCHI_MODES(OROCHI_EACH, __double2float)
#undef OROCHI_EACH
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }

inline float __fdiv_rn(float a, float b) { return a / b; }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline double __drcp_rn(double x) { return 1 / x; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

inline float __expf(float x) { return expf(x); }
inline float __exp10f(float x) { return exp10f(x); }
inline float __logf(float x) { return logf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __log10f(float x) { return log10f(x); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __tanf(float x) { return tanf(x); }
inline void __sincosf(float x, float* s, float* c) { sincosf(x, s, c); }

// Cache hints mean nothing here, except that some of them ask for a fresh read.
#define OROCHI_LOAD(name, before) template <class T> inline T name(const T* address) { before; return *address; }
#define OROCHI_STORE(name) \
  template <class T> inline void name(T* address, orochi::detail::Exactly<T> value) { *address = value; }
OROCHI_LOAD(__ldg, ) OROCHI_LOAD(__ldca, ) OROCHI_LOAD(__ldcs, ) OROCHI_LOAD(__ldlu, )
#ifdef OROCHI_CPU_CHECKED
// To the checks, a fresh read of a number is a volatile one.
template <class T, class = int T::*> inline T orochi_fresh(const T* address, int) { return *address; }
template <class T> inline T orochi_fresh(const volatile T* address, long) { return *address; }
OROCHI_LOAD(__ldcg, return orochi_fresh(address, 0)) OROCHI_LOAD(__ldcv, return orochi_fresh(address, 0))
#else
OROCHI_LOAD(__ldcg, __threadfence_block()) OROCHI_LOAD(__ldcv, __threadfence_block())
#endif
OROCHI_STORE(__stwb) OROCHI_STORE(__stcg) OROCHI_STORE(__stcs) OROCHI_STORE(__stwt)
    // clang-format on
