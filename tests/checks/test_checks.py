"""What surrounds a finding: the error, the settings, saved programs, and memory that the host also uses."""

import sys
import textwrap

import pytest

from support.layers import require_program
from support.process import TESTS, run_command, run_python

PRELUDE = '''
import numpy as np, pytest
program = oro.Program("""
__global__ void fill(int* out, int n) { if (threadIdx.x < n) out[threadIdx.x] = 7; }
__global__ void sum(int* out, const int* in, int n) { for (int i = 0; i < n; ++i) *out += in[i]; }
__global__ void follow(int* out, int* const* table) { *out = table[0][3] + table[1][3]; }
__global__ void stride(int* out, int first) { out[first + 2 * threadIdx.x] = 1; }
__global__ void count(int* out) { atomicAdd(out, 1); }
struct Job { int n; int* to; };
__global__ void field(Job job) { job.to[job.n] = 1; }
""", name="mine.cu")
fill, total = program.kernel("fill"), program.kernel("sum")
wait = oro.device().primary_context.synchronize

def found():
    try:
        wait()
    except oro.KernelCheckError as error:
        return error.kind

def reading(values):
    total[1, 1](oro.zeros(1, np.int32), values, values.size)
    return found()
'''


@pytest.fixture(params=["g++", "clang++"])
def compiler(request):
    return require_program(request.param)


def checked(code, checks="all", **variables):
    return run_python(PRELUDE + textwrap.dedent(code), OROCHI_CPU_CHECK=checks, **variables)


def test_the_bad_write_is_not_made_and_the_context_goes_on():
    checked("""
        import pickle
        whole = np.zeros(8, np.int32)
        fill[1, 8](whole[:4], 5)
        with pytest.raises(oro.KernelCheckError, match="mine.cu:2, block .0, 0, 0., thread .4,") as caught:
            wait()
        assert whole.tolist() == [7] * 4 + [0] * 4
        error = pickle.loads(pickle.dumps(caught.value))
        assert isinstance(error, oro.DriverError) and (error.kind, error.backend) == ("memory", "cpu")
        fill[1, 8](whole, 8)
        assert found() is None and whole.tolist() == [7] * 8
    """)


def test_a_blocking_launch_raises_its_own_finding():
    code = """
        with pytest.raises(oro.KernelCheckError, match="argument 1.to"):
            program.kernel("field")[1, 1]((4, oro.empty(4, np.int32)))
    """
    checked(code, OROCHI_LAUNCH_BLOCKING=1)


def test_what_a_compiler_could_hide_is_found(compiler):
    code = """
        bugs = oro.Program('''
        #define KERNEL(name) __global__ void name(float* x)
        __device__ __noinline__ float4 ones() { return make_float4(1, 1, 1, 1); }
        KERNEL(memory_result) { reinterpret_cast<float4*>(x)[threadIdx.x] = ones(); }
        KERNEL(memory_dead_store) { __shared__ float s[4]; s[threadIdx.x] = 1; }
        KERNEL(memory_constant_index) { __shared__ float s[4]; x[threadIdx.x] = s[4]; }
        KERNEL(memory_misaligned) { __shared__ float s[8]; int4 v = *(int4*)&s[1]; x[threadIdx.x] = v.x; }
        KERNEL(races_look_before_sum) { float seen = *x; atomicAdd(x, seen); }
        ''', options=["-O3"])
        for name in bugs.kernel_names():
            bugs.kernel(name)[1, 8](oro.zeros(8, np.float32))
            assert found() == name.split("_")[0], name
    """
    checked(code, OROCHI_CXX=compiler)


