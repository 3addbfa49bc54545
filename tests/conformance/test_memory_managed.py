"""Advice, prefetching and attaching, which only managed memory takes."""

import mmap

import numpy as np
import pytest

import orochi_py as oro

PAGE = mmap.PAGESIZE


@pytest.fixture
def managed():
    return oro.zeros(16 * PAGE, np.uint8, kind="managed")


def query(buffer, attribute):
    return oro.range_attribute(buffer, buffer.nbytes, attribute)


@pytest.mark.needs("managed_advice")
def test_advice_is_set_queried_and_cleared(managed):
    device, advice = oro.device(), oro.Advice
    managed.advise(advice.SET_READ_MOSTLY)
    assert query(managed, "read_mostly") is True
    managed.advise("unset_read_mostly")
    assert query(managed, "read_mostly") is False

    for place, answer in ((device, device), (None, "host")):
        managed.advise(advice.SET_PREFERRED_LOCATION, place)
        assert query(managed, "preferred_location") == answer
    managed.advise(advice.UNSET_PREFERRED_LOCATION)
    assert query(managed, "preferred_location") is None

    managed.advise(advice.SET_ACCESSED_BY, device)
    assert device in query(managed, "accessed_by")
    managed.advise(advice.UNSET_ACCESSED_BY, device)
    assert device not in query(managed, "accessed_by")


@pytest.mark.needs("managed_advice")
def test_advice_on_a_view_covers_its_pages_alone():
    managed = oro.zeros(256 << 10, np.uint8, kind="managed")
    managed[128 << 10 :].advise("set_read_mostly")
    assert query(managed[128 << 10 :], "read_mostly") is True
    assert query(managed[: 64 << 10], "read_mostly") is False


@pytest.mark.needs("managed_advice")
@pytest.mark.parametrize("with_stream", [False, True])
def test_prefetch_moves_and_keeps_the_contents(managed, with_stream):
    stream = oro.Stream() if with_stream else None
    managed.fill(3)
    for place, answer in ((oro.device(), oro.device()), (None, "host")):
        managed.prefetch(place, stream=stream)
        managed.synchronize()
        assert query(managed, "last_prefetch_location") == answer
    managed[:0].prefetch(None)
    assert (np.asarray(managed) == 3).all()


def test_managed_memory_attaches_to_a_stream_the_host_and_all(managed):
    stream = oro.Stream()
    managed[5:].attach(stream)
    managed.fill(1, stream=stream)
    managed.attach(stream, "host")
    np.asarray(managed)[0] = 2
    managed.attach(stream, oro.Attach.GLOBAL)
    assert managed[:2].numpy().tolist() == [2, 1]
    with pytest.raises(ValueError, match="needs a stream"):
        managed.attach()


@pytest.mark.parametrize(
    "operation", [lambda b: b.advise("set_read_mostly"), lambda b: b.prefetch(None), lambda b: b.attach()]
)
def test_only_managed_memory_takes_advice(operation):
    with pytest.raises(ValueError, match="needs managed memory"):
        operation(oro.empty(8, np.uint8))
