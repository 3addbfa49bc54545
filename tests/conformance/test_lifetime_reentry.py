"""A free runs Python code, an owner's finalizer or a warning's handler, which may call the library again."""

import threading
import warnings

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import in_own_process, wait_until
from support.other_library import RawCuda
from support.standin import standin

pytestmark = pytest.mark.layers("cuda-standin")
OUT_OF_MEMORY, UNKNOWN = 2, 999


def must_return(function):
    """On a thread, since a deadlock cannot be interrupted."""
    returned = []
    threading.Thread(target=lambda: returned.append(function()), daemon=True).start()
    wait_until(lambda: returned, seconds=10)


@in_own_process
def test_an_owner_that_is_let_go_for_want_of_memory_may_grow_the_same_range():
    memory, stream, plain = oro.VirtualMemory(1 << 26), oro.Stream(), oro.empty(8, np.uint8, pooled=False)

    class Owner:
        def __del__(self):
            memory.grow(2 * memory.granularity)

    with standin().held(stream.handle):
        oro.Buffer.from_pointer(plain.ptr, 8, np.uint8, Owner()).fill(1, stream=stream)
    assert memory.mapped == 0
    standin().fail_call("cuMemCreate", OUT_OF_MEMORY)
    must_return(lambda: memory.grow(1))
    assert memory.mapped == 2 * memory.granularity


@in_own_process
def test_the_warning_of_a_failure_on_a_foreign_stream_may_use_that_stream():
    oro.device().primary_context.make_current()
    plain, handle = oro.empty(8, np.uint8, pooled=False), RawCuda().get("cuStreamCreate", 1)

    class Array:
        """It names its stream by the handle alone."""

        def __init__(self):
            self.__cuda_array_interface__ = {**plain.__cuda_array_interface__, "stream": handle}

    array, seen = Array(), []
    warnings.simplefilter("always")
    warnings.showwarning = lambda message, *_: seen.append((str(message), oro.asbuffer(array).ptr))

    def fail_as_the_stream_is_let_go():
        view = oro.asbuffer(array)
        standin().fail_call("cuStreamIsCapturing", UNKNOWN)
        view.close()

    must_return(fail_as_the_stream_is_let_go)
    assert [("another library's stream" in message, address) for message, address in seen] == [
        (True, plain.ptr)
    ]
