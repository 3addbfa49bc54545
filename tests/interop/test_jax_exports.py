"""How launches outside of tracing hold JAX's arrays, with a type that plays JAX's on a stand-in."""

import pytest

import orochi_py as oro
from support import producers
from support.layers import STANDINS
from support.stalls import held
from support.vendor import DEFAULT_STREAM, DEVICE_TYPE

pytestmark = pytest.mark.layers(*STANDINS)


class LikeJax(producers.OldCapsule):
    __module__ = "jaxlib"
    is_gone = False

    def __init__(self, memory):
        super().__init__(memory.ptr, (DEVICE_TYPE, 0))

    def platform(self):
        return "gpu"

    def is_deleted(self):
        return self.is_gone


def test_an_array_is_exported_once_for_each_stream_until_the_next_wait(kernels, memory):
    array, stream = LikeJax(memory), oro.Stream()
    for _ in range(2):
        array.calls.clear()
        for named in (None, stream, None, stream):
            kernels.assign[1, 1, named](None, array, 4)
        assert [asked for asked, _ in array.calls] == [DEFAULT_STREAM, stream.handle] and array.in_use
        stream.context.synchronize()
        assert not array.in_use


def test_exports_last_as_long_as_their_work(kernels, memory):
    arrays, stream = [LikeJax(memory) for _ in range(40)], oro.Stream()
    with held(stream):
        for array in arrays:
            kernels.assign[1, 1, stream](None, array, 4)
        oro.live_handles()
        assert all(array.in_use for array in arrays)
    stream.synchronize()
    assert not any(array.in_use for array in arrays)


@pytest.mark.layers("cuda-standin")
def test_only_a_few_are_kept_without_a_wait(kernels, memory):
    arrays = [LikeJax(memory) for _ in range(100)]
    for array in arrays:
        kernels.assign[1, 1](None, array, 4)
    assert sum(array.in_use for array in arrays) <= 16


def test_it_stays_read_only_and_its_deletion_is_seen(kernels, memory):
    array = LikeJax(memory)
    kernels.assign[1, 1](None, array, 4)
    with pytest.raises(ValueError, match="read-only"):
        kernels.assign[1, 1](array, None, 4)
    array.is_gone = True
    with pytest.raises(ValueError, match="deleted"):
        kernels.assign[1, 1](None, array, 4)
