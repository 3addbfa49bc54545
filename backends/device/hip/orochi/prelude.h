// What comes before every source that hiprtc compiles.
#pragma once

#define OROCHI_CUDA 0
#define OROCHI_HIP 1
#define OROCHI_CPU 0

// Fast maths lets these ignore infinities too, which is nothing to warn the program's author of.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wnan-infinity-disabled"
#pragma clang diagnostic ignored "-Winline-new-delete"

#ifdef OROCHI_AS_NVRTC
#include <orochi/as_nvrtc.h>
#elif defined(OROCHI_WIDE_VECTORS)
#include <orochi/wide_vectors.h>
#endif

// clang-format off
#include <orochi/maths.h>
#include <orochi/libc.h>
#include <orochi/float_intrinsics.h>
#include <orochi/integer_intrinsics.h>
#include <orochi/memory.h>
#include <orochi/warp.h>
#include <orochi/half_formats.h>
#include <orochi/view.h>
// clang-format on

namespace orochi {
namespace detail {

struct native_half : portable_half {
  static OROCHI_INLINE float widen(unsigned short bits) { return bit_cast<_Float16>(bits); }
  static OROCHI_INLINE unsigned short narrow(float value) { return bits_of(static_cast<_Float16>(value)); }
};

}  // namespace detail
}  // namespace orochi

#ifndef OROCHI_AS_NVRTC
#define OROCHI_HAS_HALF
#endif
#define OROCHI_HALF_FORMAT orochi::detail::native_half
#ifdef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_  // Built into later releases of hiprtc.
#define OROCHI_HAS_BFLOAT16
#define __nv_bfloat16 __hip_bfloat16
#define __nv_bfloat162 __hip_bfloat162
#define __nv_bfloat16_raw __hip_bfloat16_raw
#define __nv_bfloat162_raw __hip_bfloat162_raw
#endif
#ifdef OROCHI_AS_NVRTC
// hiprtc's half is hidden, but its functions are not, and some differ from ours only in their result.
#pragma push_macro("OROCHI_FALLBACK")
#undef OROCHI_FALLBACK
#define OROCHI_FALLBACK OROCHI_PREFERRED
#include <orochi/half.h>
#pragma pop_macro("OROCHI_FALLBACK")
#else
#include <orochi/half.h>
#endif
#include <orochi/off_nvidia.h>
#pragma clang diagnostic pop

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
#ifndef __grid_constant__
#define __grid_constant__
#endif
#define __trap() __builtin_trap()

typedef hipTextureObject_t cudaTextureObject_t;

// gfx11's cycle counter has 20 bits. Its 100 MHz timer has 64, and 25 times that is near the core's rate.
#ifdef __GFX11__
OROCHI_PREFERRED long long clock64() { return wall_clock64() * 25; }
OROCHI_PREFERRED long long clock() { return clock64(); }
#endif

// Each step is 64 cycles. As in CUDA, the time is approximate.
OROCHI_FALLBACK void __nanosleep(unsigned nanoseconds) {
  for (unsigned steps = nanoseconds / 64 + 1; steps != 0; --steps) __builtin_amdgcn_s_sleep(1);
}

namespace orochi {

OROCHI_INLINE void grid_sync() {
  if (!__ockl_grid_is_valid()) __builtin_trap();  // The launch is not cooperative.
  __ockl_grid_sync();
}

}  // namespace orochi

#if defined(OROCHI_AS_NVRTC) && __cplusplus >= 201703L
#include <utility>  // NVRTC has std::initializer_list, std::move and std::forward built in.
#endif
