"""What NVRTC accepts, the other compilers accept, and the source's own names win over the prelude's."""

import numpy as np
import pytest

import orochi_py as oro
from support.layers import RUNS_KERNELS

# What comes before the kernel, and an expression that is 7.
SOURCES = {
    "types": (
        "typedef unsigned long uint64_t; typedef char int8_t; typedef int uint; struct half2 { int a; };",
        "half2{7}.a + (uint(-1) > 0) + uint64_t(int8_t(0))",
    ),
    "constants": (
        "constexpr double M_PI = 3; enum { CHAR_MIN = 2 }; __device__ int half(int x) { return x / 2; }",
        "M_PI + CHAR_MIN + half(4)",
    ),
    "operators": (
        """__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y - b.y, 0}; }
        template <class S> __device__ double4 operator*(const double4& a, S s) { return {a.x * s, 0, 0, 1}; }
        __device__ float2 min(float2 a, float2 b) { return a.x < b.x ? a : b; }
        __device__ unsigned depth(uint3 place, dim3 shape) { return place.z + shape.z; }""",
        "(make_float3(0, 5, 0) + float3{0, 1, 0}).y + (double4{} * 2).w + min(float2{1}, float2{2}).x"
        " + depth(threadIdx, blockDim)",
    ),
    "functions": (
        """__device__ float atomicMax(float* p, float x) { return *p + x + atomicMax((int*)p, 0); }
        __device__ float zero; __device__ float rcp(float x) { return x; }""",
        "atomicMax(&zero, 6.0f) + rcp(1)",
    ),
    "no annotations": (
        "struct S { S(int n) : n(n) {} int twice() { return 2 * n; } int n; };"
        "int more(int x) { return x + 1; }",
        "more(S(3).twice())",
    ),
    "new": (
        """struct S { __device__ S(int n) : n(n) {} int n; };
        __device__ int build(void* room) {
          S* s = new S(3); new (room) S(s->n + 4); delete s; return *(int*)room;
        }""",
        "build(out)",
    ),
    "built into std": (
        "__device__ int sum() { int total = 0; for (int x : {3, 4}) total += std::move(x); return total; }",
        "sum()",
    ),
    "wide vectors": ("struct S { int a; double4 b; };", "sizeof(S) - 41"),
    "unused PTX": (
        """__device__ inline int lane() { int x; asm volatile("mov.u32 %0, %%laneid;" : "=r"(x)); return x; }
        template <class T> __device__ void fetch(T* p) { __asm__("prefetch.L2 [%0];" :: "l"(p)); }""",
        "7",
    ),
}


@pytest.mark.parametrize("name", SOURCES)
def test_it_compiles_and_means_what_it_says(name):
    before, seven = SOURCES[name]
    text = f"""{before}
        __global__ void k(int* out, const __grid_constant__ int one) {{ *out = one * ({seven}); }}"""
    out = oro.zeros(1, np.int32)
    oro.Program(text).kernel("k")[1, 1](out, 1)
    assert not RUNS_KERNELS or out.item() == 7


@pytest.mark.parametrize("qualifiers", ["static __device__", "static __constant__"])
def test_the_host_reaches_a_static_variable(qualifiers):
    program = oro.Program(f"{qualifiers} int t[2] = {{1, 2}}; __global__ void k(int* p) {{ *p = t[1]; }}")
    out = oro.zeros(1, np.int32)
    program.symbol("t", np.int32).fill(9)
    program.kernel("k")[1, 1](out)
    assert not RUNS_KERNELS or out.item() == 9


def test_a_block_beyond_the_launch_bounds_is_refused():
    text = """
        template <int N> __global__ void __launch_bounds__(2 * N, 2) bounded(int* p) { *p = N; }
        extern "C" __launch_bounds__(64) __global__ void plain(int* p) { *p = 1; }"""
    program, out = oro.Program(text), oro.zeros(1, np.int32)
    for kernel in (program.kernel("bounded<32>"), program.kernel("plain")):
        kernel[1, 64](out)
        with pytest.raises(ValueError, match="64"):
            kernel[1, (8, 9)](out)


@pytest.mark.layers("cpu", "hip-standin")
def test_ptx_that_can_run_gets_one_error_with_its_line_and_the_guard():
    text = '__global__ void k(int* p) {\n\n  asm("mov.u32 %0, %%laneid;"\n : "=r"(*p));\n}'
    with pytest.raises(oro.CompileError, match=r"mine\.cu:3: error: inline PTX.*#if OROCHI_CUDA") as caught:
        oro.Program(text, name="mine.cu").kernel("k")
    assert str(caught.value).count("error") == 1


@pytest.mark.layers("cpu", "hip-standin")
def test_warp_operations_from_before_masks():
    text = "__global__ void k(int* p) { int i = threadIdx.x; p[i] = __shfl_xor(i, 1) + 10 * __ballot(1); }"
    out = oro.zeros(2, np.int32)
    oro.Program(text, warp_size=32).kernel("k")[1, 2](out)
    assert out.numpy().tolist() == [31, 30]
