"""`annotate`, through NVIDIA's real NVTX into a listener of ours, and into a stand-in for ROCTX."""

import inspect
import os
import pickle
import shlex
from pathlib import Path

import pytest

import orochi_py as oro
from support.headers import nvtx_headers
from support.layers import missing_layer
from support.process import run_command, run_python

SCRIPT = """
    import asyncio, contextlib

    @oro.annotate("function")
    def fail():
        raise KeyError

    @oro.annotate("coroutine")
    async def pause():
        await asyncio.sleep(0)

    @oro.annotate("generator")
    def count():
        with oro.annotate("step"):
            pass
        yield

    async def both():
        await asyncio.gather(pause(), pause())

    with oro.annotate("outer \\N{GREEK SMALL LETTER MU}"), contextlib.suppress(KeyError):
        fail()
    asyncio.run(both())
    list(count())
"""
RANGES = [
    *("push outer \N{GREEK SMALL LETTER MU}", "push function", "pop", "pop"),
    *("start coroutine", "start coroutine", "end 1", "end 2"),
    *("start generator", "push step", "pop", "end 3"),
]


def build(source, headers, library):
    library.parent.mkdir(exist_ok=True)
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    source = Path(__file__).with_name(source)
    run_command(
        *compiler,
        "-shared",
        "-fPIC",
        "-isystem",
        headers,
        source,
        "-o",
        library,
        f"-Wl,-soname,{library.name}",
    )
    return library


def test_nsight_would_see_the_ranges(tmp_path):
    listener = build("nvtx_listener.cpp", nvtx_headers(), tmp_path / "listener.so")
    done = run_python(SCRIPT, NVTX_INJECTION64_PATH=listener)
    assert (done.stdout.splitlines(), done.stderr) == (RANGES, "")


@pytest.mark.parametrize(
    ("name", "sign"),
    [
        ("librocprofiler-sdk-roctx.so.1", "ROCP_TOOL_LIBRARIES"),
        ("libroctx64.so.4", "ROCTRACER_DOMAIN"),
        ("librocprofiler-sdk-roctx.so.0", "LD_PRELOAD"),
        ("libroctx64.so.4", "OROCHI_ROCTX_LIBRARY"),
    ],
)
def test_rocprof_would_see_the_ranges(tmp_path, name, sign):
    headers = os.environ.get("OROCHI_TEST_HIP_INCLUDE") or missing_layer("AMD's headers are not there")
    library = build("roctx_standin.cpp", headers, tmp_path / "lib" / name)
    assert run_python(SCRIPT, ROCM_PATH=tmp_path).stdout == ""
    done = run_python(SCRIPT, ROCM_PATH=tmp_path, **{sign: library})
    assert (done.stdout.splitlines(), done.stderr) == (RANGES, "")


def test_a_library_that_cannot_be_had_is_one_warning(tmp_path):
    said = run_python(SCRIPT, OROCHI_NVTX_LIBRARY=tmp_path / "absent.so").stderr
    assert said.count("ranges will not reach the profiler, as OROCHI_NVTX_LIBRARY") == 1


def test_with_no_listener_nothing_is_loaded():
    done = run_python(SCRIPT + "    print(open('/proc/self/maps').read())")
    assert "nvtx" not in done.stdout and "libcuda" not in done.stdout and done.stderr == ""


def test_a_decorated_function_is_what_it_was():
    class Shape:
        @oro.annotate(name="area")
        def area(self, scale=2):
            """The area."""
            return 3 * scale

    assert (Shape().area(), Shape().area(scale=3), Shape.area.__doc__) == (6, 9, "The area.")
    assert str(inspect.signature(Shape().area)) == "(scale=2)"
    assert pickle.loads(pickle.dumps(oro.annotate("a"))).name == "a"


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: oro.annotate(print), TypeError, "a str for the name"),
        (lambda: oro.annotate(), TypeError, "'name'"),
        (lambda: oro.annotate("a\0b"), ValueError, "NUL"),
        (lambda: oro.annotate("\ud800"), UnicodeError, "surrogate"),
        (lambda: oro.annotate("a")(3), TypeError, "decorates a function"),
    ],
)
def test_bad_input(call, error, text):
    with pytest.raises(error, match=text):
        call()
