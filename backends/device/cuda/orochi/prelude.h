// What comes before every source that NVRTC compiles.
#pragma once

#define OROCHI_CUDA 1
#define OROCHI_HIP 0
#define OROCHI_CPU 0
#define OROCHI_WARP_SIZE 32
#define OROCHI_FULL_MASK 0xffffffffu

#include <orochi/basics.h>

#ifdef OROCHI_WITH_TOOLKIT
#pragma nv_diag_suppress 47  // libcu++ defines the macros of <climits> again.
#endif

// nvcc takes both spellings.
#define __asm__ asm
#define __volatile__ volatile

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

}  // namespace orochi

#if defined(OROCHI_WANTS_HALF) || defined(OROCHI_WANTS_BFLOAT16)
#include <orochi/native_half.h>
#endif
