"""The interpreter of AMD's instructions can say no, so that its yes means something."""

import numpy as np
import pytest

import orochi_py as oro
from support.process import run_python
from support.standin import standin

pytestmark = pytest.mark.layers("hip-standin")

PROGRAM = oro.Program("""
__global__ void unknown_instruction() { asm volatile("s_setkill 0"); }
__global__ void unknown_modifier() { asm volatile("v_mov_b32 v0, 0\\n v_cvt_i32_f32 v0, v0 mul:2" ::: "v0"); }
__global__ void load(int* out, const int* in, int i) { *out = in[i]; }
__global__ void store(int* out, int i) { out[i] = 1; }
__global__ void past_shared(int* out, int i) {
    __shared__ int few[4];
    few[threadIdx.x] = i;
    __syncthreads();
    *out = few[i];
}
__global__ void past_local(int* out, int i) {
    volatile int few[4] = {};
    *out = few[i];
}
__global__ void unwritten(unsigned* out) {
    __shared__ volatile unsigned untouched[64];
    asm volatile("v_mov_b32 %0, v40" : "=v"(out[threadIdx.x])::"v40");
    out[64 + threadIdx.x] = untouched[threadIdx.x];
}
""")


def complaint_about(name, *arguments):
    PROGRAM.kernel(name)[1, 1](*arguments)
    oro.device().primary_context.synchronize()
    (complaint,) = standin().violations()
    standin().clear_violations()
    assert name in complaint
    return complaint


def test_an_unknown_instruction_is_named():
    assert "the instruction s_setkill" in complaint_about("unknown_instruction")


def test_an_unknown_modifier_is_named():
    assert "modifier mul" in complaint_about("unknown_modifier")


@pytest.mark.parametrize("index", [-1, 1 << 22])
def test_an_access_outside_every_allocation_is_a_fault(index):
    host, out = np.zeros(3 << 22, np.int32), oro.zeros(1, np.int32)
    start = (-host.ctypes.data % 4096 + 4096) // 4
    memory = oro.register_host(host[start : start + (1 << 22)])  # So that nothing else lies beside it.
    assert "a load of 4 bytes" in complaint_about("load", out, memory, index)
    assert "a store of 4 bytes" in complaint_about("store", memory, index)


def test_ordinary_host_memory_is_out_of_reach():
    host = np.zeros(1, np.int32)
    assert "outside every allocation" in complaint_about("store", host.ctypes.data, 0)
    assert host[0] == 0


@pytest.mark.parametrize(("name", "kind"), [("past_shared", "LDS"), ("past_local", "scratch")])
def test_an_access_past_a_blocks_or_a_threads_memory_is_a_fault(name, kind):
    assert f"of {kind}" in complaint_about(name, oro.zeros(1, np.int32), 1000)


def test_registers_and_shared_memory_start_as_garbage():
    out = oro.zeros((2, 64), np.uint32)
    PROGRAM.kernel("unwritten")[1, 64](out)
    assert [len(set(row)) for row in out.numpy()] == [64, 64]


def test_outside_the_suite_a_fault_ends_the_process_with_its_cause():
    result = run_python(
        """
        oro.Program("__global__ void wild(int* p) { *p = 1; }").kernel("wild")[1, 1](64)
        oro.device().primary_context.synchronize()
        """,
        check=False,
    )
    assert result.returncode != 0
    assert "a store of 4 bytes at 0x40 is outside every allocation" in result.stderr
