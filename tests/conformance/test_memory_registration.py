"""Pinning and mapping the caller's own memory."""

import mmap

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import noise, same_bytes, whole_pages
from support.launches import PROGRAM

PAGE = mmap.PAGESIZE


@pytest.mark.needs("host_register")
@pytest.mark.parametrize("portable", [False, True])
def test_registration_lasts_until_closed(portable, no_leak):
    array = whole_pages(2 * PAGE)
    for value in (1, 2):
        with oro.register_host(array, portable=portable) as buffer:
            assert (buffer.ptr, buffer.kind) == (array.ctypes.data, oro.MemoryKind.PINNED)
            info = oro.pointer_info(array.ctypes.data + 5)
            assert (info.kind, info.host_address) == (oro.MemoryKind.PINNED, buffer.ptr + 5)
            assert oro.resolve_pointer(buffer.ptr + 5).address == buffer[5:].device_ptr
            stream = oro.Stream()
            buffer[::2].fill(value, stream=stream)
        assert array[:4].tolist() == [value, 0, value, 0]
        assert oro.pointer_info(array.ctypes.data).kind == oro.MemoryKind.UNREGISTERED


@pytest.mark.needs("host_register")
def test_registration_keeps_the_array_its_strides_and_its_misalignment():
    array = whole_pages(2 * PAGE)[3:-5].view(np.uint32).reshape(2, -1)[::-1, ::2]
    array[...] = noise(array.shape, np.uint32)
    expected, strides = array.copy(), array.strides
    buffer = oro.register_host(array)
    del array
    assert buffer.strides == strides
    assert same_bytes(oro.to_device(buffer).numpy(), expected)
    assert oro.register_host(np.empty((0, 3))).shape == (0, 3)


@pytest.mark.runs_kernels
@pytest.mark.needs("host_register")
def test_a_kernel_writes_registered_memory():
    array = whole_pages(PAGE)
    with oro.register_host(array) as buffer:
        PROGRAM.kernel("increment")[1, 32](buffer[8:])
    assert array[7:41].tolist() == [0] + [1] * 32 + [0]


@pytest.mark.needs("host_register")
@pytest.mark.parametrize(
    "second", [np.s_[PAGE : 3 * PAGE], np.s_[PAGE + 8 : PAGE + 16], np.s_[: 2 * PAGE], np.s_[:]], ids=str
)
def test_memory_cannot_be_registered_twice(second, no_leak):
    array = whole_pages(4 * PAGE)
    with oro.register_host(array[PAGE : 3 * PAGE]) as first:
        with pytest.raises(ValueError, match="already registered"):
            oro.register_host(array[second])
        assert oro.pointer_info(first.ptr).kind == oro.MemoryKind.PINNED


@pytest.mark.needs("host_register")
@pytest.mark.parametrize("part", [np.s_[:PAGE], np.s_[PAGE : 2 * PAGE], np.s_[2 * PAGE :]], ids=str)
def test_an_array_that_is_partly_registered_still_copies(part):
    array, values = whole_pages(3 * PAGE), noise(3 * PAGE)
    with oro.register_host(array[part]):
        for stream in (None, oro.Stream()):
            array[...] = 0
            oro.copy(array, oro.to_device(values), stream=stream)
            assert same_bytes(oro.to_device(array, stream=stream).numpy(), values)


@pytest.mark.parametrize("kind", ["device", "pinned", "managed"])
def test_the_drivers_own_memory_cannot_be_registered(kind):
    buffer = oro.empty(PAGE, np.uint8, kind=kind)
    for given in [buffer] if kind == "device" else [buffer, np.asarray(buffer)]:
        with pytest.raises(ValueError, match="already"):
            oro.register_host(given)


def test_read_only_registration():
    array = whole_pages(PAGE)
    array[...] = 7
    array.flags.writeable = False
    with pytest.raises(ValueError, match="read_only=True"):
        oro.register_host(array)
    if not oro.device().supports("host_register_read_only"):
        with pytest.raises(oro.UnsupportedError, match=r"(?i)read_only"):
            oro.register_host(array, read_only=True)
        return
    buffer = oro.register_host(array, read_only=True)
    assert buffer[1:].read_only
    assert not np.asarray(buffer).flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        buffer.fill(0)
    assert same_bytes(oro.to_device(buffer).numpy(), array)


@pytest.mark.layers("cpu", "cuda-standin", "hip-standin")
def test_the_io_memory_flag_is_accepted():
    """A real driver wants the memory of another PCI device for it."""
    assert oro.register_host(whole_pages(PAGE), io_memory=True).kind == oro.MemoryKind.PINNED


@pytest.mark.layers("cuda-standin")
def test_the_device_may_see_host_memory_at_another_address():
    for buffer in (
        oro.register_host(whole_pages(PAGE)),
        oro.zeros(PAGE, np.uint8, kind="pinned", write_combined=True),
    ):
        assert buffer.device_ptr != buffer.ptr
        assert buffer[9:].device_ptr == buffer.device_ptr + 9
        stream = oro.Stream()
        buffer[1:3].fill(4, stream=stream)
        oro.copy(buffer[2:4], buffer[1:3], stream=stream)
        assert np.asarray(buffer)[:5].tolist() == [0, 4, 4, 4, 0]
