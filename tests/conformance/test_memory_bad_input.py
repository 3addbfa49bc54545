"""Bad allocations, copies and fills give an error that names the cause, and write nothing."""

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import KINDS, OWN_KINDS, noise, read, same_bytes
from support.layers import STANDINS

VALUES = noise((2, 3), np.float32)


@pytest.mark.parametrize("allocate", [oro.empty, oro.zeros])
@pytest.mark.parametrize(
    ("shape", "dtype", "options", "error", "message"),
    [
        (-1, "f4", {}, ValueError, "negative"),
        ((0, -1), "f4", {}, ValueError, "negative"),
        (2**62, "f4", {}, OverflowError, "too large"),
        ((2**32, 2**32), "u1", {"pitched": True}, OverflowError, "too large"),
        ((0, 2**62, 2**62), "u1", {}, OverflowError, "too large"),
        (2**64, "u1", {}, OverflowError, "shape"),
        ((2**55, 1), "u1", {"pitched": True}, oro.OutOfMemoryError, "allocating"),
        (2**63 - 1, "u1", {}, oro.OutOfMemoryError, "allocating"),
        (2**63 - 1, "u1", {"kind": "pinned"}, oro.OutOfMemoryError, "allocating"),
        (2**63 - 1, "u1", {"kind": "managed"}, oro.OutOfMemoryError, "allocating"),
        (1.5, "f4", {}, TypeError, "shape"),
        ((1,) * 100, "f4", {}, ValueError, "dimensions|axes"),
        (1, object, {}, TypeError, "Python objects"),
        (1, "i4,O", {}, TypeError, "Python objects"),
        (1, ">f4", {}, TypeError, "byte order"),
        (1, "u1,>i4", {}, TypeError, "byte order"),
        (1, "S0", {}, TypeError, "no size"),
        (1, ("f4", 3), {}, TypeError, "shape of its own"),
        (1, None, {}, TypeError, "dtype"),
        (1, "f4", {"kind": "texture"}, ValueError, "kind"),
        (1, "f4", {"kind": "unregistered"}, ValueError, "kind"),
        (1, "f4", {"portable": True}, ValueError, "pinned memory only"),
        (1, "f4", {"kind": "managed", "write_combined": True}, ValueError, "pinned memory only"),
        (1, "f4", {"kind": "pinned", "pitched": True}, ValueError, "device memory only"),
        (1, "f4", {"attach": "host"}, ValueError, "managed memory only"),
        (1, "f4", {"kind": "managed", "attach": "single"}, ValueError, "Buffer.attach"),
        (1, "f4", {"stream": "default"}, TypeError, "stream"),
        (1, "f4", {"context": 0}, TypeError, "Context"),
        (1, "f4", {"pinned": True}, TypeError, "pinned"),
    ],
)
def test_bad_allocations(allocate, shape, dtype, options, error, message):
    with pytest.raises(error, match=message):
        allocate(shape, dtype, **options)


def closed_buffer():
    with oro.to_device(VALUES) as buffer:
        return buffer


@pytest.mark.parametrize("kind", ["numpy", "pooled", "pinned", "managed"])
@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        (lambda: np.zeros((3, 2), "f4"), ValueError, r"\(3, 2\) into shape \(2, 3\)"),
        (lambda: oro.zeros(6, "f4"), ValueError, "shape"),
        (lambda: np.zeros(3, "f4"), ValueError, "shape"),
        (lambda: np.zeros((0, 3), "f4"), ValueError, "shape"),
        (lambda: np.zeros((2, 3), "f8"), TypeError, "float64 into float32"),
        (lambda: oro.zeros((2, 3), "i4"), TypeError, "int32 into float32"),
        (lambda: np.zeros((2, 3), ">f4"), TypeError, "byte order"),
        (lambda: np.zeros((2, 3), object), TypeError, "Python objects"),
        (lambda: [[0.0] * 3] * 2, TypeError, "list"),
        (lambda: None, TypeError, "None"),
        (closed_buffer, oro.ClosedError, "closed"),
    ],
)
def test_a_bad_source_writes_nothing(kind, source, error, message):
    dst = KINDS[kind](24).view(np.float32).reshape(2, 3)
    oro.copy(dst, VALUES)
    with pytest.raises(error, match=message):
        oro.copy(dst, source())
    assert same_bytes(read(dst), VALUES)


