"""Small kernels that many tests share, and a record of the launches that reach a stand-in."""

import contextlib

import orochi_py as oro
from support.layers import LAYER, STANDINS
from support.standin import standin

SOURCE = """
__global__ void nothing() {}
__global__ void axpy(float* y, const float* x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
__global__ void increment(unsigned char* x) { ++x[threadIdx.x]; }
__device__ int total;
__global__ void tally(int amount) { total += amount; }
"""
PROGRAM = oro.Program(SOURCE)


def _synchronize():
    (oro.current_context() or oro.device().primary_context).synchronize()


@contextlib.contextmanager
def recorded_launches():
    """Gives a list which, after the block, holds the launches that reached a stand-in; else stays empty."""
    launches = []
    _synchronize()
    if LAYER in STANDINS:
        standin().clear_records()
    yield launches
    _synchronize()
    if LAYER in STANDINS:
        launches += standin().launches()
