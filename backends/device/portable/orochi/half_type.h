// One 16-bit float type, OROCHI_ONE, and its pair, OROCHI_TWO. half.h reads this once for each format.
// clang-format off

struct alignas(2) OROCHI_RAW { unsigned short x; };

struct alignas(2) OROCHI_ONE {
  unsigned short __x;

  OROCHI_ONE() = default;
  OROCHI_INLINE constexpr OROCHI_ONE(OROCHI_RAW raw) : __x(raw.x) {}
  OROCHI_INLINE OROCHI_ONE(float value) : __x(OROCHI_FORMAT::narrow(value)) {}
  OROCHI_INLINE OROCHI_ONE(double value) : OROCHI_ONE(orochi::detail::round_to_odd(value)) {}
  template <class Integer, class = decltype(Integer() % 1)>
  OROCHI_INLINE OROCHI_ONE(Integer value) : OROCHI_ONE(static_cast<float>(value)) {}
  OROCHI_INLINE operator float() const { return OROCHI_FORMAT::widen(__x); }
  OROCHI_INLINE operator OROCHI_RAW() const { return {__x}; }
};

struct alignas(4) OROCHI_TWO {
  OROCHI_ONE x, y;

  OROCHI_TWO() = default;
  OROCHI_INLINE constexpr OROCHI_TWO(OROCHI_ONE low, OROCHI_ONE high) : x(low), y(high) {}
};

// Conversions.
OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__ushort_as_, )(unsigned short bits) { return OROCHI_RAW{bits}; }
OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__short_as_, )(short bits) { return OROCHI_NAME(__ushort_as_, )(bits); }
OROCHI_INLINE unsigned short OROCHI_NAME(__, _as_ushort)(OROCHI_ONE a) { return a.__x; }
OROCHI_INLINE short OROCHI_NAME(__, _as_short)(OROCHI_ONE a) { return static_cast<short>(a.__x); }
OROCHI_INLINE float OROCHI_NAME(__, 2float)(OROCHI_ONE a) { return a; }
OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__float2, )(float a) { return a; }
OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__double2, )(double a) { return a; }

#define OROCHI_EACH(mode, direction)                                                          \
  OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__float2, mode)(float a) {                             \
    return OROCHI_NAME(__ushort_as_, )(orochi::detail::narrow_toward<OROCHI_FORMAT>(a, direction)); \
  }
OROCHI_EACH(_ru, 1.0f) OROCHI_EACH(_rd, -1.0f) OROCHI_EACH(_rz, a > 0 ? -1.0f : 1.0f)
#undef OROCHI_EACH

#define OROCHI_EACH(prefix, type) OROCHI_INLINE OROCHI_ONE OROCHI_NAME(prefix, _rn)(type a) { return a; }
OROCHI_EACH(__float2, float) OROCHI_EACH(__int2, int) OROCHI_EACH(__uint2, unsigned) OROCHI_EACH(__short2, short)
OROCHI_EACH(__ushort2, unsigned short) OROCHI_EACH(__ll2, long long) OROCHI_EACH(__ull2, unsigned long long)
#undef OROCHI_EACH

// Through float's intrinsics: out of range a cast is undefined, and CUDA saturates.
#define OROCHI_EACH(suffix, type) OROCHI_INLINE type OROCHI_NAME(__, suffix)(OROCHI_ONE a) { return __float##suffix(a); }
OROCHI_EACH(2int_rn, int) OROCHI_EACH(2int_rz, int) OROCHI_EACH(2int_rd, int) OROCHI_EACH(2int_ru, int)
OROCHI_EACH(2uint_rn, unsigned) OROCHI_EACH(2uint_rz, unsigned)
OROCHI_EACH(2ll_rn, long long) OROCHI_EACH(2ll_rz, long long)
#undef OROCHI_EACH

// Making pairs, and taking them apart.
OROCHI_INLINE OROCHI_TWO OROCHI_MAKE_TWO(OROCHI_ONE a, OROCHI_ONE b) { return {a, b}; }
OROCHI_INLINE OROCHI_TWO OROCHI_BROADCAST(OROCHI_ONE a) { return {a, a}; }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__halves2, 2)(OROCHI_ONE a, OROCHI_ONE b) { return {a, b}; }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__float2, 2_rn)(float a) { return {a, a}; }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__floats2, 2_rn)(float a, float b) { return {a, b}; }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }
OROCHI_INLINE float2 OROCHI_NAME(__, 22float2)(OROCHI_TWO a) { return make_float2(a.x, a.y); }
OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__low2, )(OROCHI_TWO a) { return a.x; }
OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__high2, )(OROCHI_TWO a) { return a.y; }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__low2, 2)(OROCHI_TWO a) { return {a.x, a.x}; }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__high2, 2)(OROCHI_TWO a) { return {a.y, a.y}; }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__lows2, 2)(OROCHI_TWO a, OROCHI_TWO b) { return {a.x, b.x}; }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__highs2, 2)(OROCHI_TWO a, OROCHI_TWO b) { return {a.y, b.y}; }
OROCHI_INLINE OROCHI_TWO __lowhigh2highlow(OROCHI_TWO a) { return {a.y, a.x}; }
OROCHI_INLINE float __low2float(OROCHI_TWO a) { return a.x; }
OROCHI_INLINE float __high2float(OROCHI_TWO a) { return a.y; }

