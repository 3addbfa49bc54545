"""Sums an array with warp shuffles. One source is right for warps of 32 lanes and of 64."""

import numpy as np
from numpy.typing import NDArray

import orochi_py as oro

BLOCK = 256

PROGRAM = oro.Program(
    """
// The first lane gets the sum of its warp.
__device__ double warp_sum(double value) {
    for (int offset = OROCHI_WARP_SIZE / 2; offset > 0; offset /= 2)
        value += __shfl_down_sync(OROCHI_FULL_MASK, value, offset);
    return value;
}

__global__ void sum(double* total, const float* values, size_t n) {
    constexpr int warps = BLOCK / OROCHI_WARP_SIZE;
    __shared__ double of_warp[warps];
    int lane = threadIdx.x % OROCHI_WARP_SIZE, warp = threadIdx.x / OROCHI_WARP_SIZE;

    double own = 0;
    for (size_t i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) own += values[i];
    own = warp_sum(own);
    if (lane == 0) of_warp[warp] = own;
    __syncthreads();

    if (warp != 0) return;
    own = warp_sum(lane < warps ? of_warp[lane] : 0);
    if (lane == 0) atomicAdd(total, own);
}
""",
    defines={"BLOCK": BLOCK},
)


def total(values: NDArray[np.float32]) -> float:
    kernel = PROGRAM.kernel("sum")
    # As many blocks as the device runs at once; each strides over the array.
    blocks = kernel.occupancy(BLOCK) * oro.device().attribute(oro.DeviceAttribute.MULTIPROCESSOR_COUNT)
    result = oro.zeros(1, np.float64)
    kernel[blocks, BLOCK](result, oro.to_device(values), values.size)
    return float(result.numpy()[0])


def main() -> None:
    values = np.random.default_rng(0).random(1_000_000, np.float32)
    result = total(values)
    np.testing.assert_allclose(result, values.sum(dtype=np.float64))
    print(f"{oro.device().name}: {result:.4f}, as NumPy has it")


if __name__ == "__main__":
    main()
