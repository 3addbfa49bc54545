"""A drain waits for each stream by itself, and does not count on the driver's free to wait."""

import threading

import pytest

import orochi_py as oro
from support.isolation import on_threads, wait_until

pytestmark = pytest.mark.layers("cuda-standin")
UNKNOWN = 999


@pytest.mark.parametrize("where", ["a stream", "a stream that has gone", "the default stream"])
def test_a_module_is_unloaded_only_after_its_kernels_have_run(cuda, where):
    context = oro.device().create_context()
    with context:
        holder = [oro.Program("__global__ void nothing() {}").kernel("nothing")]
        stream = None if where == "the default stream" else oro.Stream()
        holder[0][1, 1, stream]()
        cuda.hold(stream.handle if stream else 0)
        holder[0][1, 1, stream]()
    if where == "a stream that has gone":
        stream.close()
    cuda.clear_records()
    # With no allocation there is no free, whose wait would hide a missing one.
    cuda.fail_call("cuMemAlloc", UNKNOWN)
    dropped = threading.Event()

    def release():
        wait_until(lambda: cuda.blocked_threads() or dropped.is_set())
        unloaded = cuda.call_count("cuModuleUnload")
        cuda.release_all()
        return unloaded

    assert on_threads(lambda: (holder.clear(), dropped.set()), release)[1] == 0
    assert (cuda.launch_count(), cuda.call_count("cuModuleUnload")) == (1, 1)
