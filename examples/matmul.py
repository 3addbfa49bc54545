"""Multiplies two matrices in tiles of shared memory."""

import numpy as np
from numpy.typing import NDArray

import orochi_py as oro

TILE = 16

PROGRAM = oro.Program(
    """
// c (m by n) = a (m by k) times b (k by n). Tiles are padded with zeros at the edges.
__global__ void matmul(float* c, const float* a, const float* b, size_t m, size_t k, size_t n) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    size_t row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    float sum = 0;
    for (size_t start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; ++i) sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
""",
    defines={"TILE": TILE},
)


def matmul(a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.float32]:
    (m, k), (rows, n) = a.shape, b.shape
    if rows != k:
        raise ValueError(f"cannot multiply {a.shape} by {b.shape}")
    c = oro.empty((m, n), np.float32)
    grid = (n + TILE - 1) // TILE, (m + TILE - 1) // TILE
    PROGRAM.kernel("matmul")[grid, (TILE, TILE)](c, oro.to_device(a), oro.to_device(b), m, k, n)
    return c.numpy()


def main() -> None:
    random = np.random.default_rng(0)
    a, b = random.random((300, 200), np.float32), random.random((200, 100), np.float32)
    product = matmul(a, b)
    np.testing.assert_allclose(product, a @ b, rtol=1e-5)
    print(f"{oro.device().name}: differs from NumPy by at most {np.abs(product - a @ b).max():.1e}")


if __name__ == "__main__":
    main()
