// What NVRTC has built in, and both other compilers lack.
#pragma once

#include <orochi/basics.h>

// Templates, so that <new> may declare its own.
// clang-format off
template <class T> OROCHI_INLINE void* operator new(size_t, T* place) noexcept { return place; }
template <class T> OROCHI_INLINE void* operator new[](size_t, T* place) noexcept { return place; }
// clang-format on

// Stands where the source has inline PTX. Nothing defines the function, so only PTX that can run is an error.
#define OROCHI_INLINE_PTX(name)                   \
  do {                                            \
    extern __device__ void name() __asm__(#name); \
    name();                                       \
  } while (0)

// What feeds inline PTX must compile too, if that is never used.
OROCHI_FALLBACK size_t __cvta_generic_to_shared(const void* address) {
  return reinterpret_cast<size_t>(address);
}
OROCHI_FALLBACK size_t __cvta_generic_to_global(const void* address) {
  return reinterpret_cast<size_t>(address);
}

#ifdef OROCHI_AS_NVRTC
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))
#define __maxnreg__(count)
#include <orochi/rare.h>
#endif
