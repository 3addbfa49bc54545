"""torch's and CuPy's arrays are borrowed for a launch, and their memory lasts until it has run."""

import gc

import numpy as np
import pytest

import orochi_py as oro
from support.stalls import held

pytestmark = pytest.mark.layers("gpu")
N = 1 << 16
PROGRAM = oro.Program("""
struct Pair { orochi::view<float, 2> out; orochi::view<const float, 2> in; };
__global__ void move(Pair p) { p.out(threadIdx.y, threadIdx.x) = p.in(threadIdx.y, threadIdx.x); }
""")


@pytest.fixture(params=["torch", "cupy"])
def full(request):
    library = request.getfixturevalue(request.param)
    if request.param == "cupy":
        return lambda shape, value: library.full(shape, value, np.float32)
    return lambda shape, value: library.full(shape, float(value), device="cuda")


def test_strided_arrays_in_a_struct(full):
    source, out = full((4, 6), 1), full((3, 4), 0)
    source[2] = 5
    PROGRAM.kernel("move").over((4, 3), block=(4, 3))((out, source[:, ::2].T))
    assert out.tolist() == [[1, 1, 5, 1]] * 3
    with pytest.raises(TypeError, match=r"field 'in'.*2 axes"):
        PROGRAM.kernel("move")[1, 1]((out, source[0]))


@pytest.mark.parametrize("is_view", [False, True])
def test_a_dropped_array_is_not_reused_under_another_stream(kernels, full, is_view):
    stream, out, source = oro.Stream(), oro.zeros(N, np.float32), full((N + 1,), 1)
    full((N + 1,), 2)
    with held(stream):
        for _ in range(2):
            kernels.assign[64, 256, stream](out, source[1:] if is_view else source, N)
        del source
        others = [full((N + 1,), 2) for _ in range(2)]
    assert set(out.numpy()) == {1}
    assert others[0][0] == 2


def test_memory_goes_with_its_array_once_the_work_has_run(kernels, torch, cupy):
    stream = oro.Stream()
    gc.collect()
    stream.synchronize()
    before = torch.cuda.memory_allocated(), cupy.get_default_memory_pool().used_bytes()
    arrays = [torch.zeros(N, device="cuda"), cupy.zeros(N, np.float32)]
    for index in range(2):
        kernels.assign[64, 256, stream](arrays[index], None, N)
    stream.synchronize()
    del arrays
    assert (torch.cuda.memory_allocated(), cupy.get_default_memory_pool().used_bytes()) == before


def test_a_view_that_leaves_its_allocation_is_refused(kernels, cupy):
    wild = cupy.lib.stride_tricks.as_strided(cupy.zeros(4, np.float32), (2,), (1 << 40,))
    with pytest.raises(ValueError, match="outside its allocation"):
        kernels.assign[1, 1](oro.strided(wild), None, 0)
