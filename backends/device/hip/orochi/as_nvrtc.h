// For a source that did not compile beside hiprtc's own vectors and halves, which differ from CUDA's. Those
// are hidden then, and these are what NVRTC has in their place.
#pragma once

#include <orochi/vectors.h>

namespace orochi {
namespace detail {

template <class HipsIndex>
struct Index : HipsIndex {
  OROCHI_INLINE operator uint3() const { return {this->x, this->y, this->z}; }
  OROCHI_INLINE operator dim3() const { return {this->x, this->y, this->z}; }
};

template <class Vector>
using AsHips = HIP_vector_type<decltype(Vector::x), sizeof(Vector) / sizeof(Vector::x)>;

}  // namespace detail
}  // namespace orochi

// clang-format off
#define OROCHI_EACH(name) static constexpr orochi::detail::Index<decltype(orochi_hidden_##name)> name{};
OROCHI_EACH(threadIdx) OROCHI_EACH(blockIdx) OROCHI_EACH(blockDim) OROCHI_EACH(gridDim)
#undef OROCHI_EACH

#define OROCHI_EACH(name)                                                                                 \
  template <class T, class... Place, class = typename orochi::detail::EnableIf<__is_aggregate(T), T>::type> \
  OROCHI_INLINE T name(hipTextureObject_t texture, Place... place) {                                      \
    return orochi::detail::bit_cast<T>(name<orochi::detail::AsHips<T>>(texture, place...)); \
  }
OROCHI_EACH(tex1Dfetch) OROCHI_EACH(tex1D) OROCHI_EACH(tex2D) OROCHI_EACH(tex3D)
#undef OROCHI_EACH

#ifdef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_
OROCHI_INLINE float2 __bfloat1622float2(__hip_bfloat162 a) { return {__low2float(a), __high2float(a)}; }
OROCHI_INLINE __hip_bfloat162 __float22bfloat162_rn(float2 a) { return {__float2bfloat16(a.x), __float2bfloat16(a.y)}; }
#endif

__device__ inline void* operator new(size_t size) { return malloc(size); }
__device__ inline void* operator new[](size_t size) { return malloc(size); }
__device__ inline void operator delete(void* memory) noexcept { free(memory); }
__device__ inline void operator delete[](void* memory) noexcept { free(memory); }
__device__ inline void operator delete(void* memory, size_t) noexcept { free(memory); }
__device__ inline void operator delete[](void* memory, size_t) noexcept { free(memory); }
// clang-format on

#undef __launch_bounds__
#define __launch_bounds__(...) OROCHI_BOUND(__VA_ARGS__, )
#define OROCHI_BOUND(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
