"""NumPy and the buffer protocol, both ways."""

import array
import ctypes
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support.producers import OnlyDLPack

on_cpu = pytest.mark.layers("cpu")
each_way = pytest.mark.parametrize("offer", [np.asarray, OnlyDLPack, memoryview])


@on_cpu
@each_way
def test_kernels_work_in_place(kernels, offer):
    whole, flags = np.arange(6, dtype=np.float32), np.array([True, False])
    halves, numbers = np.array([1.5, -3], np.float16), np.array([1 + 2j], np.complex64)
    kernels.add[1, 32](offer(whole[1:3]), offer(whole[4:]), 2)
    kernels.add[1, 32](offer(whole[:0]), offer(whole[:0]), 0)
    kernels.invert[1, 32](offer(flags), 2)
    kernels.twice_half[1, 32](offer(halves), 2)
    kernels.conjugate[1, 32](offer(numbers), 1)
    assert whole.tolist() == [0, 5, 7, 3, 4, 5]
    assert (flags.tolist(), halves.tolist(), numbers.tolist()) == ([False, True], [3, -6], [1 - 2j])


@each_way
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float64", "complex64"])
def test_a_round_trip_keeps_memory_dtype_and_strides(offer, dtype):
    values = np.arange(24).astype(dtype).reshape(4, 6)[::-1, 1::2].T
    view = oro.asbuffer(offer(values))
    for back in (np.from_dlpack(view), np.asarray(view)):
        assert (back.ctypes.data, back.strides, back.dtype) == (
            values.ctypes.data,
            values.strides,
            values.dtype,
        )
    np.testing.assert_array_equal(oro.to_device(offer(values)).numpy(), values)


@each_way
@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs NumPy's versioned DLPack")
def test_read_only_stays_so(offer):
    values = np.zeros(4, np.float32)
    values.flags.writeable = False
    view = oro.asbuffer(offer(values))
    assert view.read_only and not np.from_dlpack(view).flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        oro.copy(offer(values), oro.zeros(4, np.float32))


@each_way
def test_a_view_keeps_the_array_and_no_longer(offer):
    values = np.ones(4)
    alive, back = weakref.ref(values), np.from_dlpack(oro.asbuffer(offer(values)))
    del values
    assert alive() is not None
    del back
    assert alive() is None


def test_numpy_takes_pinned_memory_once_our_work_is_done():
    stream, pinned = oro.Stream(), oro.zeros(4, np.float32, kind="pinned")
    oro.copy(pinned, oro.to_device(np.ones(4, np.float32)), stream=stream)
    values = np.from_dlpack(pinned)
    assert values.ctypes.data == pinned.ptr
    pinned.close()
    assert values.tolist() == [1] * 4


def test_the_standard_librarys_buffers():
    source = oro.to_device(array.array("h", [1, -2]))
    target = (ctypes.c_int16 * 2)()
    oro.copy(target, source)
    assert list(target) == [1, -2]
    assert oro.asbuffer(b"ab").read_only

    growable = bytearray(2)
    with oro.asbuffer(growable) as view:
        view.fill(7)
        with pytest.raises(BufferError):
            growable.append(0)
    growable.append(0)
    assert growable == b"\7\7\0"
