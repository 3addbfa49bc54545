"""Producers that break their protocol get a clear error, and their deleter runs exactly once."""

import ctypes
import types

import numpy as np
import pytest

import orochi_py as oro
from support import producers
from support.layers import STANDINS
from support.producers import Interface, OldCapsule, Versioned, type_with_table
from support.vendor import DEVICE_TYPE

HOST = np.zeros(4, np.float32)
ON_HOST = (HOST.ctypes.data, (producers.CPU, 0))
WithTable = type_with_table()


@pytest.mark.parametrize("make", [Versioned, OldCapsule, WithTable])
@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"rank": -1}, ValueError, "no valid shape"),
        ({"shape": None, "rank": 1}, ValueError, "no valid shape"),
        ({"shape": (-4,)}, ValueError, "negative size"),
        ({"shape": (1,) * 65, "strides": None}, ValueError, "at most 64 dimensions"),
        ({"shape": (1 << 62, 4), "strides": None}, (ValueError, OverflowError), "shape"),
        ({"strides": (1 << 62,)}, OverflowError, "stride"),
        ({"strides": (3 << 60,)}, OverflowError, "stride"),
        ({"byte_offset": 2**64 - 8}, OverflowError, "byte offset"),
        ({"lanes": 4}, TypeError, "4 lanes"),
        ({"bits": 4}, TypeError, "4 bits"),
        ({"bits": 24}, TypeError, "24 bits"),
        ({"code": 3}, TypeError, "code 3"),
        ({"data": None}, oro.InvalidPointerError, "null"),
    ],
)
def test_a_malformed_tensor(make, fields, error, message):
    array = make(*ON_HOST, **fields)
    with pytest.raises(error, match=message):
        oro.asbuffer(array)
    assert (array.made, array.deleted) == (1, 1)