@pytest.mark.parametrize(("first", "second"), [("i4,f4", "f4,i4"), ("M8[s]", "M8[ms]"), ("S4", "U1")])
def test_dtypes_of_one_size_are_still_told_apart(first, second):
    with pytest.raises(TypeError, match="converts nothing"):
        oro.copy(oro.empty(2, first), np.zeros(2, second))


def test_a_read_only_or_broadcast_destination_is_refused():
    buffer, frozen, row = oro.to_device(VALUES), VALUES.copy(), VALUES[0].copy()
    frozen.flags.writeable = False
    guarded = oro.Buffer.from_pointer(buffer.ptr, (2, 3), "f4", buffer, read_only=True)
    as_strided = np.lib.stride_tricks.as_strided
    for dst, message in [
        (frozen, "read-only"),
        (guarded, "read-only"),
        (guarded[::-1].T.T, "read-only"),
        (as_strided(row, (2, 3), (0, 4)), "broadcast"),
    ]:
        with pytest.raises(ValueError, match=message):
            oro.copy(dst, oro.zeros((2, 3), "f4"))
        with pytest.raises(ValueError, match=message):
            oro.asbuffer(dst).fill(0)
    with pytest.raises(ValueError, match="read-only"):
        oro.copy(b"ab", oro.zeros(2, "u1"))
    assert same_bytes(frozen, VALUES)
    assert same_bytes(row, VALUES[0])
    assert same_bytes(buffer.numpy(), VALUES)


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        ("u1", 256, OverflowError),
        ("u8", -1, OverflowError),
        ("i8", 2**63, OverflowError),
        ("f4", 1e300, OverflowError),
        ("i4", 1.5, TypeError),
        ("f8", 1j, TypeError),
        ("f4", "1", TypeError),
        ("f4", None, TypeError),
        ("f4", [1, 2], TypeError),
        ("i4,f4", [(1, 2), (3, 4)], ValueError),
    ],
)
def test_a_bad_fill_writes_nothing(dtype, value, error):
    buffer = oro.zeros(4, dtype)
    with pytest.raises(error):
        buffer.fill(value)
    assert not any(buffer.numpy().tobytes())


def test_a_number_is_never_taken_for_the_bits_of_an_8_bit_float():
    buffer = oro.zeros(2, "float8_e4m3fn")
    buffer.fill(1.0)
    assert buffer.view("u1").numpy().tolist() == [0x38, 0x38]


@pytest.mark.parametrize("kind", OWN_KINDS)
def test_a_closed_buffer_refuses_every_use(kind):
    buffer, other = OWN_KINDS[kind](4096), np.zeros(4096, np.uint8)
    buffer.close()
    buffer.close()
    assert buffer.closed
    assert "closed" in repr(buffer)
    for use in (
        buffer.numpy,
        buffer.synchronize,
        buffer.share,
        lambda: buffer.ptr,
        lambda: buffer[0],
        lambda: buffer.reshape(-1),
        lambda: buffer.view("i1"),
        lambda: buffer.fill(0),
        lambda: buffer.prefetch(None),
        lambda: np.asarray(buffer),
        lambda: oro.copy(buffer, other),
        lambda: oro.copy(other, buffer),
        lambda: oro.to_device(buffer),
        lambda: oro.asbuffer(buffer),
    ):
        with pytest.raises(oro.ClosedError):
            use()


def test_a_closed_stream_takes_no_work():
    buffer = oro.zeros(2, "u1")
    with oro.Stream() as stream:
        pass
    for use in (
        lambda: buffer.fill(1, stream=stream),
        lambda: oro.copy(buffer, np.ones(2, "u1"), stream=stream),
        lambda: oro.empty(1, "u1", stream=stream),
    ):
        with pytest.raises(oro.ClosedError):
            use()
    assert buffer.numpy().tolist() == [0, 0]


@pytest.mark.layers(*STANDINS)
@pytest.mark.parametrize("device", [1, "cpu:0"])
def test_a_stream_of_a_device_that_holds_neither_end_is_refused(device):
    buffer, stream = oro.zeros(2, "u1"), oro.Stream(oro.device(device).primary_context)
    for use in (
        lambda: buffer.fill(1, stream=stream),
        lambda: oro.copy(buffer, np.ones(2, "u1"), stream=stream),
        lambda: oro.copy(buffer, oro.to_device(np.ones(2, "u1")), stream=stream),
    ):
        with pytest.raises(ValueError, match="the stream is on"):
            use()
    assert buffer.numpy().tolist() == [0, 0]