// Arithmetic. `repeat` spreads the bits of one number over the type. a * b + -0 keeps a zero's sign.
#define OROCHI_BITS(Bits, a) orochi::detail::bit_cast<Bits>(a)
#define OROCHI_EACH(T, Bits, width, repeat)                                                               \
  OROCHI_INLINE T __hfma##width(T a, T b, T c) {                                                          \
    return OROCHI_BITS(T, OROCHI_FORMAT::fma##width(OROCHI_BITS(Bits, a), OROCHI_BITS(Bits, b), OROCHI_BITS(Bits, c))); \
  }                                                                                                       \
  OROCHI_INLINE T __hneg##width(T a) { return OROCHI_BITS(T, Bits(OROCHI_BITS(Bits, a) ^ 0x8000u * repeat)); } \
  OROCHI_INLINE T __habs##width(T a) { return OROCHI_BITS(T, Bits(OROCHI_BITS(Bits, a) & 0x7fffu * repeat)); } \
  OROCHI_INLINE T __hadd##width(T a, T b) { return __hfma##width(a, OROCHI_BITS(T, Bits(OROCHI_FORMAT::one * repeat)), b); } \
  OROCHI_INLINE T __hsub##width(T a, T b) { return __hfma##width(b, OROCHI_BITS(T, Bits((OROCHI_FORMAT::one | 0x8000u) * repeat)), a); } \
  OROCHI_INLINE T __hmul##width(T a, T b) { return __hfma##width(a, b, OROCHI_BITS(T, Bits(0x8000u * repeat))); } \
  OROCHI_INLINE T operator+(T a) { return a; }                                                            \
  OROCHI_INLINE T operator-(T a) { return __hneg##width(a); }                                             \
  OROCHI_INLINE T operator+(T a, T b) { return __hadd##width(a, b); }                                     \
  OROCHI_INLINE T operator-(T a, T b) { return __hsub##width(a, b); }                                     \
  OROCHI_INLINE T operator*(T a, T b) { return __hmul##width(a, b); }                                     \
  OROCHI_INLINE T operator/(T a, T b) { return __h##width##div(a, b); }                                   \
  OROCHI_INLINE T& operator+=(T& a, T b) { return a = a + b; }                                            \
  OROCHI_INLINE T& operator-=(T& a, T b) { return a = a - b; }                                            \
  OROCHI_INLINE T& operator*=(T& a, T b) { return a = a * b; }                                            \
  OROCHI_INLINE T& operator/=(T& a, T b) { return a = a / b; }                                            \
  OROCHI_INLINE T atomicAdd(T* address, T a) { return orochi::detail::atomic_add_in_word<Bits>(address, a); }
OROCHI_INLINE OROCHI_ONE __hdiv(OROCHI_ONE a, OROCHI_ONE b) { return float(a) / float(b); }
OROCHI_INLINE OROCHI_TWO __h2div(OROCHI_TWO a, OROCHI_TWO b) { return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)}; }
OROCHI_EACH(OROCHI_ONE, decltype(OROCHI_RAW::x), , 1u)
OROCHI_EACH(OROCHI_TWO, unsigned, 2, 0x10001u)
#undef OROCHI_EACH

OROCHI_INLINE OROCHI_ONE& operator++(OROCHI_ONE& a) { return a += OROCHI_ONE(1.0f); }
OROCHI_INLINE OROCHI_ONE& operator--(OROCHI_ONE& a) { return a -= OROCHI_ONE(1.0f); }
OROCHI_INLINE OROCHI_ONE operator++(OROCHI_ONE& a, int) { const OROCHI_ONE old = a; ++a; return old; }
OROCHI_INLINE OROCHI_ONE operator--(OROCHI_ONE& a, int) { const OROCHI_ONE old = a; --a; return old; }

#define OROCHI_EACH(name, function)                                                                     \
  OROCHI_INLINE OROCHI_ONE name(OROCHI_ONE a, OROCHI_ONE b) { return function(a, b); }                  \
  OROCHI_INLINE OROCHI_TWO name##2(OROCHI_TWO a, OROCHI_TWO b) { return {name(a.x, b.x), name(a.y, b.y)}; }
OROCHI_EACH(__hmax, fmaxf) OROCHI_EACH(__hmin, fminf)
#undef OROCHI_EACH

// Comparisons. As in CUDA, __hne is false for a NaN, and != is true.
#define OROCHI_EACH(name, symbol, test)                                                                 \
  OROCHI_INLINE bool operator symbol(OROCHI_ONE a, OROCHI_ONE b) { return float(a) symbol float(b); }   \
  OROCHI_INLINE bool __h##name(OROCHI_ONE a, OROCHI_ONE b) { return test; }                             \
  OROCHI_INLINE OROCHI_TWO __h##name##2(OROCHI_TWO a, OROCHI_TWO b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
  OROCHI_INLINE bool __hb##name##2(OROCHI_TWO a, OROCHI_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
OROCHI_EACH(lt, <, a < b) OROCHI_EACH(le, <=, a <= b) OROCHI_EACH(gt, >, a > b) OROCHI_EACH(ge, >=, a >= b)
OROCHI_EACH(eq, ==, a == b) OROCHI_EACH(ne, !=, a < b || a > b)
#undef OROCHI_EACH
OROCHI_INLINE bool __hisnan(OROCHI_ONE a) { return (a.__x & 0x7fff) > OROCHI_FORMAT::infinity; }
OROCHI_INLINE int __hisinf(OROCHI_ONE a) { return (a.__x & 0x7fff) != OROCHI_FORMAT::infinity ? 0 : a.__x >> 15 ? -1 : 1; }

// Maths, through float.
#define OROCHI_EACH(name, value)                                                                        \
  OROCHI_INLINE OROCHI_ONE h##name(OROCHI_ONE a) { return value; }                                      \
  OROCHI_INLINE OROCHI_TWO h2##name(OROCHI_TWO a) { return {h##name(a.x), h##name(a.y)}; }
OROCHI_EACH(sqrt, sqrtf(a)) OROCHI_EACH(rsqrt, 1.0f / sqrtf(a)) OROCHI_EACH(rcp, 1.0f / float(a))
OROCHI_EACH(exp, expf(a)) OROCHI_EACH(exp2, exp2f(a)) OROCHI_EACH(exp10, exp10f(a))
OROCHI_EACH(log, logf(a)) OROCHI_EACH(log2, log2f(a)) OROCHI_EACH(log10, log10f(a))
OROCHI_EACH(sin, sinf(a)) OROCHI_EACH(cos, cosf(a))
OROCHI_EACH(ceil, ceilf(a)) OROCHI_EACH(floor, floorf(a)) OROCHI_EACH(rint, rintf(a)) OROCHI_EACH(trunc, truncf(a))
#undef OROCHI_EACH

#if !OROCHI_CPU
OROCHI_INLINE OROCHI_ONE __ldg(const OROCHI_ONE* a) { return OROCHI_BITS(OROCHI_ONE, __ldg(&a->__x)); }
OROCHI_INLINE OROCHI_TWO __ldg(const OROCHI_TWO* a) { return OROCHI_BITS(OROCHI_TWO, __ldg(reinterpret_cast<const unsigned*>(a))); }
#endif

// The other back ends' shuffles are templates, which take these types as they are.
#if OROCHI_CUDA
#define OROCHI_EACH(name, Lane)                                                                         \
  OROCHI_INLINE OROCHI_TWO name(unsigned mask, OROCHI_TWO a, Lane lane, int width = 32) {               \
    return OROCHI_BITS(OROCHI_TWO, name(mask, OROCHI_BITS(unsigned, a), lane, width));                  \
  }                                                                                                     \
  OROCHI_INLINE OROCHI_ONE name(unsigned mask, OROCHI_ONE a, Lane lane, int width = 32) {               \
    return name(mask, OROCHI_TWO(a, a), lane, width).x;                                                 \
  }
OROCHI_EACH(__shfl_sync, int) OROCHI_EACH(__shfl_xor_sync, int)
OROCHI_EACH(__shfl_up_sync, unsigned) OROCHI_EACH(__shfl_down_sync, unsigned)
#undef OROCHI_EACH
#endif

#undef OROCHI_BITS
#undef OROCHI_ONE
#undef OROCHI_TWO
#undef OROCHI_RAW
#undef OROCHI_FORMAT
#undef OROCHI_NAME
#undef OROCHI_BROADCAST
#undef OROCHI_MAKE_TWO
