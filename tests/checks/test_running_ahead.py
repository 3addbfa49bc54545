"""Checked blocks run ahead of their turns on other cores, and that changes no finding and no result."""

import json
import os
import textwrap

import pytest

from support.process import run_python

PRELUDE = r'''
import json, numpy as np, pytest
program = oro.Program("""
// Long enough that other threads are called in. It gives 1.
__device__ int think(const int* ones) {
    __shared__ int tile[32];
    int all = 1;
    for (int round = 0; round < 400; ++round) {
        tile[threadIdx.x] = ones[threadIdx.x];
        __syncthreads();
        all &= tile[31 - threadIdx.x];
        __syncthreads();
    }
    return all;
}
#define KERNEL(name, before, after) \\
    __global__ void name(int* out, int* data, const int* ones) { \\
        int block = blockIdx.x, thread = threadIdx.x, seen = 0; \\
        before; \\
        int one = think(ones); \\
        after; \\
        out[block * 32 + thread] = one + seen; \\
    }
KERNEL(clean_counter, , if (thread == 0) seen = atomicAdd(data, 1))
KERNEL(clean_look, , if (*data < block) atomicMax(data, block))
KERNEL(clean_same_value, , *data = one)
KERNEL(clean_chain, , if (thread == 0) {
    while (atomicAdd(data, 0) != block) {}
    seen = data[1] += one;
    __threadfence();
    atomicAdd(data, 1);
})
KERNEL(races_reads_early, if (block == 41) seen = data[thread], if (block == 40 && thread == 7) data[7] = 1)
KERNEL(races_writes_late, if (block == 40) seen = data[thread], if (block == 41 && thread == 7) data[7] = 1)
KERNEL(races_all_read, seen = data[thread], if (block == 40 && thread == 7) data[7] = 1)
KERNEL(races_waits_plainly, if (block == 41) while (*data == 0) {}, if (block == 40) *data = 1)
KERNEL(races_stale_step, if (block == 41) for (int i = 0, step = *data; i < 4; i += step) __syncthreads(),
       if (block == 40) *data = 1)
KERNEL(memory_before_no_end, __shared__ int no; no = 0; while (block > 40 && !*(volatile int*)&no) {},
       if (block == 40) data[-1] = 1)
KERNEL(races_then_fault, , if (block == 40 && thread == 0) atomicAdd(data, 1);
       assert(block < 40 || !thread || !*data))
KERNEL(races_past_lanes_that_meet, , if (block == 40) {
    if (thread < 2) seen = *data;
    if (thread == 1 || thread == 2) __syncwarp(6);
    if (thread < 2) __syncwarp(3);
    if (thread == 2) { __nanosleep(1); *data = 1; }
})
KERNEL(races_in_shared, __shared__ int slot; if (block > 40) slot = thread, if (block == 40) slot = thread)
KERNEL(memory_two_blocks, if (block > 40) seen = data[-2], if (block == 40) data[-1] = 1)
KERNEL(init_two_blocks, __shared__ int slot; if (block > 40) seen = slot, if (block == 40) seen = slot)
KERNEL(fault_two_blocks, assert(block <= 40), assert(block != 40))
KERNEL(fault_before_no_end, while (block > 40) __syncthreads(), assert(block != 40))
KERNEL(where, __shared__ char mark, seen = (unsigned long long)&mark >> 12)
KERNEL(spin, , while (block == *(volatile int*)data) {})
""", name="ahead.cu")
ones, wait = oro.full(32, 1, np.int32), oro.device().primary_context.synchronize

def outcome(name, data=None, stream=None):
    out = oro.zeros((64, 32), np.int32)
    program.kernel(name)[64, 32, stream](out, oro.zeros(32, np.int32) if data is None else data, ones)
    try:
        wait()
    except oro.KernelCheckError as error:
        defined = out[:40] if error.kind == "init" else out
        return error.kind, str(error).split(" check: ")[1], defined.numpy().tolist()
    except oro.DriverError as error:
        return "fault", str(error), None
    return "clean", "", out.numpy().tolist()
'''

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one core")


def checked(code, one_core=False):
    before = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n" if one_core else ""
    return run_python(before + PRELUDE + textwrap.dedent(code), OROCHI_CPU_CHECK="all").stdout


@needs_two_cores
def test_blocks_run_on_more_than_one_thread():
    checked("assert any(len(np.unique(outcome('where')[2])) > 1 for _ in range(50))")


def test_findings_and_results_are_those_of_one_core():
    code = """
        names = [one for one in program.kernel_names() if one.startswith(("clean", "race", "mem", "init"))]
        print(json.dumps([{name: outcome(name) for name in names} for _ in range(3)]))
    """
    alone = json.loads(checked(code, one_core=True))[0]
    for shared in json.loads(checked(code)):
        for name in alone:
            assert shared[name] == alone[name], name
    for name, (kind, text, _) in alone.items():
        assert kind == name.split("_")[0], (name, text)
        assert kind == "clean" or "block (40, 0, 0)" in text, (name, text)
    assert "block (41, 0, 0), thread (7, 0, 0) reads it" in alone["races_reads_early"][1]
    assert [row[0] for row in alone["clean_counter"][2]] == list(range(1, 65))
    assert [row[0] for row in alone["clean_chain"][2]] == list(range(2, 66))
    assert [row[0] for row in alone["memory_two_blocks"][2]] == [1] * 40 + [0] * 24


@pytest.mark.parametrize("name", ["fault_two_blocks", "fault_before_no_end"])
def test_the_first_block_that_faults_is_named(name):
    checked(f"assert 'in block (40, 0, 0)' in outcome('{name}')[1]")


def test_an_early_read_is_judged_against_other_streams():
    checked("""
        ones.fill(1, stream=oro.Stream())
        kind, text, _ = outcome("clean_counter", stream=oro.Stream())
        assert kind == "streams" and "ahead.cu:7, block (0, 0, 0), thread (0, 0, 0) reads" in text, text
    """)


def test_ctrl_c_ends_a_launch_whichever_thread_has_the_turn():
    checked("""
        import signal
        program.compile()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for block in range(20, 26):
            signal.setitimer(signal.ITIMER_REAL, 0.15)
            with pytest.raises(KeyboardInterrupt):
                outcome("spin", oro.full(32, block, np.int32))
        assert outcome("clean_counter")[0] == "clean"
    """)


def test_a_block_may_read_more_than_is_kept_for_its_turn():
    checked('''
        scatter = oro.Program("""__global__ void scatter(int* data, int* out, int last) {
            if (blockIdx.x == 0) data[1 << 16] = 1;
            unsigned at = 1;
            for (int i = 0; i < 400000 && blockIdx.x == 1; ++i)
                at = at * 1664525 + 1013904223 + data[at >> 16];
            out[blockIdx.x] = data[last] + at;
        }""").kernel("scatter")[2, 1]
        data, out = oro.zeros((1 << 16) + 1, np.int32), oro.empty(2, np.int32)
        scatter(data, out, 0)
        wait()
        scatter(data, out, 1 << 16)
        with pytest.raises(oro.KernelCheckError, match="a race at offset 262144"):
            wait()
    ''')
