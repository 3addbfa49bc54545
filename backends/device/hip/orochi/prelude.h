// What comes before every source that hiprtc compiles. OROCHI_WARP_SIZE is given as an option.
#pragma once

#define OROCHI_CUDA 0
#define OROCHI_HIP 1
#define OROCHI_CPU 0
#if OROCHI_WARP_SIZE == 64
#define OROCHI_FULL_MASK 0xffffffffffffffffull
#else
#define OROCHI_FULL_MASK 0xffffffffu
#endif

#define OROCHI_HAS_HALF
#ifdef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_  // Built into later releases of hiprtc.
#define OROCHI_HAS_BFLOAT16
#define __nv_bfloat16 __hip_bfloat16
#define __nv_bfloat162 __hip_bfloat162
#endif

#include <orochi/half.h>
#include <orochi/libc.h>
#include <orochi/warp.h>

#ifndef NULL
#define NULL __null
#endif
#ifndef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) \
  ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
#define __trap() __builtin_trap()

typedef hipTextureObject_t cudaTextureObject_t;

// Templates, so that they give way in a release that has these itself.
template <class = void>
OROCHI_INLINE __half atomicAdd(__half* address, __half value) {
  return orochi::detail::atomic_add_in_word<unsigned short>(address, value);
}
template <class = void>
OROCHI_INLINE __half2 atomicAdd(__half2* address, __half2 value) {
  return orochi::detail::atomic_add_in_word<unsigned>(address, value);
}
template <class = void>
OROCHI_INLINE __half __double2half(double value) {
  return __float2half(orochi::detail::round_to_odd(value));
}
// Each step is 64 cycles. As in CUDA, the time is approximate.
template <class = void>
OROCHI_INLINE void __nanosleep(unsigned nanoseconds) {
  for (unsigned steps = nanoseconds / 64 + 1; steps != 0; --steps) __builtin_amdgcn_s_sleep(1);
}

namespace orochi {

OROCHI_INLINE void grid_sync() {
  if (!__ockl_grid_is_valid()) __builtin_trap();  // The launch is not cooperative.
  __ockl_grid_sync();
}

}  // namespace orochi
