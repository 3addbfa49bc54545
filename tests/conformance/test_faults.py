"""A kernel's fault reaches someone, with the names of the kernels that may have caused it."""

import re
import warnings

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM
from support.process import run_python

on_the_standin = pytest.mark.layers("cuda-standin")
ILLEGAL_ADDRESS = 700
SOURCE = """
__global__ void sound(int* p) { *p = 1; }
__global__ void stray(int* p) { *(volatile int*)(size_t)blockDim.x = 1; }
__global__ void greet(int* p) { printf("thread %d\\n", (int)threadIdx.x); }
"""
SCRIPT = f"""
program = oro.Program({SOURCE!r})
sound, stray, greet = map(program.kernel, ["sound", "stray", "greet"])
out = oro.zeros(1, "i4")
"""
really_faults = pytest.mark.layers("cpu", "gpu")


@pytest.fixture
def context():
    with oro.device().create_context() as own:
        yield own


def suspects(cuda, wait):
    cuda.fail_next_wait(ILLEGAL_ADDRESS)
    with pytest.raises(oro.DriverError, match="a kernel faulted") as caught:
        wait()
    cuda.clear_faults()
    return "".join(re.findall(r"since the last good wait: (.*?)\): ", str(caught.value)))


@on_the_standin
@pytest.mark.parametrize(
    "wait",
    [
        lambda stream: stream.synchronize(),
        lambda stream: stream.done,
        lambda stream: stream.record().synchronize(),
        lambda stream: stream.context.synchronize(),
    ],
)
def test_the_error_names_what_was_launched_since_the_last_good_wait(cuda, context, wait):
    stream, values = oro.Stream(), oro.zeros(1, np.int32)
    PROGRAM.kernel("nothing")[1, 1, stream]()
    wait(stream)
    for _ in range(3):
        PROGRAM.kernel("add")[1, 1, stream](values, 1)
        PROGRAM.kernel("tally")[1, 1, stream](1)
    assert suspects(cuda, lambda: wait(stream)) == "add, tally"


@on_the_standin
def test_a_wait_clears_only_the_launches_that_it_waited_for(cuda, context):
    first, second = oro.Stream(), oro.Stream()
    PROGRAM.kernel("nothing")[1, 1, first]()
    event = first.record()
    PROGRAM.kernel("tally")[1, 1, first](1)
    event.synchronize()
    second.synchronize()
    assert suspects(cuda, second.synchronize) == "tally"


@on_the_standin
def test_a_graph_is_named_by_its_kernels_once_it_is_launched(cuda, context):
    stream = oro.Stream()
    with stream.capture() as graph:
        PROGRAM.kernel("tally")[1, 1, stream](1)
        PROGRAM.kernel("nothing")[1, 1, stream]()
    assert suspects(cuda, stream.synchronize) == ""
    graph.launch(stream)
    assert suspects(cuda, stream.synchronize) == "a graph of [nothing, tally]"


@on_the_standin
@pytest.mark.parametrize("code", [700, 226, 721, 810, 911])
def test_after_any_fatal_error_objects_are_dropped_quietly(cuda, code):
    stream = oro.Stream(oro.device().create_context())
    buffers = [oro.zeros(4, np.int32, stream=stream, pooled=pooled) for pooled in (True, False)]
    cuda.fail_next_wait(code)
    with pytest.raises(oro.DriverError, match="given up" if code > 800 else "a kernel faulted") as caught:
        stream.synchronize()
    assert caught.value.code == code
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        del buffers, stream, caught
        oro.live_handles()


def fault_and_then(drop):
    stream = oro.Stream()
    arguments = {
        "a NumPy array": lambda: np.zeros(1, np.int32),
        "plain memory": lambda: oro.empty(1, np.int32, pooled=False),
        "pool memory": lambda: oro.empty(1, np.int32),
    }
    oro.Program(SOURCE).kernel("stray")[1, 1, stream](arguments[drop]())


@pytest.mark.layers("cpu")
@pytest.mark.parametrize("drop", ["a NumPy array", "plain memory", "pool memory"])
def test_no_release_uses_up_the_report_of_a_fault(context, drop):
    fault_and_then(drop)
    with pytest.raises(oro.DriverError, match="last good wait: stray"):
        context.synchronize()


@pytest.mark.layers("cpu")
def test_a_context_that_ends_with_a_fault_that_nobody_saw_warns():
    with pytest.warns(RuntimeWarning, match="stray"), oro.device().create_context():
        fault_and_then("pool memory")


@really_faults
def test_a_fault_that_nobody_saw_is_written_at_exit():
    said = run_python(SCRIPT + "sound[1, 1](out); out.numpy(); stray[1, 1, oro.Stream()](out)").stderr
    assert re.fullmatch(r"orochi_py: at exit: a kernel faulted .*last good wait: stray\).*\n", said), said


@pytest.mark.layers("cpu", "gpu")
def test_what_a_kernel_prints_appears_without_a_wait():
    printed = run_python(SCRIPT + "stream = oro.Stream(); greet[1, 2, stream](out)").stdout
    assert sorted(printed.splitlines()) == ["thread 0", "thread 1"]


@on_the_standin
def test_exit_waits_for_the_streams_that_have_launches():
    code = """
        from support.launches import PROGRAM
        from support.standin import standin

        stream = oro.Stream()
        PROGRAM.kernel("nothing")[1, 1, stream]()
        standin().fail_next_wait(700)
    """
    assert "at exit: a kernel faulted" in run_python(code).stderr


@really_faults
def test_a_blocking_launch_raises_its_own_fault_but_does_not_wait_in_a_capture():
    code = """
stream = oro.Stream()
with stream.capture() as graph:
    sound[1, 1, stream](out)
graph.launch(stream)
for _ in range(2):
    sound[1, 1](out)
try:
    stray[1, 1](out)
except oro.DriverError as error:
    print(error)
"""
    done = run_python(SCRIPT + code, OROCHI_LAUNCH_BLOCKING=1)
    assert "last good wait: stray)" in done.stdout
    assert done.stderr == ""


def test_launch_blocking_is_0_or_1():
    said = run_python("oro.device()", OROCHI_LAUNCH_BLOCKING="yes", check=False).stderr
    assert "OROCHI_LAUNCH_BLOCKING must be 0 or 1, not 'yes'" in said
