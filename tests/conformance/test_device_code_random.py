"""Random kernels and random operands: code that nobody chose with a back end, or an interpreter, in mind."""

import numpy as np
import pytest

import orochi_py as oro
from support.random_kernels import BLOCK, HELPERS, random_arguments, random_kernel

pytestmark = pytest.mark.runs_kernels

KERNELS = [random_kernel(seed) for seed in range(12)]
PROGRAM = oro.Program(
    HELPERS
    + "".join(kernel.text for kernel in KERNELS)
    + """
template <class T>
__global__ void divide(T* quotients, T* roots, const T* a, const T* b) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    quotients[i] = a[i] / b[i], roots[i] = sqrt(a[i]);
}
""",
    instantiate=["divide<float>", "divide<double>"],
)


def results_on(device, seed, arguments):
    with device.primary_context:
        buffers = [oro.to_device(argument) for argument in arguments]
        PROGRAM.kernel(f"random_{seed}")[3, BLOCK](*buffers)
        return [buffer.numpy() for buffer in buffers]


@pytest.mark.parametrize("seed", range(len(KERNELS)))
def test_a_random_kernel_gives_what_numpy_and_the_cpu_give(seed):
    arguments = random_arguments(seed, 3 * BLOCK)
    expected = KERNELS[seed].meaning(arguments)
    assert not all(map(np.array_equal, arguments, expected))
    for device in {oro.device(), oro.device("cpu:0")}:
        for got, wanted in zip(results_on(device, seed, arguments), expected, strict=True):
            np.testing.assert_array_equal(got, wanted, str(device))


@pytest.mark.parametrize(("name", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_division_and_roots_are_correctly_rounded_for_any_bits(name, dtype):
    limits = np.finfo(dtype)
    edges = np.array([0, 1, 3, limits.tiny, limits.smallest_subnormal, limits.max, np.inf, np.nan], dtype)
    pairs = np.reshape(np.meshgrid(*[np.concatenate([edges, -edges])] * 2), (2, -1))
    bits = np.frombuffer(np.random.default_rng(0).bytes(2 * 50_944 * limits.bits // 8), dtype)
    a, b = np.concatenate([pairs, bits.reshape(2, -1)], axis=1)
    quotients, roots = oro.empty(a.size, dtype), oro.empty(a.size, dtype)
    PROGRAM.kernel(f"divide<{name}>")[a.size // 256, 256](
        quotients, roots, oro.to_device(a), oro.to_device(b)
    )
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(quotients.numpy(), a / b)
        np.testing.assert_array_equal(roots.numpy(), np.sqrt(a))
