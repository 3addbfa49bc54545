"""Template instances that are compiled when they are asked for."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import orochi_py as oro

SOURCE = """
namespace lib {
template <class T, int N = 1, bool Twice = false>
__global__ void fill(T* out) { *out = T(Twice ? 2 * N : N); }
}
template <class T> __global__ void only_pointers(T x) { *x = 1; }
"""
SHARING = """
__constant__ int step;
__device__ int total;
template <int N> __global__ void add() { atomicAdd(&total, N * step); }
__global__ void plain() { atomicAdd(&total, 1); }
"""


@pytest.mark.runs_kernels
@pytest.mark.parametrize(
    ("arguments", "dtype", "expected"),
    [
        (("fill<double>",), np.float64, 1),
        (("fill", np.int8, -5, True), np.int8, -10),
        (("lib::fill", np.dtype("f2"), np.int64(3), np.False_), np.float16, 3),
        (("fill", "unsigned long", "(3 > 2) + 4"), np.uint64, 5),
    ],
)
def test_an_instance_is_compiled_on_demand(arguments, dtype, expected):
    program, out = oro.Program(SOURCE), oro.zeros(1, dtype)
    kernel = program.kernel(*arguments)
    assert kernel is program.kernel(*arguments)
    assert kernel.program is program
    pickle.loads(pickle.dumps(kernel))[1, 1](out)
    assert out.numpy()[0] == expected


def test_a_saved_program_has_those_asked_for_and_refuses_others(tmp_path):
    program = oro.Program(SOURCE)
    program.kernel("fill", np.float32, 2)
    with pytest.raises(oro.CompileError):
        program.kernel("only_pointers", np.int32)
    program.save(tmp_path / "saved")
    loaded = oro.Program.load(tmp_path / "saved")
    assert loaded.kernel("fill", np.float32, 2).parameters[0].type == "float*"
    with pytest.raises(ValueError, match="it has lib::fill<float, 2"):
        loaded.kernel("fill<double>")


def test_what_is_no_instance_is_refused():
    program = oro.Program(SOURCE)
    for arguments, error, message in [
        (("missing", np.float32), ValueError, "no kernel 'missing<float>'"),
        (("fill", "int>; int x = f<1"), ValueError, "not one name"),
        (("fill", np.float32, 1.5), TypeError, "template argument"),
        (("fill", np.float32, 2**64), OverflowError, "64 bits"),
        (("fill", np.dtype("i4,i4")), TypeError, "C.. text"),
    ]:
        with pytest.raises(error, match=message):
            program.kernel(*arguments)


@pytest.mark.runs_kernels
def test_instances_share_the_programs_variables():
    program = oro.Program(SHARING)
    program.symbol("step", np.int32).fill(10)

    def work(kernel):
        stream = oro.Stream()
        for _ in range(20):
            kernel[1, 2, stream]()

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, [program.kernel("add", 1), program.kernel("add", 100), program.kernel("plain")]))
    assert program.symbol("total", np.int32).numpy()[0] == 40 * (10 + 1000 + 1)
