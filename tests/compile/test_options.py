"""Options that are spelled once, defines, and the targets that a compiler refuses."""

import os
import subprocess
import sys

import pytest

import orochi_py as oro

EMPTY = "__global__ void k() {}"


def test_common_options_and_defines_reach_every_compiler(target):
    text = """
        static_assert(__cplusplus > 201703L && FLAG == 1 && N == 3 && SQUARE(N) == 9, "");
        static_assert(sizeof(T) == 8 && sizeof(WORDS) == 13, "");
        __global__ void k(T*) {}"""
    options = ["--std=c++20", "--use_fast_math", "-lineinfo", "-O2", "-DFLAG", "-D", "N=3"]
    defines = {"T": "double", "SQUARE(v)": "((v) * (v))", "WORDS": '"$(echo) `a`;"', "value": "1"}
    assert oro.Program(text, options=options, defines=defines).compile(target) == ""


def test_fast_math_reaches_hiprtc(need):
    text = "static_assert(__FAST_MATH__ == 1);"
    assert oro.Program(text, options=["--use_fast_math"]).compile(need("gfx90a")) == ""


def test_fast_math_reaches_nvrtc(tmp_path, need):
    def saved_size(*options):
        text = "__global__ void k(float* p) { *p = sinf(*p) / p[1]; }"
        oro.Program(text, options=options).save(tmp_path / "k.orochi", targets=[need("sm_90")])
        return (tmp_path / "k.orochi").stat().st_size

    assert saved_size("-ffast-math") == saved_size("--use_fast_math") < saved_size()


def test_an_unknown_option_is_the_compilers_to_refuse(target):
    with pytest.raises(oro.CompileError, match="no-such-option"):
        oro.Program(EMPTY, options=["--no-such-option"]).compile(target)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"defines": {"1st": "1"}}, "not a macro's name"),
        ({"defines": {"A B": "1"}}, "not a macro's name"),
        ({"defines": {"": "1"}}, "not a macro's name"),
        ({"defines": {"A": "1\n#error"}}, "newline"),
        ({"defines": {"A": "1\0"}}, "NUL"),
        ({"defines": {"A": "1\\"}}, "backslash"),
        ({"options": ["-D"]}, "needs a value"),
        ({"options": ["-O2\0"]}, "NUL"),
        ({"options": ["-std=c++7"]}, r"unknown C\+\+ standard"),
        ({"instantiate": [" "]}, "empty"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, message):
    with pytest.raises(ValueError, match=message):
        oro.Program(EMPTY, **settings)


@pytest.mark.parametrize(
    ("unknown", "message"),
    [
        ("sm_20", "knows only .*sm_90"),
        ("sm_", "knows only .*sm_90"),
        ("gfx9999", "knows only .*gfx90a"),
        ("gfx9-generic", "knows only .*gfx90a"),
        ("gfx1100:xnack+", "lacks that feature"),
        ("gfx90a:turbo+", "only :sramecc and :xnack"),
    ],
)
def test_an_unknown_architecture_is_refused(need, unknown, message):
    need("sm_90" if unknown.startswith("sm_") else "gfx90a")
    with pytest.raises(oro.UnsupportedError, match=message):
        oro.Program(EMPTY).compile(unknown)


@pytest.mark.parametrize(
    ("gpu", "options"),
    [
        ("sm_90", ["-arch=sm_75"]),
        ("gfx90a", ["--offload-arch=gfx9999"]),
        ("gfx90a", ["--gpu-architecture=gfx9999"]),
        ("gfx90a", ["-mcpu=gfx9999"]),
        ("gfx90a", ["-Xclang", "-target-cpu", "-Xclang", "gfx9999"]),
        ("gfx90a", ["-mllvm", "-no-such-option"]),
    ],
)
def test_an_option_cannot_change_the_architecture_or_end_the_process(need, gpu, options):
    with pytest.raises(oro.CompileError, match="is not allowed"):
        oro.Program(EMPTY, options=options).compile(need(gpu))


@pytest.mark.parametrize(("variable", "gpu"), [("NVRTC", "sm_90"), ("HIPRTC", "gfx90a")])
def test_another_library_is_refused(variable, gpu):
    with open("/proc/self/maps") as maps:
        libm = next(line.split()[-1] for line in maps if "/libm.so" in line)
    code = f"import orochi_py as oro; oro.Program({EMPTY!r}).compile({gpu!r})"
    environment = {**os.environ, f"OROCHI_{variable}_LIBRARY": libm}
    command = [sys.executable, "-c", code]
    result = subprocess.run(command, check=False, env=environment, capture_output=True, text=True)
    assert "BackendUnavailableError" in result.stderr
    assert f"IT IS NOT {variable}" in result.stderr.upper()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sm_90", ["-Xptxas", "-O1", "-Xptxas", "-v"]),
        ("sm_90", ["--ptxas-options", "-O1", "--ptxas-options", "-v"]),
        ("gfx90a", ["-Xclang", "-O1"]),
        ("cpu", ["-Xlinker", "-O1"]),
        ("cpu", ["-Xassembler", "-Ifolder"]),
    ],
)
def test_an_option_for_another_tool_is_not_taken_for_a_common_one(need, name, options):
    program = oro.Program("static_assert(N == 3);" + EMPTY, options=[*options, "-DN=3"])
    assert program.kernel("k", target=need(name)).name == "k"


def test_the_last_of_define_and_undefine_holds(target):
    text = """
        #if defined(A) || defined(F) || defined(_E)
        #error still defined
        #endif
        static_assert(B == 2 && C == 3);"""
    options = ["-DA", "-DF(x)=x", "-D_E", "-UA", "-U", "F", "--undefine-macro=_E", "-UB", "-DB=2", "-UC"]
    assert oro.Program(text, options=options, defines={"C": 3}).compile(target) == ""


def test_a_source_may_define_the_limits_for_itself(target):
    text = """static_assert(INT_MAX == 2147483647);
        #define INT_MAX \\
            7
        #if 0
        #define FLT_MAX 1
        #endif
        #include "own.h"
        static_assert(INT_MAX == 7 && FLT_MAX > 1e38f && M_PI == 3 && CHAR_BIT == 9 && __LINE__ == 8);"""
    headers = {"own.h": "#define M_PI 3 /* Near\nenough. */\nstatic_assert(__LINE__ == 3);"}
    assert oro.Program(text, headers=headers, defines={"CHAR_BIT": 9}).compile(target) == ""


def test_relocatable_code_must_define_what_it_calls(need):
    text = '__device__ float damping(float); __global__ void k(float* p) { printf("%f", damping(*p)); }'
    with pytest.raises(oro.CompileError, match=r"nothing defines damping\(float\)$"):
        oro.Program(text, options=["-rdc=true"]).compile(need("sm_90"))
