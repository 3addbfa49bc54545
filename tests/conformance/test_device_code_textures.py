"""Texture fetches in kernels, checked against a NumPy model of the sampler."""

import itertools

import numpy as np
import pytest

import orochi_py as oro

pytestmark = [pytest.mark.runs_kernels, pytest.mark.needs("textures")]

PROGRAM = oro.Program(
    """
__global__ void fetch(float* out, cudaTextureObject_t texture, const float* points, int axes) {
    const float* p = points + axes * threadIdx.x;
    out[threadIdx.x] = axes == 1   ? tex1D<float>(texture, p[0])
                       : axes == 2 ? tex2D<float>(texture, p[1], p[0])
                                   : tex3D<float>(texture, p[2], p[1], p[0]);
}

template <class T>
__global__ void read_all(void* out, cudaTextureObject_t texture) {
    static_cast<T*>(out)[blockIdx.x * blockDim.x + threadIdx.x] = tex2D<T>(texture, threadIdx.x, blockIdx.x);
}
""",
    instantiate=[f"read_all<{name}>" for name in ("uchar4", "short2", "unsigned", "float", "float4")],
)
PADDING = {"WRAP": "wrap", "CLAMP": "edge", "MIRROR": "symmetric", "BORDER": "constant"}


def texture_of(values, channels=1, **sampling):
    array = oro.TextureArray(values.shape[: -1 if channels > 1 else None], values.dtype, channels=channels)
    oro.copy(array, values)
    return oro.Texture(array, **sampling)


def sample(values, points, mode, linear):
    margin = 2 * max(values.shape)
    padded = np.pad(values, margin, PADDING[mode])
    if not linear:
        return padded[tuple(np.floor(points + margin).astype(int).T)]
    fraction, low = np.modf(points - 0.5 + margin)
    return sum(
        np.where(corner, fraction, 1 - fraction).prod(axis=1) * padded[tuple((low + corner).astype(int).T)]
        for corner in itertools.product([0, 1], repeat=values.ndim)
    )


@pytest.mark.parametrize("shape", [(8,), (4, 8), (2, 4, 8)])
@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize(
    ("mode", "normalized"), [("CLAMP", False), ("BORDER", False), *((mode, True) for mode in PADDING)]
)
def test_sampling(shape, linear, mode, normalized):
    rng = np.random.default_rng(5)
    values = rng.random(shape, np.float32)
    # Odd eighths of a texel, inside the array and up to its own size beyond each edge.
    size = np.array(shape)
    points = (2 * rng.integers(-4 * size, 8 * size, (256, len(shape))) + 1) / 8
    texture = texture_of(
        values,
        address_mode=oro.AddressMode[mode],
        filter_mode=oro.FilterMode.LINEAR if linear else oro.FilterMode.POINT,
        normalized_coordinates=normalized,
    )
    coordinates = oro.to_device((points / size if normalized else points).astype(np.float32))
    out = oro.zeros(256, np.float32)
    PROGRAM.kernel("fetch")[1, 256](out, texture, coordinates, len(shape))
    np.testing.assert_allclose(out.numpy(), sample(values, points, mode, linear), atol=1e-2 if linear else 0)


@pytest.mark.parametrize(
    ("stored", "channels", "name", "read", "scale"),
    [
        (np.uint8, 4, "uchar4", np.uint8, 1),
        (np.int16, 2, "short2", np.int16, 1),
        (np.uint32, 1, "unsigned", np.uint32, 1),
        (np.float16, 1, "float", np.float32, 1),
        (np.uint8, 4, "float4", np.float32, 255),
        (np.int16, 1, "float", np.float32, 32767),
    ],
)
def test_element_types(stored, channels, name, read, scale):
    values = (np.arange(5 * 6 * channels) * 37 - 500).astype(stored).reshape(5, 6, channels).squeeze()
    out = oro.zeros(values.shape, read)
    PROGRAM.kernel(f"read_all<{name}>")[5, 6](out, texture_of(values, channels, normalized_values=scale != 1))
    np.testing.assert_allclose(out.numpy(), values.astype(np.float64) / scale, rtol=1e-6 if scale != 1 else 0)
