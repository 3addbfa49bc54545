"""How the cpu back end finds and runs the host compiler, and what it makes of a source."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import orochi_py as oro

SCRIPT = """
import numpy as np, orochi_py as oro
out = np.zeros(2, np.int32)
source = '''__global__ void swap(int* out) {
    extern __shared__ int s[];
    s[threadIdx.x] = 7 + threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = s[1 - threadIdx.x];
}
__global__ void other() {}'''
try:
    oro.Program(source).kernel("swap")[1, 2, None, 8](out)
    print(out)
except (oro.OrochiError, ValueError) as error:
    print(type(error).__name__, error)
"""


@pytest.fixture(autouse=True)
def context():
    with oro.device("cpu:0").primary_context as primary:
        yield primary


@pytest.fixture
def run_script(tmp_path):
    """Runs SCRIPT in a fresh process with an empty cache, in tmp_path, and gives what it prints."""

    def run(**variables):
        environment = {name: value for name, value in os.environ.items() if name not in ("CXX", "OROCHI_CXX")}
        environment |= {"OROCHI_BACKEND": "cpu", "OROCHI_CACHE_DIR": str(tmp_path / "cache"), **variables}
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.check_output(command, env=environment, cwd=tmp_path, text=True, timeout=120).strip()

    return run


def host_compiler():
    return shutil.which("c++") or shutil.which("g++") or shutil.which("clang++")


def write_program(path: Path, body: str) -> str:
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def result_of(program, name="k"):
    out = np.zeros(1, np.int32)
    program.kernel(name)[1, 1](out)
    return out[0]


@pytest.mark.parametrize("name", ["g++", "clang++"])
def test_both_compiler_families_work(run_script, name):
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")
    assert run_script(OROCHI_CXX=name) == "[8 7]"


def test_no_compiler_names_the_remedy_and_ignores_the_working_directory(run_script, tmp_path):
    write_program(tmp_path / "c++", ": > ran")
    said = run_script(PATH=f".::{tmp_path / 'empty'}", CXX="./c++")
    assert "no host C++ compiler" in said
    assert "OROCHI_CXX" in said
    assert "clang++" in said
    assert not (tmp_path / "ran").exists()


def test_a_named_compiler_never_falls_back(run_script, tmp_path):
    said = run_script(OROCHI_CXX=str(tmp_path / "missing"))
    assert "no host C++ compiler" in said
    assert str(tmp_path / "missing") in said


def test_a_compiler_that_fails_silently_is_reported(run_script, tmp_path):
    said = run_script(OROCHI_CXX=write_program(tmp_path / "mute", "exit 3"))
    assert said.startswith("CompileError")
    assert "exited with status 3" in said


def test_a_kernel_that_a_passing_failure_left_out_is_back_in_the_next_process(run_script, tmp_path):
    killed = 'if [ -e short-of-memory ] && grep -qs "TRAMPOLINE.*swap" "$TMPDIR"/source/*; then exit 1; fi'
    compiler = write_program(tmp_path / "compiler", f'{killed}\nexec {host_compiler()} "$@"')
    (tmp_path / "short-of-memory").touch()
    assert "left out the kernel swap" in run_script(OROCHI_CXX=compiler)
    (tmp_path / "short-of-memory").unlink()
    assert run_script(OROCHI_CXX=compiler) == "[8 7]"


def test_cxx_may_carry_arguments(run_script, tmp_path):
    launcher = write_program(tmp_path / "launcher", ': > launched; exec "$@"')
    assert run_script(CXX=f"{launcher} {host_compiler()}") == "[8 7]"
    assert (tmp_path / "launched").exists()


def test_odd_paths_reach_no_shell_and_nothing_is_left_behind(run_script, tmp_path):
    folder = tmp_path / "é a,b; $(touch hit) `touch hit` 'q\""
    (folder / "tmp").mkdir(parents=True)
    compiler = write_program(folder / "compiler", f'exec {host_compiler()} "$@"')
    assert run_script(OROCHI_CXX=compiler, TMPDIR=str(folder / "tmp")) == "[8 7]"
    assert not list((folder / "tmp").iterdir())
    assert not (tmp_path / "hit").exists()


def test_defines_reach_no_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "$(touch hit); `touch hit` | '*' > hit"
    program = oro.Program(
        "__global__ void k(int* out) { *out = sizeof TEXT; }", defines={"TEXT": f'"{text}"'}
    )
    assert result_of(program) == len(text) + 1
    assert not list(tmp_path.iterdir())


def test_short_defines_do_not_disturb_the_prelude():
    defines = dict.fromkeys(["T", "A", "N", "Block", "Kernel", "value", "mask", "run", "size", "cpu"], "2")
    source = (
        "__global__ void k(int* out) { __syncthreads(); assert(false); atomicAdd(out, max(T, N + mask)); }"
    )
    assert result_of(oro.Program(source, defines=defines | {"NDEBUG": "1"})) == 4


def test_names_of_the_c_library_are_free():
    source = 'extern "C" __global__ void select(int* out) { *out = 1; } __device__ int index, time, random;'
    assert result_of(oro.Program(source), "select") == 1


@pytest.mark.parametrize("option", ["-std=c++11", "-std=c++20", "-O0", "--use_fast_math"])
def test_options_and_standard_headers(option):
    source = """
