"""Prefix sums of any length: each block scans its part, and the blocks' totals are scanned in turn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import orochi_py as oro

BLOCK = 256
C_TYPES = {"int64": "long long", "float64": "double"}

PROGRAM = oro.Program(
    """
template <class T>
__global__ void scan_blocks(T* values, T* totals, size_t n) {
    __shared__ T sums[BLOCK];
    int t = threadIdx.x;
    size_t i = size_t(blockIdx.x) * BLOCK + t;
    sums[t] = i < n ? values[i] : 0;
    for (int reach = 1; reach < BLOCK; reach *= 2) {
        __syncthreads();
        T earlier = t >= reach ? sums[t - reach] : 0;
        __syncthreads();
        sums[t] += earlier;
    }
    if (i < n) values[i] = sums[t];
    if (t == BLOCK - 1) totals[blockIdx.x] = sums[t];
}

template <class T>
__global__ void add_earlier_blocks(T* values, const T* totals, size_t n) {
    size_t i = size_t(blockIdx.x) * BLOCK + threadIdx.x;
    if (blockIdx.x > 0 && i < n) values[i] += totals[blockIdx.x - 1];
}
""",
    defines={"BLOCK": BLOCK},
    instantiate=[f"{name}<{t}>" for name in ("scan_blocks", "add_earlier_blocks") for t in C_TYPES.values()],
)


def scan_in_place(values: oro.Buffer) -> None:
    (n,), c_type = values.shape, C_TYPES[str(values.dtype)]
    blocks = (n + BLOCK - 1) // BLOCK
    totals = oro.empty(blocks, values.dtype)  # Dropping it with its kernels still queued is safe.
    PROGRAM.kernel(f"scan_blocks<{c_type}>")[blocks, BLOCK](values, totals, n)
    if blocks > 1:
        scan_in_place(totals)
        PROGRAM.kernel(f"add_earlier_blocks<{c_type}>")[blocks, BLOCK](values, totals, n)


def cumsum(values: NDArray[Any]) -> NDArray[Any]:
    """`values` is a vector of int64 or float64."""
    buffer = oro.to_device(values)
    if values.size:
        scan_in_place(buffer)
    return buffer.numpy()


def main() -> None:
    values = np.arange(1, 100_001, dtype=np.int64)
    sums = cumsum(values)
    np.testing.assert_array_equal(sums, values.cumsum())
    print(f"{oro.device().name}: {sums}, as NumPy has it")


if __name__ == "__main__":
    main()
