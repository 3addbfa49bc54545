"""Seeded copies and fills between every pair of endpoints, held against NumPy, gaps included."""

import random

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import BLOCK_BYTES, DTYPES, KINDS, noise, random_shape, random_view, read, same_bytes

BEFORE, SOURCE = noise(BLOCK_BYTES, seed=1), noise(BLOCK_BYTES, seed=2)


@pytest.fixture(scope="module")
def blocks():
    """Two blocks of each kind."""
    return {kind: (make(BLOCK_BYTES), make(BLOCK_BYTES)) for kind, make in KINDS.items()}


def streams_for(*ends):
    """None, and a stream wherever one may be named for these ends."""
    buffers = [end for end in ends if isinstance(end, oro.Buffer)]
    holders = {end.device.backend: end for end in buffers if end.kind == oro.MemoryKind.DEVICE}
    places = [
        end for end in buffers if end.kind == oro.MemoryKind.DEVICE or end.device.backend not in holders
    ]
    return [None, *([oro.Stream(end.context) for end in places] or [oro.Stream()])]


def check_copies(rng, dst, src, rounds):
    """The two may be the same bytes."""
    streams = streams_for(dst, src)
    for _ in range(rounds):
        shape, dtype, stream = random_shape(rng), rng.choice(DTYPES), rng.choice(streams)
        to, source = random_view(rng, shape, dtype), random_view(rng, shape, dtype)
        used = max(to.end, source.end) + 16
        oro.copy(dst[:used], BEFORE[:used])
        oro.copy(src[:used], SOURCE[:used])
        expected = read(dst[:used])
        to.of(expected)[...] = source.of(SOURCE)
        oro.copy(to.of(dst), source.of(src), stream=stream)
        if stream:
            stream.synchronize()
        assert same_bytes(read(dst[:used]), expected), (to, source, stream)


@pytest.mark.parametrize("src", KINDS)
@pytest.mark.parametrize("dst", KINDS)
def test_copy_between_any_two_views(blocks, dst, src):
    check_copies(random.Random(f"{dst} {src}"), blocks[dst][0], blocks[src][1], rounds=15)


@pytest.mark.parametrize("kind", KINDS)
def test_overlapping_views_give_numpys_result(blocks, kind):
    check_copies(random.Random(kind), blocks[kind][0], blocks[kind][0], rounds=60)


@pytest.mark.parametrize("kind", ["pinned", "managed", "registered"])
def test_a_buffer_may_overlap_its_own_numpy_view(blocks, kind):
    buffer = blocks[kind][0]
    check_copies(random.Random(kind), buffer, np.asarray(buffer), rounds=40)
    check_copies(random.Random(kind), np.asarray(buffer), buffer, rounds=40)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shift", [1, -1, 4096, -4096])
def test_a_long_run_shifts_over_itself(blocks, kind, shift):
    block = blocks[kind][0]
    oro.copy(block, SOURCE)
    to, source = (np.s_[shift:], np.s_[:-shift]) if shift > 0 else (np.s_[:shift], np.s_[-shift:])
    oro.copy(block[to], block[source])
    expected = SOURCE.copy()
    expected[to] = SOURCE[source]
    assert same_bytes(read(block), expected)


@pytest.mark.layers("cuda-standin")
def test_devices_without_peer_access_copy_too(cuda):
    with cuda.without_peer_access():
        contexts = [oro.device(ordinal).create_context() for ordinal in (0, 1)]
        first, second = (oro.empty(BLOCK_BYTES, np.uint8, context=context) for context in contexts)
        check_copies(random.Random(0), first, second, rounds=40)


@pytest.mark.layers("cuda-standin")
def test_peer_access_is_enabled_once_where_there_is_some(cuda):
    contexts = [oro.device(ordinal).create_context() for ordinal in (0, 1)]
    first, second = (oro.zeros(8, np.uint8, context=context, pooled=False) for context in contexts)
    cuda.clear_records()
    oro.copy(first, second)
    oro.copy(first, second)
    assert (cuda.call_count("cuCtxEnablePeerAccess"), cuda.call_count("cuMemcpyPeerAsync")) == (1, 2)


def random_element(rng, dtype):
    """Zero, a repeated byte, pair or quad, or any bytes: each takes another way through a fill."""
    unit = rng.choice([b"\0", rng.randbytes(1), rng.randbytes(2), rng.randbytes(4), rng.randbytes(16)])
    # Without its top bits no byte makes a NaN, whose payload a conversion may change.
    raw = bytes(byte & 0x3F for byte in (unit * 16)[: dtype.itemsize])
    return np.frombuffer(raw, dtype)[0]


