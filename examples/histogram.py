"""Counts values into bins. Each block counts in dynamic shared memory, and then adds to the total."""

import numpy as np
from numpy.typing import NDArray

import orochi_py as oro

PROGRAM = oro.Program("""
__global__ void histogram(unsigned* counts, int bins, const float* values, size_t n,
                          double low, double high) {
    extern __shared__ unsigned own[];
    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) own[bin] = 0;
    __syncthreads();

    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        double place = (values[i] - low) / (high - low);
        if (place >= 0 && place <= 1) atomicAdd(&own[min(int(place * bins), bins - 1)], 1u);
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) atomicAdd(&counts[bin], own[bin]);
}
""")


def histogram(values: NDArray[np.float32], bins: int, low: float, high: float) -> NDArray[np.uint32]:
    """As in NumPy, the last bin includes `high`, and values outside the range are left out."""
    kernel = PROGRAM.kernel("histogram")
    counts = oro.zeros(bins, np.uint32)
    grid, block = kernel.suggest_block(shared_bytes=counts.nbytes)
    kernel[grid, block, None, counts.nbytes](counts, bins, oro.to_device(values), values.size, low, high)
    return counts.numpy()


def main() -> None:
    values = np.random.default_rng(0).standard_normal(1_000_000, np.float32)
    counts = histogram(values, 16, -4, 4)
    np.testing.assert_array_equal(counts, np.histogram(values.astype(np.float64), 16, (-4, 4))[0])
    print(f"{oro.device().name}: the same counts as NumPy's")
    for count in counts:
        print(f"{count:7} {'#' * (count // 4000)}")


if __name__ == "__main__":
    main()
