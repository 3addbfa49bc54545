"""Keeps a stream's work from running, so that a missing wait shows.

`held` lasts for its whole block, so that thread must not wait for the stream. `stalled` also ends by itself.
"""

import contextlib
import functools
import gc
import threading

import numpy as np

import orochi_py as oro
from support.launches import PROGRAM
from support.layers import LAYER
from support.standin import standin

# It gives up after a second or so: a driver call that waits for the whole device must not hang the test.
SOURCE = """
__global__ void spin(const volatile int* released) {
    const long long start = clock64();
    while (!*released && clock64() - start < 2000000000LL) {}
}"""


@functools.cache
def _spin():
    return oro.Program(SOURCE).kernel("spin")


def _stall(stream):
    """Gives the call that ends the stall. It keeps no reference to the stream."""
    if LAYER == "cuda-standin":
        standin().hold(stream.handle)
        return standin().release_all
    if LAYER == "hip-standin":
        standin().hold()
        PROGRAM.kernel("nothing")[1, 1, stream]()
        return standin().release
    if LAYER == "gpu":
        flag = oro.zeros(1, np.int32, kind="pinned", context=stream.context)
        released = np.asarray(flag)
        _spin()[1, 1, stream](flag)
        return lambda: released.fill(1)
    return lambda: None  # The cpu back end has run its work when the call returns.


@contextlib.contextmanager
def _ending(release, seconds):
    timer = threading.Timer(seconds, release)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        release()


def stalled(stream, seconds=0.05):
    """For `with`. The stall ends with the block or after `seconds`, so the block may wait for the stream."""
    return _ending(_stall(stream), seconds)


@contextlib.contextmanager
def held(stream):
    """Work queued on `stream` in the block does not run before the block ends.

    Load kernels and allocate first: a real driver may wait for the whole context in those calls.
    """
    gc.collect()
    oro.live_handles()  # Finishes postponed frees, which may wait in the same way.
    if LAYER == "cuda-standin":
        with standin().held(stream.handle):
            yield
    elif LAYER == "hip-standin":
        launcher = PROGRAM.kernel("nothing")[1, 1, stream]
        launcher()
        stream.synchronize()
        with standin().held():
            launcher()
            yield
    else:
        gate = threading.Event()
        stream.add_callback(lambda: gate.wait(10))
        try:
            yield
        finally:
            gate.set()
