// One 16-bit float type, OROCHI_ONE, and its pair, OROCHI_TWO. half.h reads this once for each format.
//
// A vendor's type comes with what is under OROCHI_OWN_TYPE. NVIDIA's has all the functions too; AMD's get
// those that they lack, and ours in place of those that answer otherwise.
// clang-format off

#define OROCHI_CAST(T, a) orochi::detail::bit_cast<T>(a)
#define OROCHI_BITS(a) orochi::detail::bits_of(a)

#ifdef OROCHI_OWN_TYPE
struct alignas(2) OROCHI_RAW { unsigned short x; };
struct alignas(4) OROCHI_RAW_TWO { unsigned short x, y; };

struct alignas(2) OROCHI_ONE {
  unsigned short __x;

  OROCHI_ONE() = default;
  OROCHI_INLINE constexpr OROCHI_ONE(OROCHI_RAW raw) : __x(raw.x) {}
  OROCHI_INLINE OROCHI_ONE(float value) : __x(OROCHI_FORMAT::narrow(value)) {}
  OROCHI_INLINE OROCHI_ONE(double value) : OROCHI_ONE(orochi::detail::to_float(orochi::detail::Round::odd, value)) {}
  template <class Integer, class Promoted = decltype(Integer() % 1)>
  OROCHI_INLINE OROCHI_ONE(Integer value)
      : __x(orochi::detail::narrow_integer<OROCHI_FORMAT, Promoted>(orochi::detail::Round::rn, value)) {}
  OROCHI_INLINE operator float() const { return OROCHI_FORMAT::widen(__x); }
  OROCHI_INLINE operator OROCHI_RAW() const { return {__x}; }
  // A volatile one is read and written by way of its bits.
  OROCHI_INLINE operator OROCHI_RAW() const volatile { return {__x}; }
  template <class = void> OROCHI_INLINE OROCHI_ONE& operator=(const OROCHI_RAW& raw) { return __x = raw.x, *this; }
  template <class = void> OROCHI_INLINE void operator=(const OROCHI_RAW& raw) volatile { __x = raw.x; }
};

struct alignas(4) OROCHI_TWO {
#if OROCHI_CUDA
  // The word has NVRTC keep the pair in one register.
  union { unsigned __word; struct { OROCHI_ONE x, y; }; };
#else
  OROCHI_ONE x, y;
#endif

  OROCHI_TWO() = default;
  OROCHI_INLINE constexpr OROCHI_TWO(OROCHI_ONE low, OROCHI_ONE high) : x(low), y(high) {}
  OROCHI_INLINE constexpr OROCHI_TWO(OROCHI_RAW_TWO raw) : x(OROCHI_RAW{raw.x}), y(OROCHI_RAW{raw.y}) {}
  OROCHI_INLINE operator OROCHI_RAW_TWO() const { return {x.__x, y.__x}; }
};

OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__ushort_as_, )(unsigned short bits) { return OROCHI_RAW{bits}; }
OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__short_as_, )(short bits) { return OROCHI_NAME(__ushort_as_, )(bits); }
OROCHI_INLINE unsigned short OROCHI_NAME(__, _as_ushort)(OROCHI_ONE a) { return a.__x; }
OROCHI_INLINE short OROCHI_NAME(__, _as_short)(OROCHI_ONE a) { return static_cast<short>(a.__x); }
OROCHI_INLINE float OROCHI_NAME(__, 2float)(OROCHI_ONE a) { return a; }
OROCHI_INLINE OROCHI_ONE OROCHI_NAME(__float2, )(float a) { return a; }
OROCHI_INLINE float2 OROCHI_NAME(__, 22float2)(OROCHI_TWO a) { return make_float2(a.x, a.y); }
OROCHI_INLINE OROCHI_TWO OROCHI_NAME(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }

