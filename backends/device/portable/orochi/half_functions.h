// The functions of one 16-bit float type, over its conversions to and from float and its plain arithmetic.
// half_type.h reads this. OROCHI_MENDED marks those that hiprtc has with other answers than CUDA's.
// clang-format off

#define OROCHI_WIDE OROCHI_NAME(__, 2float)
#define OROCHI_NARROW OROCHI_NAME(__float2, )

// Conversions.
OROCHI_FALLBACK OROCHI_ONE OROCHI_NAME(__double2, )(double a) { return OROCHI_NARROW(orochi::detail::to_float(orochi::detail::Round::odd, a)); }
#define OROCHI_EACH(suffix, mode, unused) \
  OROCHI_FALLBACK OROCHI_ONE OROCHI_NAME(__float2, suffix)(float a) { return OROCHI_CAST(OROCHI_ONE, orochi::detail::narrow<OROCHI_FORMAT>(mode, a)); }
OROCHI_MODES(OROCHI_EACH, )
#undef OROCHI_EACH

#define OROCHI_EACH(suffix, mode, name, Integer, Wide)                                                        \
  OROCHI_MENDED OROCHI_ONE OROCHI_NAME(__##name##2, suffix)(Integer a) {                                      \
    return OROCHI_CAST(OROCHI_ONE, orochi::detail::narrow_integer<OROCHI_FORMAT>(mode, a));                   \
  }                                                                                                           \
  OROCHI_MENDED Integer OROCHI_NAME(__, 2##name##suffix)(OROCHI_ONE a) { return Wide(name, suffix, mode, Integer, OROCHI_WIDE(a)); }
#define OROCHI_AS_FLOAT(name, suffix, mode, Integer, a) __float2##name##suffix(a)
#define OROCHI_SATURATED(name, suffix, mode, Integer, a) orochi::detail::to_integer<Integer>(mode, a)
// These two are hidden by macros where the source has its own.
#if !OROCHI_CUDA  // NVRTC warns of these pragmas, and nothing after this needs the macros there.
#pragma push_macro("uint")
#pragma push_macro("ushort")
#endif
#undef uint
#undef ushort
OROCHI_MODES(OROCHI_EACH, short, short, OROCHI_SATURATED) OROCHI_MODES(OROCHI_EACH, ushort, unsigned short, OROCHI_SATURATED)
OROCHI_MODES(OROCHI_EACH, int, int, OROCHI_AS_FLOAT) OROCHI_MODES(OROCHI_EACH, uint, unsigned, OROCHI_AS_FLOAT)
#if !OROCHI_CUDA
#pragma pop_macro("uint")
#pragma pop_macro("ushort")
#endif
OROCHI_MODES(OROCHI_EACH, ll, long long, OROCHI_AS_FLOAT) OROCHI_MODES(OROCHI_EACH, ull, unsigned long long, OROCHI_AS_FLOAT)
#undef OROCHI_SATURATED
#undef OROCHI_AS_FLOAT
#undef OROCHI_EACH
OROCHI_FALLBACK signed char OROCHI_NAME(__, 2char_rz)(OROCHI_ONE a) { return orochi::detail::to_integer<signed char>(orochi::detail::Round::rz, OROCHI_WIDE(a)); }
OROCHI_FALLBACK unsigned char OROCHI_NAME(__, 2uchar_rz)(OROCHI_ONE a) { return orochi::detail::to_integer<unsigned char>(orochi::detail::Round::rz, OROCHI_WIDE(a)); }

// Making pairs, and taking them apart.
OROCHI_FALLBACK OROCHI_TWO OROCHI_NAME(make_, 2)(OROCHI_ONE a, OROCHI_ONE b) { return {a, b}; }
OROCHI_FALLBACK OROCHI_TWO OROCHI_BROADCAST(OROCHI_ONE a) { return {a, a}; }
OROCHI_FALLBACK OROCHI_TWO OROCHI_NAME(__halves2, 2)(OROCHI_ONE a, OROCHI_ONE b) { return {a, b}; }
OROCHI_FALLBACK OROCHI_TWO OROCHI_NAME(__float2, 2_rn)(float a) { return OROCHI_BROADCAST(OROCHI_NARROW(a)); }
OROCHI_FALLBACK OROCHI_TWO OROCHI_NAME(__floats2, 2_rn)(float a, float b) { return {OROCHI_NARROW(a), OROCHI_NARROW(b)}; }
OROCHI_FALLBACK OROCHI_ONE OROCHI_NAME(__low2, )(OROCHI_TWO a) { return a.x; }
OROCHI_FALLBACK OROCHI_ONE OROCHI_NAME(__high2, )(OROCHI_TWO a) { return a.y; }
OROCHI_FALLBACK OROCHI_TWO OROCHI_NAME(__low2, 2)(OROCHI_TWO a) { return {a.x, a.x}; }
OROCHI_FALLBACK OROCHI_TWO OROCHI_NAME(__high2, 2)(OROCHI_TWO a) { return {a.y, a.y}; }
OROCHI_FALLBACK OROCHI_TWO OROCHI_NAME(__lows2, 2)(OROCHI_TWO a, OROCHI_TWO b) { return {a.x, b.x}; }
OROCHI_FALLBACK OROCHI_TWO OROCHI_NAME(__highs2, 2)(OROCHI_TWO a, OROCHI_TWO b) { return {a.y, b.y}; }
OROCHI_FALLBACK OROCHI_TWO __lowhigh2highlow(OROCHI_TWO a) { return {a.y, a.x}; }
OROCHI_FALLBACK float __low2float(OROCHI_TWO a) { return OROCHI_WIDE(a.x); }
OROCHI_FALLBACK float __high2float(OROCHI_TWO a) { return OROCHI_WIDE(a.y); }

// Comparisons. Those that end in u are true for a NaN.
#define OROCHI_EACH(name, test)                                                                               \
  OROCHI_MENDED bool __h##name(OROCHI_ONE a, OROCHI_ONE b) { const float x = OROCHI_WIDE(a), y = OROCHI_WIDE(b); return test; } \
  OROCHI_MENDED bool __hb##name##2(OROCHI_TWO a, OROCHI_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
  OROCHI_FALLBACK unsigned __h##name##2_mask(OROCHI_TWO a, OROCHI_TWO b) { return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; } \
  OROCHI_MENDED OROCHI_TWO __h##name##2(OROCHI_TWO a, OROCHI_TWO b) { return OROCHI_CAST(OROCHI_TWO, __h##name##2_mask(a, b) & OROCHI_FORMAT::one * 0x10001u); }
OROCHI_EACH(lt, x < y) OROCHI_EACH(le, x <= y) OROCHI_EACH(gt, x > y) OROCHI_EACH(ge, x >= y)
OROCHI_EACH(ltu, !(x >= y)) OROCHI_EACH(leu, !(x > y)) OROCHI_EACH(gtu, !(x <= y)) OROCHI_EACH(geu, !(x < y))
OROCHI_EACH(eq, x == y) OROCHI_EACH(neu, x != y) OROCHI_EACH(ne, x < y || x > y) OROCHI_EACH(equ, !(x < y || x > y))
#undef OROCHI_EACH

#if defined(OROCHI_OWN_TYPE) || !defined(__HIP_NO_HALF_OPERATORS__)
#define OROCHI_EACH(name, symbol)                                                                             \
  OROCHI_MENDED bool operator symbol(const OROCHI_ONE& a, const OROCHI_ONE& b) { return __h##name(a, b); }    \
  OROCHI_MENDED bool operator symbol(const OROCHI_TWO& a, const OROCHI_TWO& b) { return __hb##name##2(a, b); }
OROCHI_EACH(le, <=) OROCHI_EACH(ge, >=) OROCHI_EACH(neu, !=)
#ifdef OROCHI_OWN_TYPE
OROCHI_EACH(lt, <) OROCHI_EACH(gt, >) OROCHI_EACH(eq, ==)
#endif
#undef OROCHI_EACH
#endif

OROCHI_FALLBACK bool __hisnan(OROCHI_ONE a) { return (OROCHI_BITS(a) & 0x7fff) > OROCHI_FORMAT::infinity; }
OROCHI_MENDED OROCHI_TWO __hisnan2(OROCHI_TWO a) { return __hneu2(a, a); }
OROCHI_MENDED int __hisinf(OROCHI_ONE a) { return (OROCHI_BITS(a) & 0x7fff) != OROCHI_FORMAT::infinity ? 0 : OROCHI_BITS(a) >> 15 ? -1 : 1; }

#define OROCHI_EACH(name)                                                                                     \
  OROCHI_MENDED OROCHI_ONE __h##name(OROCHI_ONE a, OROCHI_ONE b) { return OROCHI_NARROW(f##name##f(OROCHI_WIDE(a), OROCHI_WIDE(b))); } \
  OROCHI_MENDED OROCHI_ONE __h##name##_nan(OROCHI_ONE a, OROCHI_ONE b) {                                      \
    return __hisnan(a) || __hisnan(b) ? OROCHI_CAST(OROCHI_ONE, short(0x7fff)) : __h##name(a, b);             \
  }                                                                                                           \
  OROCHI_FALLBACK OROCHI_TWO __h##name##2(OROCHI_TWO a, OROCHI_TWO b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
  OROCHI_FALLBACK OROCHI_TWO __h##name##2_nan(OROCHI_TWO a, OROCHI_TWO b) { return {__h##name##_nan(a.x, b.x), __h##name##_nan(a.y, b.y)}; }
OROCHI_EACH(max) OROCHI_EACH(min)
#undef OROCHI_EACH

// Arithmetic that is never fused, or whose result is clamped.
namespace orochi {
namespace detail {
OROCHI_FALLBACK OROCHI_ONE saturated(OROCHI_ONE a) { return OROCHI_NARROW(__saturatef(OROCHI_WIDE(a))); }
OROCHI_FALLBACK OROCHI_TWO saturated(OROCHI_TWO a) { return {saturated(a.x), saturated(a.y)}; }
}
}
#define OROCHI_ARITHMETIC(T, name)                                                                            \
  OROCHI_FALLBACK T name##_rn(T a, T b) { return orochi::detail::unfused(name(orochi::detail::unfused(a), orochi::detail::unfused(b))); } \
  OROCHI_MENDED T name##_sat(T a, T b) { return orochi::detail::saturated(name(a, b)); }
#define OROCHI_EACH(T, width)                                                                                 \
  OROCHI_ARITHMETIC(T, __hadd##width) OROCHI_ARITHMETIC(T, __hsub##width) OROCHI_ARITHMETIC(T, __hmul##width) \
  OROCHI_MENDED T __hfma##width##_sat(T a, T b, T c) { return orochi::detail::saturated(__hfma##width(a, b, c)); } \
  OROCHI_FALLBACK T __hfma##width##_relu(T a, T b, T c) { return __hmax##width##_nan(__hfma##width(a, b, c), OROCHI_CAST(T, orochi::detail::Word<T>(0))); } \
  OROCHI_FALLBACK T atomicAdd(T* address, T a) { return orochi::detail::atomic_add_in_word(address, a); }
OROCHI_EACH(OROCHI_ONE, ) OROCHI_EACH(OROCHI_TWO, 2)
#undef OROCHI_EACH
#undef OROCHI_ARITHMETIC

/// The complex `a * b + c`.
OROCHI_FALLBACK OROCHI_TWO __hcmadd(OROCHI_TWO a, OROCHI_TWO b, OROCHI_TWO c) {
  return __hfma2(OROCHI_TWO(__hneg(a.y), a.y), __lowhigh2highlow(b), __hfma2(OROCHI_TWO(a.x, a.x), b, c));
}

// Maths, through float.
#define OROCHI_EACH(name, function)                                                                           \
  OROCHI_FALLBACK OROCHI_ONE h##name(OROCHI_ONE a) { return OROCHI_NARROW(function(OROCHI_WIDE(a))); }        \
  OROCHI_FALLBACK OROCHI_TWO h2##name(OROCHI_TWO a) { return {h##name(a.x), h##name(a.y)}; }
OROCHI_EACH(sqrt, sqrtf) OROCHI_EACH(rsqrt, 1.0f / sqrtf) OROCHI_EACH(rcp, 1.0f / float)
OROCHI_EACH(exp, expf) OROCHI_EACH(exp2, exp2f) OROCHI_EACH(exp10, exp10f)
OROCHI_EACH(log, logf) OROCHI_EACH(log2, log2f) OROCHI_EACH(log10, log10f)
OROCHI_EACH(sin, sinf) OROCHI_EACH(cos, cosf) OROCHI_EACH(tanh, tanhf) OROCHI_EACH(tanh_approx, tanhf)
OROCHI_EACH(ceil, ceilf) OROCHI_EACH(floor, floorf) OROCHI_EACH(rint, rintf) OROCHI_EACH(trunc, truncf)
#undef OROCHI_EACH

#undef OROCHI_WIDE
#undef OROCHI_NARROW
