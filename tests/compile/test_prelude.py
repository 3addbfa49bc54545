"""One source compiles for every target, with no toolkit."""

import importlib.util
import pathlib

import pytest

import orochi_py as oro
from support.process import run_python

WARP_SIZES = {"sm_75": 32, "sm_90": 32, "gfx90a": 64, "gfx942": 64, "gfx1100": 32, "cpu": 32}

HABITUAL_HEADERS = """
    cuda_runtime.h cuda.h hip/hip_runtime.h cuda_fp16.h cuda_bf16.h hip/hip_fp16.h hip/hip_bf16.h
    device_launch_parameters.h cstdint stdint.h cstddef cmath math.h cfloat float.h climits limits.h
    stdio.h cstdio assert.h"""

CONTRACT = """
static_assert(OROCHI_CUDA + OROCHI_HIP + OROCHI_CPU == 1 && BACKEND == 1, "one back end");
static_assert(OROCHI_WARP_SIZE == LANES && sizeof(orochi::lane_mask) * 8 == LANES, "a bit for each lane");
static_assert(OROCHI_FULL_MASK == orochi::lane_mask(-1), "every lane");
static_assert(sizeof(std::int8_t) + sizeof(uint16_t) + sizeof(std::uint64_t) + sizeof(size_t) == 19, "");
static_assert(sizeof(half) == 2 && alignof(half2) == 4 && sizeof(orochi::bfloat16) == 2, "");

__global__ void warps(float* x, double* d, half* h, nv_bfloat16* b) {
    *x = __shfl_down_sync(0xffffffff, *x, 16) + __shfl_sync(OROCHI_FULL_MASK, *x, 0, 16);
    *d = __shfl_up_sync(0xffffffff, *d, 1) + __shfl_xor_sync(0xffffffff, *d, 1);
    const orochi::lane_mask mask = __ballot_sync(0xffffffff, *x > 0);
    x[1] = __popcll(mask) + __any_sync(mask, *d > 0) + __all_sync(__activemask(), *d > 1);
    *h = __shfl_sync(mask, *h, 1);
    *b = __shfl_sync(mask, *b, 1);
    __syncwarp();
    orochi::grid_sync();
}

__global__ void narrow(__half* h, __hip_bfloat16* b, half2* h2, __nv_bfloat162* b2, float4* v) {
    h[0] = __hfma(h[1], h[2], __float2half(v->x)) / hsqrt(h[3]) - half(1);
    b[0] = __hadd(b[1], b[2]) * __float2bfloat16(v->y);
    h2[0] = __hmul2(h2[1], __floats2half2_rn(1.0f, 2.0f));
    b2[0] = b2[1] + b2[2];
    atomicAdd(h, h[1]);
    atomicAdd(b, b[1]);
    *v = make_float4(__half2float(*h), __bfloat162float(*b), __low2float(*h2), h[0] < h[1]);
}

#if !defined(__gfx942__)
__global__ void sample(float* x, cudaTextureObject_t a, hipTextureObject_t b) {
    *x = tex1D<float>(a, 1.0f) + tex2D<float4>(b, 1.0f, 2.0f).x + tex3D<float>(a, 1.0f, 2.0f, 3.0f);
}
#endif
"""

C_LIBRARY = """
struct Pair { int a, b; };
static_assert(offsetof(Pair, b) == 4 && INT_MAX == INT32_MAX && FLT_MAX < DBL_MAX && M_PI > 3.14, "");
constexpr float lowest = -INFINITY;

__global__ void maths(float* x) {
    assert(x != NULL);
    *x = std::isnan(*x) ? NAN : std::fmax(std::sqrt(*x), lowest) + std::abs(*x) + std::sqrt(2);
    printf("%f\\n", *x);
}
"""


def compile_contract(target, text, **settings):
    backend = {"s": "OROCHI_CUDA", "g": "OROCHI_HIP", "c": "OROCHI_CPU"}[target[0]]
    defines = {"LANES": str(WARP_SIZES[target]), "BACKEND": backend}
    return oro.Program(text, defines=defines, **settings).compile(target)


@pytest.mark.parametrize("name", WARP_SIZES)
def test_the_prelude_needs_no_include_and_takes_the_habitual_ones(need, name):
    includes = "".join(f"#include <{header}>\n" for header in HABITUAL_HEADERS.split())
    assert compile_contract(need(name), CONTRACT + includes + C_LIBRARY) == ""


@pytest.mark.parametrize("opening", ["#include <cuda_bf16.h>\n", "#define H <cuda_bf16.h>\n#include H\n"])
def test_the_toolkits_own_half_headers_replace_ours(need, opening):
    wheels = importlib.util.find_spec("nvidia")
    roots = [pathlib.Path(root) for root in wheels.submodule_search_locations] if wheels else []
    headers = [header for root in roots for header in root.glob("*/include/cuda_bf16.h")]
    if not headers:
        pytest.skip("NVIDIA's headers are not installed")
    only_in_the_toolkit = "__global__ void relu(half* h) { *h = __hfma_relu(h[0], h[1], h[2]); }"
    text = opening + CONTRACT + only_in_the_toolkit
    assert compile_contract(need("sm_90"), text, include_dirs=[headers[0].parent]) == ""


@pytest.mark.parametrize(
    ("options", "appended", "lanes"),
    [
        (["-mwavefrontsize64"], "", 64),
        (["-mwavefrontsize64", "-mno-wavefrontsize64"], "", 32),
        ([], "-mwavefrontsize64", 64),
    ],
)
def test_the_warp_size_follows_the_options_that_hiprtc_gets(need, options, appended, lanes):
    text = f"static_assert(OROCHI_WARP_SIZE == {lanes} && __AMDGCN_WAVEFRONT_SIZE == {lanes});"
    code = f"oro.Program({text!r}, options={options}).compile({need('gfx1100')!r})"
    assert run_python(code, HIPRTC_COMPILE_OPTIONS_APPEND=appended).returncode == 0