LINES = """#include <cub/cub.cuh>
#include <thrust/complex.h>
struct Bits { unsigned low : 4, high : 12; };
#define KERNEL(name) __global__ void name(float* x)
KERNEL(memory_complex) { ((thrust::complex<float>*)x)[threadIdx.x] += thrust::complex<float>(0, 1); }
KERNEL(memory_sincos) { float c; sincosf(1, x + threadIdx.x + 1, &c); }
KERNEL(memory_far) { x[threadIdx.x << 17] = 1; }
KERNEL(memory_bits) { ((Bits*)x)[threadIdx.x + 1].high = 1; }
KERNEL(init_bits) { x[threadIdx.x] = ((Bits*)x)[threadIdx.x].low; }
KERNEL(clean_bits) { Bits& own = ((Bits*)x)[threadIdx.x]; own.low = 1; own.high = own.low + threadIdx.x; }
KERNEL(races_cub) { typedef cub::BlockReduce<int, 64> R; __shared__ R::TempStorage s; \
    R(s).Sum(1); x[threadIdx.x] = R(s).Sum(2); }
#define ROUNDS(name, update) KERNEL(name) { __shared__ int m; m = 1; __syncthreads(); \
    for (int k = 0; k < 4; ++k) { int v = threadIdx.x * 37 % 64 + 64 * k; update; __syncthreads(); }}
ROUNDS(races_max, atomicMax(&m, v); __syncthreads(); x[threadIdx.x] = m; continue)
ROUNDS(races_or, atomicOr(&m, 1 << v % 8); __syncthreads(); x[threadIdx.x] = m; continue)
ROUNDS(clean_max, if (v / 2 >= m) atomicMax(&m, v / 2))
ROUNDS(clean_or, if (m >> 8 == 0) atomicOr(&m, v == 70 ? 256 : 0))
ROUNDS(clean_pause, bool is_more = v > m; __syncwarp(); if (is_more) atomicMax(&m, v))
"""


def test_a_finding_has_the_users_line_through_libraries_and_idioms(compiler):
    code = f"""
        import re
        source = {LINES!r}
        bugs, lines = oro.Program(source, name="lines.cu"), source.splitlines()
        freed = [oro.empty(64, np.float32) for _ in range(4)]
        for name in bugs.kernel_names():
            x = oro.empty(64, np.float32)
            if "bits" not in name:
                x.fill(0)
            freed.clear()
            bugs.kernel(name)[1, 64](x)
            kind, text = "clean", ""
            try:
                wait()
            except oro.KernelCheckError as error:
                kind, text = error.kind, str(error)
            assert name.startswith(kind), (name, text)
            named = [lines[int(number) - 1] for number in re.findall("at lines.cu:([0-9]+)", text)]
            assert len(named) == {{"clean": 0, "races": 2}}.get(kind, 1), text
            assert all(name in line for line in named) and (kind != "memory" or "argument 1" in text), text
    """
    checked(code, OROCHI_CXX=compiler)


def test_a_copied_struct_may_lack_its_padding_but_no_field(compiler):
    code = """
        copies = oro.Program('''
        struct Three { float a, b, c; };
        struct Four { float a, b, c, d; };
        struct Inside { char a; double b; };
        struct alignas(16) Behind { float a, b; };
        struct Short { int a; char b; };
        template <class T> __global__ void copy(T* items, T* out, bool is_shared) {
            __shared__ T tile[8];
            T* own = (is_shared ? tile : items) + threadIdx.x;
            own->a = 1, own->b = 2;
            out[threadIdx.x] = *own;
        }''', instantiate=[f"copy<{name}>" for name in ("Three", "Four", "Inside", "Behind", "Short")])
        def copying(name, size, is_shared):
            items, out = (oro.empty(8, f"V{size}") for _ in range(2))
            copies.kernel(f"copy<{name}>")[1, 8](items, out, is_shared)
            return found()
        assert copying("Three", 12, False) == copying("Three", 12, True) == "init"
        assert copying("Four", 16, False) == "init"
        for name, size in ("Inside", 16), ("Behind", 16), ("Short", 8):
            assert (copying(name, size, False), copying(name, size, True)) == (None, None), name
    """
    checked(code, OROCHI_CXX=compiler)


def test_a_graph_is_checked_at_each_launch():
    checked("""
        stream, out = oro.Stream(), oro.empty(4, np.int32)
        with stream.capture() as graph:
            fill[1, 8, stream](out, 5)
        for _ in range(2):
            graph.launch()
            assert found() == "memory"
    """)