#include <algorithm>
#include <limits>
#include <type_traits>
template <class T> static __global__ void k(T* out) {
    static_assert(std::is_integral<T>::value, "");
    *out = std::min(std::numeric_limits<T>::max(), __shfl_sync(1, 3, 0)) + isnan(sqrtf(*out - 1.0f));
}"""
    assert result_of(oro.Program(source, options=[option], instantiate=["k<int>"]), "k<int>") == 4


def test_errors_name_the_users_files_and_lines(tmp_path):
    (tmp_path / "part.h").write_text("\n\nint a = first_typo;\n")
    (tmp_path / "my kernels.cu").write_text('#include "part.h"\n__global__ void k() { second_typo; }\n')
    with pytest.raises(oro.CompileError) as caught:
        oro.Program.from_file(tmp_path / "my kernels.cu").kernel("k")
    assert "part.h:3:" in caught.value.log
    assert "my kernels.cu:2:" in caught.value.log
    assert "/orochi-" not in caught.value.log.replace(str(tmp_path), "")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("__device__ int absent(); __global__ void k(int* out) { *out = absent(); }", "absent"),
        (
            "__global__ void k(int* out) { __shared__ volatile int s[20000]; s[*out] = 1; *out = s[0]; }",
            "80000 bytes of static shared memory.*49152",
        ),
    ],
)
def test_what_a_gpu_would_not_link_is_refused(source, complaint):
    with pytest.raises(oro.CompileError, match=complaint):
        oro.Program(source).kernel("k")


def test_each_load_has_its_own_variables_and_is_unloaded(context):
    def images():
        return Path("/proc/self/maps").read_text().count("orochi-kernels")

    program = oro.Program("""
template <class T> __device__ T next() { static T calls; return ++calls; }
__device__ int total = 10;
__global__ void k(int* out) { *out = (total += 10) + next<int>(); }""")
    assert [result_of(program), result_of(program)] == [21, 32]
    before = images()
    for _ in range(3):
        other = context.device.create_context()
        with other:
            assert result_of(program) == 21
        other.close()
    assert images() <= before


def test_the_host_may_write_a_const_variable():
    table = oro.Program("__constant__ const int table[2] = {1, 2};").symbol("table", np.int32)
    oro.copy(table, np.array([3, 4], np.int32))
    assert table.numpy().tolist() == [3, 4]


@pytest.mark.parametrize("name", ["half", "bfloat16"])
def test_16_bit_floats_saturate_as_integers(name):
    source = f"""
__global__ void k(const float* in, long long* out) {{
    const auto x = __float2{name}(in[threadIdx.x]);
    out += 3 * threadIdx.x;
    out[0] = __{name}2int_rn(x), out[1] = __{name}2uint_rz(x), out[2] = __{name}2ll_rz(x);
}}"""
    out = np.zeros((3, 3), np.int64)
    oro.Program(source).kernel("k")[1, 3](np.array([-2.5, np.inf, -np.inf], np.float32), out)
    assert out.tolist() == [[-2, 0, -2], [2**31 - 1, 2**32 - 1, 2**63 - 1], [-(2**31), 0, -(2**63)]]
