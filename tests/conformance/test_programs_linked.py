"""`link=`, `written_for=` and `backend_options=`."""

import pickle

import numpy as np
import pytest

import orochi_py as oro
from support.layers import RUNS_KERNELS

LIBRARY = """
__device__ int base = 40;
__device__ int step(int);
__device__ int lift(int x) { return step(x) + base; }"""
STEPS = "__device__ int step(int x) { return STEP * x; }"
CALLER = """
extern __device__ int base;
extern __device__ int lift(int);
__global__ void k(int* out) { out[threadIdx.x] = lift(threadIdx.x) + base; }"""
GUARDED = """
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 800 && __CUDACC_VER_MAJOR__ >= 12
__global__ void k(int* out) { out[threadIdx.x] = warpSize; }
#endif
__global__ void other() {}"""


def expect(program, values):
    out = oro.zeros(2, np.int32)
    program.kernel("k")[1, 2](out)
    assert not RUNS_KERNELS or out.numpy().tolist() == values


def linked(step):
    return oro.Program(CALLER, link=[oro.Program(LIBRARY, link=[oro.Program(STEPS, defines={"STEP": step})])])


def test_a_program_calls_and_shares_what_it_links():
    program = linked(2)
    expect(program, [80, 82])
    program.symbol("base", np.int32).fill(1)
    expect(program, [2, 4])


def test_a_change_in_a_linked_program_is_not_hidden_by_the_cache():
    expect(linked(2), [80, 82])
    expect(linked(3), [80, 83])


def test_a_linked_program_is_saved_and_pickled(tmp_path):
    linked(2).save(tmp_path / "saved")
    expect(oro.Program.load(tmp_path / "saved"), [80, 82])
    expect(pickle.loads(pickle.dumps(linked(2))), [80, 82])


def test_an_undefined_name_is_given():
    with pytest.raises(oro.CompileError, match="step"):
        oro.Program(CALLER, link=[oro.Program(LIBRARY)]).kernel("k")


def test_an_error_in_a_linked_program_has_its_own_name_and_line():
    with pytest.raises(oro.CompileError, match=r"broken\.cu[(:]2"):
        oro.Program(CALLER, link=[oro.Program("\nnonsense;", name="broken.cu")]).kernel("k")


def test_written_for_shows_nvrtcs_macros_and_gives_warps_of_32():
    program = oro.Program(GUARDED, written_for="sm_80")
    expect(program, [32, 32])
    expect(pickle.loads(pickle.dumps(program)), [32, 32])


@pytest.mark.layers("cpu", "hip-standin")
def test_a_kernel_behind_nvrtcs_macros_is_missed_with_advice():
    with pytest.raises(ValueError, match="written_for"):
        oro.Program(GUARDED).kernel("k")
    with pytest.raises(oro.CompileError, match="written_for"):
        oro.Program(GUARDED + "__global__ void calls() { (void)&k; }").kernel("calls")


def test_each_compiler_sees_its_own_options():
    numbers = {"cuda": 1, "hip": 2, "cpu": 3}
    options = {name: [f"-DOWN={number}"] for name, number in numbers.items()}
    options["cuda"].append("--extra-device-vectorization")
    program = oro.Program("__global__ void k(int* out) { out[threadIdx.x] = OWN; }", backend_options=options)
    expect(pickle.loads(pickle.dumps(program)), [numbers[oro.backend().name]] * 2)


@pytest.mark.layers("cpu")
def test_the_host_compilers_options_reach_its_linker():
    text = "__global__ void k() {}"
    with pytest.raises(oro.CompileError, match="no_such_library"):
        oro.Program(text, backend_options={"cpu": ["-lno_such_library"]}).kernel("k")


@pytest.mark.parametrize(
    ("keywords", "error", "named"),
    [
        ({"backend_options": {"rocm": []}}, ValueError, "rocm"),
        ({"backend_options": {"cuda": "-O3"}}, TypeError, "backend_options"),
        ({"written_for": "gfx942"}, ValueError, "gfx942"),
        ({"link": ["text"]}, TypeError, "link"),
    ],
)
def test_a_wrong_keyword_is_named(keywords, error, named):
    with pytest.raises(error, match=named):
        oro.Program(GUARDED, **keywords)