def test_a_negative_stride_that_was_divided_as_unsigned_is_understood():
    """As CuPy gives it."""
    values = np.arange(4, dtype=np.float32)
    array = Versioned(values[3:].ctypes.data, ON_HOST[1], strides=((2**64 - 4) // 4,))
    assert oro.asbuffer(array).numpy().tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize("make", [Versioned, WithTable])
def test_only_the_major_version_must_be_known(make):
    newer, too_new = make(*ON_HOST, version=(1, 99)), make(*ON_HOST, version=(2, 0), rank=1 << 30)
    assert oro.asbuffer(newer).shape == (4,)
    with pytest.raises(ValueError, match=r"DLPack 2\.0"):
        oro.asbuffer(too_new)
    assert (newer.deleted, too_new.deleted) == (1, 1)


@pytest.mark.parametrize("make", [Versioned, OldCapsule])
def test_a_used_capsule(make):
    array = make(*ON_HOST)
    capsule = array.__dlpack__()
    array.__dlpack__ = lambda **options: capsule
    view = oro.asbuffer(array)
    with pytest.raises(ValueError, match="already been used"):
        oro.asbuffer(array)
    assert array.deleted == 0
    del view
    capsule = None
    assert array.deleted == 1


def test_a_null_deleter_is_allowed():
    array = Versioned(*ON_HOST)
    managed = producers.Managed((1, 0), tensor=array.tensor)
    address = ctypes.addressof(managed)
    array.__dlpack__ = lambda **_: producers.new_capsule(address, producers.VERSIONED, producers.Deleter())
    assert oro.asbuffer(array).numpy().tolist() == [0] * 4


def test_what_is_not_a_dlpack_capsule():
    array = OldCapsule(*ON_HOST)
    array.name = b"something else"
    with pytest.raises(TypeError, match="dltensor_versioned"):
        oro.asbuffer(array)
    assert array.deleted == 1
    array.__dlpack__ = lambda **options: 7
    with pytest.raises(TypeError, match=r"capsule.*int"):
        oro.asbuffer(array)
    for value in (object(), "text", Versioned, np.ndarray, oro.Buffer):
        with pytest.raises(TypeError, match="DLPack"):
            oro.asbuffer(value)
    with pytest.raises(TypeError, match="__dlpack_device__"):
        oro.asbuffer(types.SimpleNamespace(__dlpack__=None))


@pytest.mark.parametrize(
    ("place", "message"), [((7, 0), "device type 7"), ((2**32 + 1, 0), "device type"), ((1,), "pair")]
)
def test_an_unknown_device_is_refused_before_the_export(place, message):
    array = Versioned(*ON_HOST)
    array.place = place
    with pytest.raises(ValueError, match=message):
        oro.asbuffer(array)
    assert array.made == 0


def test_a_capsule_of_another_device_than_was_announced():
    array = Versioned(HOST.ctypes.data, (producers.CUDA, 0))
    array.place = (producers.CPU, 0)
    with pytest.raises(ValueError, match="__dlpack_device__ gave 1"):
        oro.asbuffer(array)
    assert array.deleted == 1


def test_a_table_that_fails_in_silence():
    array = WithTable(*ON_HOST)
    array.result = -1
    with pytest.raises(ValueError, match="without saying why"):
        oro.asbuffer(array)


def test_a_refused_launch_gives_every_array_back(kernels):
    first, second = Versioned(*ON_HOST, code=0), WithTable(*ON_HOST)
    with pytest.raises(TypeError, match="int32"):
        kernels.assign[1, 4](first, second, 4)
    assert [(array.made, array.deleted) for array in (first, second)] == [(1, 1)] * 2


@pytest.mark.layers(*STANDINS)
def test_a_tensor_that_is_not_where_it_says(memory):
    for array, error, message in [
        (Versioned(HOST.ctypes.data, (DEVICE_TYPE, 0)), oro.InvalidPointerError, "driver knows"),
        (Versioned(memory.ptr, (DEVICE_TYPE, 0), shape=(1 << 20,)), ValueError, "outside its allocation"),
        (Versioned(None, (DEVICE_TYPE, 9), shape=(0,)), (IndexError, ValueError), "9"),
    ]:
        with pytest.raises(error, match=message):
            oro.asbuffer(array)
        assert array.deleted == 1


@pytest.mark.parametrize(
    ("entries", "error", "message"),
    [
        *[
            ({key: ...}, ValueError, f"lacks the key '{key}'")
            for key in ("version", "shape", "typestr", "data")
        ],
        ({"version": 4}, ValueError, "version 4"),
        ({"stream": 0}, ValueError, "stream 0"),
        ({"stream": -1}, ValueError, "stream -1"),
        ({"stream": "1"}, TypeError, "stream"),
        ({"mask": HOST}, ValueError, "mask"),
        ({"data": 4096}, ValueError, "pair"),
        ({"data": (-1, False)}, ValueError, "negative"),
        ({"data": (0, False)}, oro.InvalidPointerError, "0x0|null"),
        ({"data": (HOST.ctypes.data, False)}, oro.InvalidPointerError, "driver knows"),
        ({"shape": (-1,)}, ValueError, "negative"),
        ({"shape": (2.0,)}, TypeError, "shape"),
        ({"strides": (4, 4)}, ValueError, "strides"),
        ({"strides": ()}, ValueError, "strides"),
        ({"typestr": 4}, TypeError, "typestr"),
        ({"typestr": ">f4"}, TypeError, "byte order"),
        ({"typestr": "|O"}, TypeError, "Python objects"),
        ({"typestr": "|V8", "descr": [("x", "<f4")]}, ValueError, "descr"),
    ],
)
def test_a_malformed_interface(memory, entries, error, message):
    with pytest.raises(error, match=message):
        oro.asbuffer(Interface(memory.ptr, **entries))


def test_an_interface_that_is_no_dict_or_that_raises():
    class Raises:
        @property
        def __cuda_array_interface__(self):
            raise KeyError("theirs")

    with pytest.raises(TypeError, match="a dict"):
        oro.asbuffer(types.SimpleNamespace(__cuda_array_interface__=[]))
    with pytest.raises(KeyError, match="theirs"):
        oro.asbuffer(Raises())


@pytest.mark.parametrize(
    ("described", "error", "message"),
    [
        ((1, 0), ValueError, "version 1"),
        ((0,), TypeError, "pair"),
        (0, TypeError, "pair"),
        ((0, -5), ValueError, "negative"),
        ((0, None), TypeError, "handle"),
    ],
)
def test_a_malformed_stream(described, error, message):
    with pytest.raises(error, match=message):
        oro.zeros(4, np.float32, stream=types.SimpleNamespace(__cuda_stream__=lambda: described))


def test_what_is_not_a_stream(memory):
    for value in (1, memory, "default"):
        with pytest.raises(TypeError, match="__cuda_stream__"):
            memory.fill(0, stream=value)