@pytest.mark.parametrize("kind", KINDS)
def test_fill_any_view(blocks, kind):
    rng, block = random.Random(kind), oro.asbuffer(blocks[kind][0])
    streams = streams_for(blocks[kind][0])
    for _ in range(100):
        dtype, stream = rng.choice(DTYPES), rng.choice(streams)
        view, value = random_view(rng, random_shape(rng), dtype), random_element(rng, dtype)
        expected = BEFORE[: view.end + 16].copy()
        oro.copy(block[: expected.size], expected)
        view.of(expected)[...] = value
        view.of(block).fill(value, stream=stream)
        assert same_bytes(block[: expected.size].numpy(), expected), (view, value, stream)


@pytest.mark.parametrize("with_stream", [False, True])
@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("bool", True),
        ("int8", -3),
        ("float16", 1.5),
        ("int32", -(2**31)),
        ("float32", 7),
        ("int64", 0x0102030405060708),
        ("uint64", 2**64 - 2),
        ("float64", np.pi),
        ("float64", -0.0),
        ("complex64", 1 + 2j),
        ("complex128", 1e300 - 2j),
        ("datetime64[s]", "2020-02-03T04:05:06"),
        ("U3", "abc"),
        ("i4,f8", (1, 2.5)),
    ],
)
def test_fill_takes_python_values(dtype, value, with_stream):
    buffer = oro.empty(100_003, dtype)
    buffer.fill(value, stream=oro.Stream() if with_stream else None)
    assert same_bytes(buffer.numpy(), np.full(100_003, np.array(value, dtype)))


@pytest.mark.parametrize("shape", [(5, 7), (1, 3), (300, 1), (3, 5, 130), (2, 3, 4, 5)])
@pytest.mark.parametrize("dtype", DTYPES[::2], ids=str)
def test_pitched_buffers_copy_and_fill(shape, dtype):
    values = noise(shape, dtype)
    pitched = oro.to_device(values, pitched=True)
    assert same_bytes(pitched.numpy(), values)
    for options in ({}, {"pitched": True}, {"kind": "pinned"}, {"kind": "managed"}):
        other = oro.zeros(shape, dtype, **options)
        assert same_bytes(other.numpy(), np.zeros(shape, dtype))
        oro.copy(other, pitched)
        pitched.fill(np.zeros((), dtype)[()])
        assert same_bytes(pitched.numpy(), np.zeros(shape, dtype))
        oro.copy(pitched, other)
        assert same_bytes(pitched.numpy(), values)


def test_a_box_may_have_very_many_rows():
    values = noise((70_001, 3), np.uint16)
    buffer, pinned = oro.to_device(values), oro.empty(70_001, np.uint16, kind="pinned")
    oro.copy(pinned, buffer[:, 1])
    oro.copy(buffer[:, 0], pinned)
    buffer[:, 2].fill(9)
    values[:, 0], values[:, 2] = values[:, 1], 9
    assert same_bytes(buffer.numpy(), values)


GRID = np.arange(24.0).reshape(4, 6)
MISALIGNED = np.frombuffer(b"\0" + GRID.tobytes(), GRID.dtype, offset=1).reshape(GRID.shape)
HOST_ARRAYS = {
    "fortran": np.asfortranarray(GRID),
    "reversed": GRID[::-1, ::-1],
    "broadcast_row": np.broadcast_to(GRID[0], (100, 6)),
    "broadcast_scalar": np.broadcast_to(2.5, (3, 100)),
    "windows": np.lib.stride_tricks.sliding_window_view(GRID.ravel(), 5),
    "zero_size": GRID[:, :0],
    "zero_dimensional": np.array(3.5),
    "misaligned": MISALIGNED,
    "field": noise(9, DTYPES[5])["weight"],
    "many_axes": noise((2,) * 10 + (1,) * 22).T,
}


@pytest.mark.parametrize("kind", ["device", "pinned", "managed"])
@pytest.mark.parametrize("name", HOST_ARRAYS)
def test_unusual_host_arrays_simply_work(name, kind):
    array = HOST_ARRAYS[name]
    buffer = oro.to_device(array, kind=kind)
    assert buffer.is_contiguous
    assert same_bytes(buffer.numpy(), array)
    fortran = np.zeros(array.shape, array.dtype, order="F")
    oro.copy(fortran, buffer)
    assert same_bytes(fortran, array)


def test_a_broadcast_device_view_may_be_the_source():
    row = oro.to_device(GRID[0])
    for rows in (3, 200):
        wide = oro.Buffer.from_pointer(row.ptr, (rows, 6), row.dtype, row, strides=(0, 8))
        assert same_bytes(oro.to_device(wide).numpy(), np.tile(GRID[0], (rows, 1)))
        assert same_bytes(wide.numpy(), np.tile(GRID[0], (rows, 1)))


def test_other_host_objects_are_endpoints():
    buffer, target = oro.to_device(b"abc"), bytearray(3)
    oro.copy(target, buffer)
    assert target == b"abc"
    assert oro.to_device([[1, 2]], np.int16).numpy().tolist() == [[1, 2]]
    assert same_bytes(oro.to_device(np.float32(2)).numpy(), np.array(2, np.float32))
    assert same_bytes(oro.to_device(GRID.astype(">f8"), "<f8").numpy(), GRID)
