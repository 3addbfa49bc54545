// What comes before every source that NVRTC compiles.
#pragma once

#define OROCHI_CUDA 1
#define OROCHI_HIP 0
#define OROCHI_CPU 0
#define OROCHI_WARP_SIZE 32
#define OROCHI_FULL_MASK 0xffffffffu

#include <orochi/half_formats.h>

// As in C++, an integer argument counts as a double. NVRTC has only the float and double overloads.
#define OROCHI_EACH(name)                                   \
  template <class Integer, class = decltype(Integer() % 1)> \
  OROCHI_INLINE double name(Integer value) {                \
    return name(static_cast<double>(value));                \
  }
// clang-format off
OROCHI_EACH(sqrt) OROCHI_EACH(cbrt) OROCHI_EACH(exp) OROCHI_EACH(exp2) OROCHI_EACH(log) OROCHI_EACH(log2)
OROCHI_EACH(log10) OROCHI_EACH(sin) OROCHI_EACH(cos) OROCHI_EACH(tan) OROCHI_EACH(atan) OROCHI_EACH(acos)
OROCHI_EACH(asin) OROCHI_EACH(floor) OROCHI_EACH(ceil) OROCHI_EACH(round) OROCHI_EACH(fabs)
#undef OROCHI_EACH

typedef cudaTextureObject_t hipTextureObject_t;
// clang-format on

#include <orochi/libc.h>
#include <orochi/view.h>

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#endif

namespace orochi {

typedef unsigned lane_mask;

// For a cooperative launch the driver provides two words, the second for this barrier, and puts their address
// in two special registers. Each round adds 2^31 to the word in all, so its top bit flips with the last
// arrival.
OROCHI_INLINE void grid_sync() {
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  if ((high | low) == 0) __trap();  // The launch is not cooperative.
  unsigned* word = reinterpret_cast<unsigned*>(static_cast<unsigned long long>(high) << 32 | low) + 1;

  __syncthreads();
  if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) {
    const unsigned other_blocks = gridDim.x * gridDim.y * gridDim.z - 1;
    const bool is_first_block = (blockIdx.x | blockIdx.y | blockIdx.z) == 0;
    __threadfence();
    const unsigned before = atomicAdd(word, is_first_block ? 0x80000000u - other_blocks : 1u);
    while ((*static_cast<volatile unsigned*>(word) ^ before) >> 31 == 0) {
    }
    __threadfence();
  }
  __syncthreads();
}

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

// These name the toolkit's own headers, if the program's include folders have them.
#ifdef OROCHI_HAS_HALF
#include OROCHI_HAS_HALF
#endif
#ifdef OROCHI_HAS_BFLOAT16
#include OROCHI_HAS_BFLOAT16
#endif
#include <orochi/half.h>
