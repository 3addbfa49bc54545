"""Small copies of pinned memory, which on CUDA end when a word that the stream writes is seen."""

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import noise, whole_pages
from support.isolation import in_own_process, on_threads
from support.other_library import on_cuda
from support.stalls import stalled

on_the_standin = pytest.mark.layers("cuda-standin")
ILLEGAL_ADDRESS, NOT_SUPPORTED = 700, 801


def ends(size, context=None):
    """A device buffer, a pinned one, and NumPy's view of that, through which nothing waits."""
    pinned = oro.empty(size, np.uint8, kind="pinned", context=context)
    return oro.empty(size, np.uint8, context=context), pinned, np.asarray(pinned)


def round_trips(device, pinned, host, count, seed=0):
    patterns = [noise(host.size, seed=seed + turn) for turn in range(3)]
    for turn in range(count):
        expected = patterns[turn % 3]
        host[:] = expected
        oro.copy(device, pinned)
        host[:] = 0
        oro.copy(pinned, device)
        # The end is written last, so it is read first.
        assert host[-1] == expected[-1]
        assert np.array_equal(host, expected)


@pytest.mark.parametrize("size", [1, 8, 4097, 64 << 10, 1 << 20, (1 << 20) + 1])
def test_the_host_memory_is_done_with_when_the_copy_returns(size):
    round_trips(*ends(size), count=60)


@pytest.mark.needs("host_register")
def test_registered_memory_too():
    host = whole_pages(8192)
    round_trips(oro.empty(8192, np.uint8), oro.register_host(host), host, count=60)


def test_threads_that_share_a_context_each_wait_for_their_own_copy():
    def job(seed):
        return lambda: round_trips(*ends(32 << 10), count=100, seed=seed)

    on_threads(*(job(10 * index) for index in range(4)))


def test_a_copy_behind_long_work_waits_for_all_of_it():
    device, pinned, host = ends(64)
    stream = oro.Stream()
    round_trips(device, pinned, host, count=1)
    with stalled(stream):
        device.fill(7, stream=stream)
        oro.copy(pinned, device)
        assert (host == 7).all()


@on_the_standin
def test_the_driver_is_not_asked_to_wait(cuda):
    device, pinned, host = ends(64)
    cuda.clear_records()
    round_trips(device, pinned, host, count=1)
    counts = cuda.call_counts()
    assert counts["cuStreamWriteValue32"] == 2
    assert not {"cuStreamSynchronize", "cuMemcpyHtoD", "cuMemcpyDtoH", "cuMemHostAlloc"} & set(counts)


@on_the_standin
def test_a_device_that_cannot_write_the_word_is_asked_once(cuda):
    device, pinned, host = ends(64, oro.device().create_context())
    cuda.clear_records()
    cuda.fail_call("cuStreamWriteValue32", NOT_SUPPORTED)
    round_trips(device, pinned, host, count=3)
    assert cuda.call_count("cuStreamWriteValue32") == 1


@on_the_standin
def test_a_fault_in_earlier_work_is_raised(cuda):
    context = oro.device().create_context()
    device, pinned, _ = ends(64, context)
    cuda.fail_call("cuStreamQuery", ILLEGAL_ADDRESS)
    with cuda.held(0, context.handle), pytest.raises(oro.DriverError, match="a kernel faulted"):
        oro.copy(pinned, device)


@pytest.mark.layers("gpu")
@on_cuda
@in_own_process
def test_a_real_fault_is_raised_though_the_word_never_comes():
    device, pinned, _ = ends(64)
    oro.Program("__global__ void stray(int* p) { *p = 1; }").kernel("stray")[1, 1](None)
    with pytest.raises(oro.DriverError, match="a kernel faulted"):
        oro.copy(pinned, device)
