"""The kernels and the libraries that the interop tests share."""

import os
import types

import pytest

import orochi_py as oro
from support.layers import LAYER, missing_layer
from support.vendor import their_memory

# JAX would otherwise take three quarters of the card at its first use.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define EACH(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)

// Tests of ordering and lifetime give only the one array that they watch.
__global__ void assign(float* to, const float* from, int n) { if (to && from) EACH(i, n) to[i] = from[i]; }
__global__ void add(float* to, const float* from, int n) { EACH(i, n) to[i] += from[i]; }
__global__ void invert(bool* x, int n) { EACH(i, n) x[i] = !x[i]; }
__global__ void twice_half(__half* x, int n) { EACH(i, n) x[i] = __float2half(2 * __half2float(x[i])); }
__global__ void twice_bfloat(__nv_bfloat16* x, int n) {
    EACH(i, n) x[i] = __float2bfloat16(2 * __bfloat162float(x[i]));
}
__global__ void conjugate(float2* x, int n) { EACH(i, n) x[i].y = -x[i].y; }
__global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}
"""
NAMES = ("assign", "add", "invert", "twice_half", "twice_bfloat", "conjugate", "spin")


@pytest.fixture(scope="session")
def kernels():
    """Loaded on the default device, because loading a module waits for the device."""
    program = oro.Program(SOURCE)
    found = types.SimpleNamespace(**{name: program.kernel(name) for name in NAMES})
    found.spin[1, 1](0)
    found.assign[1, 1](None, None, 0)
    found.add[1, 1](None, None, 0)
    oro.device().primary_context.synchronize()
    return found


@pytest.fixture(scope="session")
def torch():
    try:
        import torch
    except ImportError:
        missing_layer("torch is not installed")
    if LAYER == "gpu" and not torch.cuda.is_available():
        pytest.skip("this torch has no GPU support")
    return torch


@pytest.fixture(scope="session")
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture(scope="session")
def jax():
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU support")
    return jax


@pytest.fixture
def memory():
    return their_memory()
