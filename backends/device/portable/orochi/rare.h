// What NVRTC has built in and few sources use. Only one that did not compile without it pays for it.
#pragma once

// clang-format off
// One element at a time, as on NVIDIA.
OROCHI_FALLBACK float2 atomicAdd(float2* to, float2 a) { return {atomicAdd(&to->x, a.x), atomicAdd(&to->y, a.y)}; }
OROCHI_FALLBACK float4 atomicAdd(float4* to, float4 a) {
  return {atomicAdd(&to->x, a.x), atomicAdd(&to->y, a.y), atomicAdd(&to->z, a.z), atomicAdd(&to->w, a.w)};
}

// The instructions for dynamic programming.
#define OROCHI_EACH(name, T, suffix)                                                                       \
  OROCHI_FALLBACK T __vi##name##3##suffix(T a, T b, T c) { return name(name(a, b), c); }                    \
  OROCHI_FALLBACK T __viadd##name##suffix(T a, T b, T c) { return name(T(unsigned(a) + unsigned(b)), c); }  \
  OROCHI_FALLBACK T __vib##name##suffix(T a, T b, bool* is_first) { return *is_first = name(a, b) == a, name(a, b); }
#define OROCHI_BOTH(name)                                                                                  \
  OROCHI_EACH(name, int, _s32) OROCHI_EACH(name, unsigned, _u32)                                           \
  OROCHI_FALLBACK int __vi##name##_s32_relu(int a, int b) { return max(name(a, b), 0); }                   \
  OROCHI_FALLBACK int __vi##name##3_s32_relu(int a, int b, int c) { return max(name(name(a, b), c), 0); }  \
  OROCHI_FALLBACK int __viadd##name##_s32_relu(int a, int b, int c) { return max(name(int(unsigned(a) + unsigned(b)), c), 0); }
OROCHI_BOTH(max) OROCHI_BOTH(min)
#undef OROCHI_BOTH
#undef OROCHI_EACH

// Headers declare their host functions beside their kernels.
typedef int cudaError_t;
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
typedef struct CUgraphExec_st* cudaGraphExec_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef struct cudaArray* cudaArray_t;

OROCHI_FALLBACK void __prof_trigger(int) {}
OROCHI_FALLBACK void __brkpt() { __builtin_trap(); }

#if OROCHI_HIP
OROCHI_FALLBACK unsigned __isShared(const void* address) { return __builtin_amdgcn_is_shared(address); }
OROCHI_FALLBACK unsigned __isLocal(const void* address) { return __builtin_amdgcn_is_private(address); }
OROCHI_FALLBACK unsigned __isGlobal(const void* address) { return !__isShared(address) && !__isLocal(address); }
#else
/// The place of the `offset`th set bit from `base` on, or back from it if that is negative.
OROCHI_FALLBACK unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  for (const int step = offset > 0 ? 1 : -1; base < 32; base += step) {
    if (mask >> base & 1 && (offset -= step) == 0) return base;
  }
  return ~0u;
}

namespace orochi {
namespace cpu {

extern "C" Wide jnl(int, Wide) noexcept, ynl(int, Wide) noexcept;

/// The series has no negative term, so it is exact for as long as the result is finite.
inline Wide modified_bessel(int order, Wide x) {
  Wide term = order == 0 ? 1 : x / 2, sum = term;
  for (int k = 1; k < 1000; ++k) sum += term *= x * x / (4 * k * (k + order));
  return sum;
}
inline Wide scaled_erfc(Wide x) {
  if (!(x > 100)) return __builtin_expl(x * x) * __builtin_erfcl(x);
  const Wide r = 1 / (2 * x * x);
  return M_2_SQRTPI / (2 * x) * (1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r))));
}

}  // namespace cpu
}  // namespace orochi

#define OROCHI_EACH(F, f)                                                                                  \
  OROCHI_FALLBACK F jn##f(int n, F x) { return n < 0 ? NAN : orochi::cpu::jnl(n, x); }                     \
  OROCHI_FALLBACK F yn##f(int n, F x) { return n < 0 ? NAN : orochi::cpu::ynl(n, x); }                     \
  OROCHI_FALLBACK F cyl_bessel_i0##f(F x) { return orochi::cpu::modified_bessel(0, x); }                   \
  OROCHI_FALLBACK F cyl_bessel_i1##f(F x) { return orochi::cpu::modified_bessel(1, x); }                   \
  OROCHI_FALLBACK F erfcx##f(F x) { return orochi::cpu::scaled_erfc(x); }                                  \
  OROCHI_FALLBACK F norm##f(int count, const F* x) {                                                       \
    orochi::cpu::Wide length = 0;                                                                          \
    while (count > 0) length = __builtin_hypotl(length, x[--count]);                                       \
    return length;                                                                                         \
  }                                                                                                        \
  OROCHI_FALLBACK F rnorm##f(int count, const F* x) { return 1 / norm##f(count, x); }
OROCHI_EACH(float, f) OROCHI_EACH(double, )
#undef OROCHI_EACH

template <class T> inline void tex1D(T* out, cudaTextureObject_t texture, float x) { *out = tex1D<T>(texture, x); }
template <class T> inline void tex2D(T* out, cudaTextureObject_t texture, float x, float y) { *out = tex2D<T>(texture, x, y); }
template <class T> inline void tex3D(T* out, cudaTextureObject_t texture, float x, float y, float z) { *out = tex3D<T>(texture, x, y, z); }
#endif
// clang-format on