def test_freed_memory_is_not_given_out_again_at_once():
    checked("""
        address = oro.empty(8, np.int32).ptr
        others = [oro.zeros(8, np.int32) for _ in range(100)]
        fill[1, 8](address, 8)
        assert found() == "memory" and not any(each.numpy().any() for each in others)
    """)


def test_host_memory_may_come_by_its_address():
    checked("""
        first, second = np.arange(4, dtype=np.int32), np.arange(4, dtype=np.int32)
        out = oro.zeros(1, np.int32)
        table = oro.to_device(np.array([first.ctypes.data, second.ctypes.data], np.uint64))
        program.kernel("follow")[1, 1](out, table)
        fill[1, 4](first.ctypes.data, 4)
        assert out.item() == 6 and first.tolist() == [7] * 4
    """)


def test_what_the_host_writes_through_an_export_is_written():
    checked("""
        values = oro.empty(64, np.int32)
        np.from_dlpack(values)[:32] = 0
        assert reading(values[:32]) is None and reading(values[:32].copy()) is None
        assert reading(values) == "init" and reading(values.copy()) == "init"
    """)


def test_strided_copies_and_fills_carry_the_state():
    checked("""
        source, copy = oro.empty((300, 300), np.int32), oro.zeros((300, 300), np.int32)
        source[:, ::2].fill(0)
        oro.copy(copy.T, source)
        assert [reading(copy[row]) for row in (0, 1, 298, 299)] == [None, "init", None, "init"]
        oro.copy(copy[1::2], np.zeros((300, 150), np.int32).T)
        assert reading(copy) is None
    """)


def test_streams_may_share_what_does_not_conflict():
    checked("""
        a, b, values = oro.Stream(), oro.Stream(), oro.zeros(64, np.int32)
        for first, stream in enumerate([a, b]):
            program.kernel("stride")[1, 32, stream](values, first)
        assert found() is None
        for stream in (a, b):
            total[1, 1, stream](oro.zeros(1, np.int32), values[1:], 63)
            program.kernel("count")[1, 1, stream](values)
        assert found() is None
        fill[1, 8, a](values, 8)
        values.fill(0)  # It names no stream, so it comes after the one and before the other.
        fill[1, 8, b](values, 8)
        assert found() is None
    """)


@pytest.mark.parametrize(
    "between",
    [
        "pass",
        "oro.zeros(8, np.int32)",
        "fill[1, 8, a](np.zeros(8, np.int32), 8)",
        "a.close()",
        "b.synchronize()",
    ],
)
@pytest.mark.parametrize("memory", ["oro.zeros(8, np.int32)", "np.zeros(8, np.int32)"])
def test_other_work_is_no_wait(memory, between):
    checked(f"""
        a, b, values = oro.Stream(), oro.Stream(), {memory}
        fill[1, 8, a](values, 8)
        {between}
        fill[1, 8, b](values, 8)
        assert found() == "streams"
    """)


def test_one_threads_wait_does_not_stand_for_work_that_another_is_still_queueing():
    checked("""
        from concurrent.futures import ThreadPoolExecutor
        rows = oro.zeros((4, 64), np.int64)
        def work(row):
            for value in range(1, 1000):
                rows[row].fill(value, stream=oro.Stream())
                rows[row].numpy()
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(4)))
        assert found() is None
    """)


def test_short_lived_host_arrays_at_one_address_are_not_one_array():
    checked("""
        streams = [oro.Stream() for _ in range(3)]
        for turn in range(300):
            fill[1, 8, streams[turn % 3]](np.zeros(8, np.int32), 8)
        assert found() is None
    """)


def test_checked_and_plain_binaries_are_kept_apart(tmp_path):
    code = """
        fill[1, 8](np.zeros(8, np.int32)[:4], 5)
        print(found(), oro.cache_info().entries)
    """
    said = [
        checked(code, checks, OROCHI_CACHE_DIR=tmp_path).stdout.split() for checks in ("0", "1", "", "memory")
    ]
    assert said == [["None", "1"], ["memory", "2"], ["None", "2"], ["memory", "2"]]


