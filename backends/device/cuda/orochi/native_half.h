// The 16-bit float types on NVIDIA: the toolkit's, or ours over the same instructions.
#pragma once

#include <orochi/half_formats.h>

namespace orochi {
namespace detail {

// The instructions for a 16-bit float type, which PTX spells `type`. Sums and products are made of fma, which
// every GPU that has the type has. `repeat` spreads one number over a pair, and a * b + -0 keeps a zero's
// sign.
// clang-format off
#define OROCHI_ARITHMETIC(type, Bits, held, width, repeat)                                                \
  static OROCHI_INLINE Bits fma##width(Bits a, Bits b, Bits c) {                                          \
    Bits bits;                                                                                            \
    asm("fma.rn." type " %0, %1, %2, %3;" : "=" held(bits) : held(a), held(b), held(c));                  \
    return bits;                                                                                          \
  }                                                                                                       \
  static OROCHI_INLINE Bits add##width(Bits a, Bits b) { return fma##width(a, one * repeat, b); }         \
  static OROCHI_INLINE Bits sub##width(Bits a, Bits b) { return fma##width(b, (one | 0x8000u) * repeat, a); } \
  static OROCHI_INLINE Bits mul##width(Bits a, Bits b) { return fma##width(a, b, 0x8000u * repeat); }
#define OROCHI_INSTRUCTIONS(type)                                                                         \
  static OROCHI_INLINE unsigned short narrow(float value) {                                               \
    unsigned short bits;                                                                                  \
    asm("cvt.rn." type ".f32 %0, %1;" : "=h"(bits) : "f"(value));                                         \
    return bits;                                                                                          \
  }                                                                                                       \
  OROCHI_ARITHMETIC(type, unsigned short, "h", , 1u) OROCHI_ARITHMETIC(type "x2", unsigned, "r", 2, 0x10001u)
// clang-format on

#if __CUDA_ARCH__ >= 530
#define OROCHI_HALF_FORMAT orochi::detail::native_half
struct native_half : portable_half {
  OROCHI_INSTRUCTIONS("f16")
  static OROCHI_INLINE float widen(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
};
#endif

#if __CUDA_ARCH__ >= 800
#define OROCHI_BFLOAT16_FORMAT orochi::detail::native_bfloat16
struct native_bfloat16 : portable_bfloat16 {
  OROCHI_INSTRUCTIONS("bf16")
};
#endif
#undef OROCHI_INSTRUCTIONS
#undef OROCHI_ARITHMETIC

}  // namespace detail
}  // namespace orochi

// These name the toolkit's own headers, where the source includes them.
#if defined(OROCHI_HAS_HALF) && defined(OROCHI_WANTS_HALF)
#include OROCHI_HAS_HALF
#endif
#if defined(OROCHI_HAS_BFLOAT16) && defined(OROCHI_WANTS_BFLOAT16)
#include OROCHI_HAS_BFLOAT16
#endif
#include <orochi/half.h>

// With these in place of fma, ptxas may fuse a product and a sum, as it does for the toolkit's type.
#if defined(OROCHI_WANTS_HALF) && !defined(OROCHI_HAS_HALF) && __CUDA_ARCH__ >= 530
// clang-format off
#define OROCHI_ONE(T, held, name, instruction)                                                            \
  template <> OROCHI_INLINE T name<void>(T a, T b) {                                                      \
    orochi::detail::Word<T> bits;                                                                         \
    asm(instruction " %0, %1, %2;" : "=" held(bits) : held(orochi::detail::bits_of(a)), held(orochi::detail::bits_of(b))); \
    return orochi::detail::bit_cast<T>(bits);                                                             \
  }
#define OROCHI_EACH(name, suffix, modifier)                                                               \
  OROCHI_ONE(__half, "h", __h##name##suffix, #name modifier ".f16") OROCHI_ONE(__half2, "r", __h##name##2##suffix, #name modifier ".f16x2")
OROCHI_EACH(add, , "") OROCHI_EACH(sub, , "") OROCHI_EACH(mul, , "")
OROCHI_EACH(add, _rn, ".rn") OROCHI_EACH(sub, _rn, ".rn") OROCHI_EACH(mul, _rn, ".rn")
#if __CUDA_ARCH__ >= 800
OROCHI_EACH(max, , "") OROCHI_EACH(min, , "") OROCHI_EACH(max, _nan, ".NaN") OROCHI_EACH(min, _nan, ".NaN")
#endif
#undef OROCHI_EACH
#undef OROCHI_ONE
// clang-format on
#endif
