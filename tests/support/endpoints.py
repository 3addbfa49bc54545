"""Blocks of bytes in every kind of memory, and seeded strided views of them, to hold against NumPy."""

import math
import mmap
from typing import NamedTuple

import numpy as np

import orochi_py as oro
from support.layers import LAYER, STANDINS
from support.objects import make_virtual_memory

RECORD = np.dtype([("tag", "u1"), ("weight", "f4"), ("count", "i2")])
DTYPES = [np.dtype(spelled) for spelled in ("u1", "i2", "f4", "f8", "c16", RECORD, "S3", [("xyz", "f4", 3)])]
BLOCK_BYTES = 128 << 10


def noise(shape, dtype=np.uint8, seed=0):
    """Any bit pattern, so compare it with `same_bytes`."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(bytearray(np.random.default_rng(seed).bytes(size)), dtype).reshape(shape)


def same_bytes(actual, expected):
    return (actual.shape, actual.dtype, actual.tobytes()) == (
        expected.shape,
        expected.dtype,
        expected.tobytes(),
    )


def whole_pages(nbytes):
    """Ordinary host memory that shares no page with any other, so that it can be registered."""
    return np.frombuffer(mmap.mmap(-1, nbytes, flags=mmap.MAP_PRIVATE), np.uint8)


def _allocated(**options):
    return lambda nbytes: oro.empty(nbytes, np.uint8, **options)


def _on(device, **options):
    return lambda nbytes: oro.empty(nbytes, np.uint8, context=oro.device(device).primary_context, **options)


#: Each gives so many bytes, of the default device.
OWN_KINDS = {
    "pooled": _allocated(),
    "plain": _allocated(pooled=False),
    "pinned": _allocated(kind="pinned"),
    "managed": _allocated(kind="managed"),
    "registered": lambda nbytes: oro.register_host(whole_pages(nbytes)),
    "virtual": lambda nbytes: make_virtual_memory(nbytes).buffer(nbytes, np.uint8),
}

KINDS = {
    "numpy": lambda nbytes: np.empty(nbytes, np.uint8),
    **OWN_KINDS,
    "other_context": lambda nbytes: oro.empty(nbytes, np.uint8, context=oro.device().create_context()),
}
if LAYER != "cpu":
    KINDS["cpu_device"] = _on("cpu:0")
if LAYER in STANDINS:
    KINDS["other_device"] = _on(1)
if LAYER == "hip-standin":
    KINDS["other_vendor"] = _on("cuda:0")
    KINDS["other_vendor_pinned"] = _on("cuda:0", kind="pinned")
    KINDS["other_vendor_managed"] = _on("cuda:0", kind="managed")


def read(end):
    return end.copy() if isinstance(end, np.ndarray) else end.numpy()


class View(NamedTuple):
    """A way from a block of bytes to a strided view, the same for a Buffer and for NumPy."""

    offset: int
    dtype: np.dtype
    base_shape: tuple[int, ...]
    key: tuple[slice, ...]
    axes: tuple[int, ...]

    @property
    def end(self):
        return self.offset + math.prod(self.base_shape) * self.dtype.itemsize

    def of(self, block):
        base = block[self.offset : self.end].view(self.dtype).reshape(self.base_shape)
        return base[(*self.key, ...)].transpose(self.axes)


def random_shape(rng):
    """Some have an axis long enough that a call for each entry would be too many."""
    shape = [rng.choice((1, 2, 3, 5, 8)) for _ in range(rng.choice((0, 1, 1, 2, 2, 2, 3, 3, 4)))]
    if 0 < len(shape) <= 2 and rng.random() < 0.4:
        shape[rng.randrange(len(shape))] = rng.randrange(65, 90)
    return tuple(shape)


def random_view(rng, shape, dtype):
    while True:
        order = list(range(len(shape)))
        if rng.random() < 0.3:
            rng.shuffle(order)
        is_dense = rng.random() < 0.25
        base_shape, key = [], []
        for count in (shape[axis] for axis in order):
            step = 1 if is_dense else rng.choice((1, 1, 1, 2, 3, -1, -2))
            before, after = (0, 0) if is_dense else (rng.randrange(2), rng.randrange(3))
            first, last = before, before + (count - 1) * abs(step)
            base_shape.append(last + 1 + after)
            key.append(
                slice(first, last + 1, step) if step > 0 else slice(last, first - 1 if first else None, step)
            )
        offset = rng.choice((0, 0, dtype.itemsize, 3 * dtype.itemsize, 1, 2, 5))
        view = View(offset, dtype, tuple(base_shape), tuple(key), tuple(np.argsort(order).tolist()))
        if view.end <= BLOCK_BYTES:
            return view