def test_a_saved_program_is_checked_or_says_that_it_is_not(tmp_path):
    for checks in "01":
        checked(f"program.save('{tmp_path}/{checks}.orochi')", checks)
    checked(f"""
        values = oro.empty(8, np.int32)
        with pytest.warns(oro.BackendWarning, match="0.orochi .* cannot be checked"):
            oro.Program.load('{tmp_path}/0.orochi').kernel("fill")[1, 8](values, 8)
        assert reading(values) is None
        oro.Program.load('{tmp_path}/1.orochi').kernel("fill")[1, 9](values, 9)
        assert found() == "memory"
    """)
    code = f"""
        values = np.zeros(8, np.int32)
        oro.Program.load('{tmp_path}/1.orochi').kernel("fill")[1, 8](values, 8)
        assert values.tolist() == [7] * 8
    """
    checked(code, "0")


def test_without_addr2line_a_finding_says_what_is_missing():
    checked("""
        import os
        program.compile()
        os.environ["PATH"] = "/nowhere"
        fill[1, 8](oro.empty(4, np.int32), 5)
        with pytest.raises(oro.KernelCheckError, match="addr2line.* offset 16 of argument 1"):
            wait()
    """)


def test_a_bad_setting_is_named():
    said = run_python("oro.device()", check=False, OROCHI_CPU_CHECK="memory,rases").stderr
    assert "BackendUnavailableError" in said
    assert "OROCHI_CPU_CHECK is 'memory,rases'" in said


@pytest.mark.parametrize(
    ("element", "count", "step"),
    [
        ("char", 1 << 22, 1),
        *(("float", 1 << 20, step) for step in (1, 3, 4, 5, 64)),
        ("float", 1 << 17, 1024),
    ],
)
def test_the_checks_take_at_most_sixteen_bytes_for_each_that_is_touched(element, count, step):
    code = f"""
        import numpy as np
        def peak():  # getrusage would count the parent's too.
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) << 10
        add = oro.Program('''__global__ void add({element}* x) {{
            x[(blockIdx.x * 256 + threadIdx.x) * {step}] += 1;
        }}''').kernel("add")
        values = np.ones({count * step}, "{"int8" if element == "char" else "float32"}")
        add[1, 256](values)
        before = peak()
        add[{count // 256}, 256](values)
        print((peak() - before) / {count} / values.itemsize)
    """
    assert float(run_python(code, OROCHI_CPU_CHECK="all").stdout) <= 16


def test_a_race_is_found_however_sparse_and_mixed_the_accesses_before_it():
    checked("""
        touch = oro.Program('''__global__ void touch(char* bytes, int* offsets, int* sizes, int n) {
            for (int i = blockIdx.x * n; i < n + blockIdx.x; ++i) {
                char* at = bytes + offsets[i];
                if (sizes[i] == 1) *at += 1;
                if (sizes[i] == 2) *(short*)at += 0x101;
                if (sizes[i] == 8) *(long long*)at += 0x101010101010101;
            }
        }''').kernel("touch")[2, 1]
        rng, verdicts = np.random.default_rng(0), []
        for _ in range(600):
            count, span = rng.choice([2, 40, 300, 3000]), rng.choice([1 << 10, 1 << 14, 1 << 17])
            sizes = rng.choice(rng.choice([1, 2, 8], rng.integers(1, 3)), count + 1)
            offsets = rng.integers(span, size=count + 1)
            offsets[-1] = max(rng.choice(offsets[:-1]) - rng.choice([0, 1, 4, 8]), 0)
            offsets -= offsets % sizes
            overlap = (offsets < offsets[-1] + sizes[-1]) & (offsets[-1] < offsets + sizes)
            touch(oro.zeros(span, np.int8), offsets.astype(np.int32), sizes.astype(np.int32), count)
            verdicts.append(found())
            assert verdicts[-1] == ("races" if overlap[:-1].any() else None)
        assert min(verdicts.count("races"), verdicts.count(None)) > 100
    """)


def test_random_kernels_race_just_when_a_plain_model_says_so():
    said = run_command(sys.executable, TESTS / "checks" / "random_races.py", OROCHI_CPU_CHECK="races").stdout
    racing, clean = map(int, said.split())
    assert min(racing, clean) > 200
