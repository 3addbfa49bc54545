"""Ctrl-C ends every wait and leaves its objects usable. Other signals' handlers run, and the wait goes on.

The work is held until after the exception has come, so no test depends on how soon that is.
"""

import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM
from support.layers import ASYNCHRONOUS, STANDINS
from support.other_library import RawCuda
from support.stalls import held

asynchronous = pytest.mark.layers(*ASYNCHRONOUS)
on_cpu = pytest.mark.layers("cpu")


@contextlib.contextmanager
def signalled(handler=signal.default_int_handler, number=signal.SIGINT):
    """The signal comes a moment into the block."""
    before = signal.signal(number, handler)
    timer = threading.Timer(0.05, os.kill, [os.getpid(), number])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(number, before)


def interrupt(call):
    with signalled(), pytest.raises(KeyboardInterrupt):
        call()
        for _ in range(2):  # What a release could not raise comes at one of the next instructions.
            pass


def timed(stream):
    start, end = (stream.record(oro.Event(timing=True)) for _ in range(2))
    return end.elapsed_ms(start)


WAITS = {
    "stream": lambda stream, buffer: stream.synchronize(),
    "event": lambda stream, buffer: stream.record().synchronize(),
    "elapsed_ms": lambda stream, buffer: timed(stream),
    "context": lambda stream, buffer: stream.context.synchronize(),
    "buffer": lambda stream, buffer: buffer.synchronize(),
    "set_limit": lambda stream, buffer: stream.context.set_limit("stack_size", 2048),
}


@asynchronous
@pytest.mark.parametrize("name", WAITS)
def test_ctrl_c_ends_a_wait(name, no_leak):
    stream, buffer = oro.Stream(), oro.zeros(4, np.int32)
    buffer.synchronize()
    with held(stream):
        buffer.fill(7, stream=stream)
        interrupt(lambda: WAITS[name](stream, buffer))
        assert not stream.done
    WAITS[name](stream, buffer)
    assert list(buffer.numpy()) == [7] * 4


@pytest.mark.layers(*STANDINS)
@pytest.mark.parametrize("name", [name for name in WAITS if name != "set_limit"])
def test_ctrl_c_ends_a_wait_beside_another_threads(name, no_leak):
    stream, buffer = oro.Stream(), oro.zeros(4, np.int32)
    buffer.synchronize()
    with ThreadPoolExecutor(1) as other:
        with held(stream):
            buffer.fill(7, stream=stream)
            waiting = other.submit(WAITS[name], stream, buffer)
            assert not wait([waiting], 0.05).done
            interrupt(stream.synchronize)
            assert not stream.done
        waiting.result()
    assert list(buffer.numpy()) == [7] * 4


@asynchronous
def test_ctrl_c_ends_a_wait_for_a_graph():
    stream, buffer = oro.Stream(), oro.zeros(4, np.int32)
    with stream.capture() as graph:
        buffer.fill(7, stream=stream)
    graph.launch(stream)
    with held(stream):
        graph.launch(stream)
        interrupt(graph.close)
        assert not stream.done
    assert list(buffer.numpy()) == [7] * 4


@asynchronous
def test_a_free_that_is_interrupted_is_made_later(no_leak):
    stream, source = oro.Stream(), oro.to_device(np.arange(4), pooled=False)
    target = oro.zeros(4, source.dtype)
    target.synchronize()
    with held(stream):
        oro.copy(target, source, stream=stream)
        interrupt(source.close)
        assert not stream.done
    assert list(target.numpy()) == [0, 1, 2, 3]


@pytest.mark.layers("cuda-standin")
@pytest.mark.parametrize("is_closed", [False, True])
def test_ctrl_c_ends_the_wait_at_the_end_of_a_context(cuda, is_closed, no_leak):
    def block():
        with oro.device().create_context() as context:
            PROGRAM.kernel("nothing")[1, 1]()
            cuda.hold()
            PROGRAM.kernel("nothing")[1, 1]()
            if is_closed:
                context.close()

    PROGRAM.kernel("nothing")[1, 1]()
    before = cuda.live_objects().get("context", 0)
    interrupt(block)
    assert cuda.live_objects()["context"] == before + 1
    cuda.release_all()
    oro.live_handles()
    assert cuda.live_objects().get("context", 0) == before