#define OROCHI_ARITHMETIC(T, width, name, symbol)                                                       \
  OROCHI_FALLBACK T __h##name##width(T a, T b) { return OROCHI_CAST(T, OROCHI_FORMAT::name##width(OROCHI_BITS(a), OROCHI_BITS(b))); } \
  OROCHI_FALLBACK T operator symbol(T a, T b) { return __h##name##width(a, b); }                        \
  OROCHI_FALLBACK T& operator symbol##=(T& a, T b) { return a = __h##name##width(a, b); }
// `repeat` spreads the bits of one number over the type.
#define OROCHI_EACH(T, width, repeat)                                                                   \
  OROCHI_ARITHMETIC(T, width, add, +) OROCHI_ARITHMETIC(T, width, sub, -) OROCHI_ARITHMETIC(T, width, mul, *) \
  OROCHI_FALLBACK T __hfma##width(T a, T b, T c) {                                                      \
    return OROCHI_CAST(T, OROCHI_FORMAT::fma##width(OROCHI_BITS(a), OROCHI_BITS(b), OROCHI_BITS(c)));   \
  }                                                                                                     \
  OROCHI_FALLBACK T __hneg##width(T a) { return OROCHI_CAST(T, orochi::detail::Word<T>(OROCHI_BITS(a) ^ 0x8000u * repeat)); } \
  OROCHI_FALLBACK T __habs##width(T a) { return OROCHI_CAST(T, orochi::detail::Word<T>(OROCHI_BITS(a) & 0x7fffu * repeat)); } \
  OROCHI_FALLBACK T operator+(T a) { return a; }                                                        \
  OROCHI_FALLBACK T operator-(T a) { return __hneg##width(a); }                                         \
  OROCHI_FALLBACK T operator/(T a, T b) { return __h##width##div(a, b); }                               \
  OROCHI_FALLBACK T& operator/=(T& a, T b) { return a = __h##width##div(a, b); }                        \
  OROCHI_FALLBACK T& operator++(T& a) { return a += OROCHI_CAST(T, orochi::detail::Word<T>(OROCHI_FORMAT::one * repeat)); } \
  OROCHI_FALLBACK T& operator--(T& a) { return a -= OROCHI_CAST(T, orochi::detail::Word<T>(OROCHI_FORMAT::one * repeat)); } \
  OROCHI_FALLBACK T operator++(T& a, int) { const T old = a; ++a; return old; }                         \
  OROCHI_FALLBACK T operator--(T& a, int) { const T old = a; --a; return old; }
OROCHI_FALLBACK OROCHI_ONE __hdiv(OROCHI_ONE a, OROCHI_ONE b) { return float(a) / float(b); }
OROCHI_FALLBACK OROCHI_TWO __h2div(OROCHI_TWO a, OROCHI_TWO b) { return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)}; }
OROCHI_EACH(OROCHI_ONE, , 1u)
OROCHI_EACH(OROCHI_TWO, 2, 0x10001u)
#undef OROCHI_EACH
#undef OROCHI_ARITHMETIC

// The other back ends' shuffles and cache hints are templates, which take these types as they are.
#if OROCHI_CUDA
#define OROCHI_EACH(name, Lane)                                                                         \
  OROCHI_FALLBACK OROCHI_TWO name(unsigned mask, OROCHI_TWO a, Lane lane, int width = 32) {             \
    return OROCHI_CAST(OROCHI_TWO, name(mask, OROCHI_BITS(a), lane, width));                            \
  }                                                                                                     \
  OROCHI_FALLBACK OROCHI_ONE name(unsigned mask, OROCHI_ONE a, Lane lane, int width = 32) {             \
    return name(mask, OROCHI_TWO(a, a), lane, width).x;                                                 \
  }
OROCHI_EACH(__shfl_sync, int) OROCHI_EACH(__shfl_xor_sync, int)
OROCHI_EACH(__shfl_up_sync, unsigned) OROCHI_EACH(__shfl_down_sync, unsigned)
#undef OROCHI_EACH

#define OROCHI_LOAD(name, T) \
  OROCHI_FALLBACK T name(const T* a) { return OROCHI_CAST(T, name(reinterpret_cast<const orochi::detail::Word<T>*>(a))); }
#define OROCHI_STORE(name, T) \
  OROCHI_FALLBACK void name(T* a, T b) { name(reinterpret_cast<orochi::detail::Word<T>*>(a), OROCHI_BITS(b)); }
#define OROCHI_EACH(T)                                                                                  \
  OROCHI_LOAD(__ldg, T) OROCHI_LOAD(__ldca, T) OROCHI_LOAD(__ldcg, T) OROCHI_LOAD(__ldcs, T) OROCHI_LOAD(__ldlu, T) \
  OROCHI_LOAD(__ldcv, T) OROCHI_STORE(__stwb, T) OROCHI_STORE(__stcg, T) OROCHI_STORE(__stcs, T) OROCHI_STORE(__stwt, T)
OROCHI_EACH(OROCHI_ONE) OROCHI_EACH(OROCHI_TWO)
#undef OROCHI_EACH
#undef OROCHI_STORE
#undef OROCHI_LOAD
#endif

#define OROCHI_MENDED OROCHI_FALLBACK
#include <orochi/half_functions.h>
#elif OROCHI_HIP
#define OROCHI_MENDED OROCHI_PREFERRED
#include <orochi/half_functions.h>
#endif

#undef OROCHI_MENDED
#undef OROCHI_CAST
#undef OROCHI_BITS
#undef OROCHI_OWN_TYPE
#undef OROCHI_ONE
#undef OROCHI_TWO
#undef OROCHI_RAW
#undef OROCHI_RAW_TWO
#undef OROCHI_FORMAT
#undef OROCHI_NAME
#undef OROCHI_BROADCAST
