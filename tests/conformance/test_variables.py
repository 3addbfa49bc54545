"""A program's `__device__` and `__constant__` variables, as buffers."""

import gc

import numpy as np
import pytest

import orochi_py as oro
from support.launches import SOURCE
from support.layers import RUNS_KERNELS

VARIABLES = """
__device__ int counter = 41;
__constant__ float weights[4] = {1, 2, 3, 4};
__global__ void weigh(float* out) { out[0] = weights[0] + weights[3]; ++counter; }
"""


def test_a_symbol_is_a_buffer():
    program = oro.Program(VARIABLES)
    weights = program.symbol("weights", np.float32)
    assert (weights.shape, weights.kind) == ((4,), oro.MemoryKind.DEVICE)
    oro.copy(weights[::-1], np.arange(4, dtype=np.float32))
    weights[1:3].fill(0.5, stream=oro.Stream())
    assert program.symbol("weights", np.float32).numpy().tolist() == [3, 0.5, 0.5, 0]
    assert program.symbol("weights", np.uint8).shape == (16,)
    with pytest.raises(ValueError, match="do not divide"):
        program.symbol("counter", np.float64)
    with pytest.raises(ValueError, match="absent"):
        program.symbol("absent", np.float32)


@pytest.mark.runs_kernels
def test_kernels_and_symbols_see_each_others_writes():
    program, out, stream = oro.Program(VARIABLES), oro.zeros(1, np.float32), oro.Stream()
    counter = program.symbol("counter", np.int32)
    program.symbol("weights", np.float32)[3].fill(10)
    program.kernel("weigh")[1, 1, stream](out)
    del program
    assert counter.numpy().tolist() == [42]
    assert out.numpy().tolist() == [11]


def test_a_variable_is_a_buffer_that_keeps_its_module():
    program = oro.Program(SOURCE)
    total = program.symbol("total", np.int32)
    assert (total.shape, total.ptr) == ((1,), program.symbol("total", np.uint8).ptr)
    total.fill(40)
    program.kernel("tally")[1, 1, oro.Stream()](2)
    del program
    gc.collect()
    assert total.numpy().tolist() == [42 if RUNS_KERNELS else 40]