@pytest.mark.layers("cuda-standin")
def test_ctrl_c_ends_a_wait_for_another_librarys_work(cuda):
    raw, buffer = RawCuda(), oro.empty(4, np.uint8, pooled=False)
    with buffer.context as context:
        theirs = raw.get("cuStreamCreate", 1)
        with cuda.held(theirs):
            raw.call("cuMemsetD8Async", buffer.ptr, 7, 4, theirs)
            interrupt(context.synchronize)
        context.synchronize()
        raw.call("cuStreamDestroy_v2", theirs)
    assert list(buffer.numpy()) == [7] * 4


@asynchronous
@pytest.mark.parametrize("name", ["stream", "context"])
def test_a_handler_that_returns_may_use_the_library_and_the_wait_goes_on(name):
    stream, buffer, seen = oro.Stream(), oro.zeros(4, np.int32), []
    buffer.synchronize()
    with contextlib.ExitStack() as holding:
        holding.enter_context(held(stream))
        buffer.fill(7, stream=stream)
        with signalled(lambda *_: (seen.append(stream.done), holding.close()), signal.SIGUSR1):
            WAITS[name](stream, buffer)
        assert seen == [False]
        assert stream.done


@asynchronous
def test_the_wait_raises_what_the_handler_raised():
    def refuse(*_):
        raise TimeoutError("too long")

    stream = oro.Stream()
    buffer = oro.zeros(1, np.int32)
    with held(stream):
        buffer.fill(1, stream)
        with signalled(refuse, signal.SIGUSR1), pytest.raises(TimeoutError, match="too long"):
            stream.synchronize()


SPINNERS = oro.Program("""
__global__ void spin(volatile int* flags) {
    if (blockIdx.x == gridDim.x - 1) while (!flags[0]) {}
    flags[1] = 1;
}
__global__ void spin_at_barriers(volatile int* flags) {
    while (!__syncthreads_or(flags[0])) {}
    flags[1] = 1;
}
__global__ void spin_before_the_grid_meets(volatile int* flags) {
    if (blockIdx.x == gridDim.x - 1) while (!flags[0]) {}
    orochi::grid_sync();
    flags[1] = 1;
}""")
SPINS = {
    "one block": lambda: SPINNERS.kernel("spin")[1, 1],
    "the last of many blocks": lambda: SPINNERS.kernel("spin")[20_000, 32],
    "barriers": lambda: SPINNERS.kernel("spin_at_barriers")[4, 64],
    "cooperative": lambda: SPINNERS.kernel("spin_before_the_grid_meets").launcher(3, 32, cooperative=True),
}


def warm(launcher):
    launcher(np.ones(2, np.int32))
    return launcher


@on_cpu
@pytest.mark.parametrize("name", SPINS)
def test_ctrl_c_stops_a_cpu_kernel_that_never_ends(name):
    launcher, flags = warm(SPINS[name]()), np.zeros(2, np.int32)
    interrupt(lambda: launcher(flags))
    flags[:] = 1, 0
    launcher(flags)
    oro.device().primary_context.synchronize()
    assert flags[1] == 1


@on_cpu
@pytest.mark.parametrize("name", SPINS)
def test_a_cpu_kernel_goes_on_after_a_handler_that_returns(name):
    launcher, flags = warm(SPINS[name]()), np.zeros(2, np.int32)
    with signalled(lambda *_: flags.put(0, 1), signal.SIGUSR1):
        launcher(flags)
    oro.device().primary_context.synchronize()
    assert list(flags) == [1, 1]


@on_cpu
def test_ctrl_c_stops_a_cpu_graph():
    stream, flags = oro.Stream(), oro.zeros(2, np.int32)
    with stream.capture() as graph:
        SPINNERS.kernel("spin")[1, 1, stream](flags)
    interrupt(graph.launch)
    flags[:1].fill(1)
    graph.launch()
    assert list(flags.numpy()) == [1, 1]


@on_cpu
def test_a_handler_cannot_launch_in_the_middle_of_a_cpu_kernel():
    launcher, flags = warm(SPINS["one block"]()), np.zeros(2, np.int32)
    with (
        signalled(lambda *_: (flags.put(0, 1), launcher(flags)), signal.SIGUSR1),
        pytest.raises(oro.DriverError, match="signal handler cannot launch"),
    ):
        launcher(flags)
        oro.device().primary_context.synchronize()
