"""Copies to, from and between texture arrays."""

import itertools

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import KINDS, noise, read, same_bytes

textures = pytest.mark.needs("textures")


@textures
@pytest.mark.parametrize("channels", [1, 2, 4])
@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "f2", "f4"])
@pytest.mark.parametrize("shape", [(37,), (5, 7), (3, 5, 7), (1, 1, 1)])
def test_an_array_holds_what_was_copied_in(shape, dtype, channels):
    first, second = (oro.TextureArray(shape, dtype, channels=channels) for _ in range(2))
    values = noise((*shape, channels) if channels > 1 else shape, dtype)
    assert (first.shape, first.dtype, first.channels) == (values.shape, values.dtype, channels)
    oro.copy(first, values)
    oro.copy(second, first)
    oro.copy(second, second)
    assert same_bytes(second.numpy(), values)


@textures
@pytest.mark.parametrize("kind", KINDS)
def test_any_buffer_copies_to_and_from_an_array(kind):
    block, array = KINDS[kind](4096), oro.TextureArray((5, 7), np.float32)
    views = [
        lambda half: half[:140].view(np.float32).reshape(5, 7),
        lambda half: half[1:141].view(np.float32).reshape(5, 7),
        lambda half: half[:1680].view(np.float32).reshape(14, 30)[::-2, :15:3].T,
    ]
    for seed, (view, stream) in enumerate(itertools.product(views, [None, oro.Stream()])):
        source, target, values = view(block[:2048]), view(block[2048:]), noise((5, 7), np.float32, seed)
        oro.copy(source, values)
        oro.copy(array, source, stream=stream)
        oro.copy(target, array, stream=stream)
        if stream:
            stream.synchronize()
        assert same_bytes(read(target), values), seed


@textures
@pytest.mark.parametrize("with_stream", [False, True])
def test_arrays_of_other_contexts_and_channels_copy_too(with_stream, no_leak):
    values = noise((6, 4), np.uint16)
    arrays = [
        oro.TextureArray((6, 4), np.uint16),
        oro.TextureArray(6, np.uint16, channels=4),
        oro.TextureArray((6, 4), np.uint16, context=oro.device().create_context()),
        oro.TextureArray((6, 4), np.uint16, context=oro.device("cpu:0").primary_context),
        oro.TextureArray((6, 4), np.uint16, context=oro.backend().devices[-1].primary_context),
    ]
    previous = values
    for array in arrays:
        stream = oro.Stream(array.context) if with_stream else None
        oro.copy(array, previous, stream=stream)
        if stream:
            stream.synchronize()  # The order between two named streams is the caller's to keep.
        previous = array
    assert same_bytes(previous.numpy(), values)


@textures
@pytest.mark.parametrize(
    ("shape", "dtype", "channels", "error", "message"),
    [
        ((), "f4", 1, ValueError, "1 to 3 dimensions"),
        ((1, 1, 1, 1), "f4", 1, ValueError, "1 to 3 dimensions"),
        ((0, 2), "f4", 1, ValueError, "outside 1 to"),
        (-1, "f4", 1, ValueError, "outside 1 to"),
        ((2, 2**40), "f4", 1, ValueError, "outside 1 to"),
        (4, "f8", 1, TypeError, "float64"),
        (4, "?", 1, TypeError, "bool"),
        (4, "f4", 3, ValueError, "channels"),
    ],
)
def test_bad_arrays_are_refused(shape, dtype, channels, error, message):
    with pytest.raises(error, match=message):
        oro.TextureArray(shape, dtype, channels=channels)


@textures
def test_bad_texture_copies_write_nothing():
    array, values = oro.TextureArray(4, np.float32), noise(4, np.float32)
    oro.copy(array, values)
    with pytest.raises(ValueError, match="shape"):
        oro.copy(array, oro.TextureArray(5, np.float32))
    with pytest.raises(TypeError, match="int32"):
        oro.copy(array, np.zeros(4, np.int32))
    with pytest.raises(ValueError, match="read-only"):
        oro.copy(np.broadcast_to(values, 4), array)
    assert same_bytes(array.numpy(), values)
    array.close()
    for use in (array.numpy, lambda: oro.copy(array, values), lambda: oro.Texture(array)):
        with pytest.raises(oro.ClosedError):
            use()


@pytest.mark.layers("hip-standin")
def test_a_device_without_textures_says_so():
    assert not oro.device().supports("textures")
    with pytest.raises(oro.UnsupportedError, match=r"(?i)textures"):
        oro.TextureArray(4, np.float32)
