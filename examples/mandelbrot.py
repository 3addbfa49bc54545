"""Draws the Mandelbrot set, and writes it as a PNG file: python mandelbrot.py [FILE]"""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import orochi_py as oro

LIMIT = 200

PROGRAM = oro.Program("""
// For each pixel, the steps of z = z * z + c before |z| passes 2.
__global__ void escape(int* steps, int2 size, double2 top_left, double pixel, int limit) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= size.x || y >= size.y) return;
    double2 c = make_double2(top_left.x + x * pixel, top_left.y - y * pixel), z = make_double2(0, 0);
    int step = 0;
    for (; step < limit && z.x * z.x + z.y * z.y <= 4; ++step)
        z = make_double2(z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y);
    steps[y * size.x + x] = step;
}
""")


def escape_steps(width: int, height: int, top_left: complex, pixel: float) -> NDArray[np.int32]:
    steps = oro.empty((height, width), np.int32)
    grid = (width + 15) // 16, (height + 15) // 16
    PROGRAM.kernel("escape")[grid, (16, 16)](steps, (width, height), top_left, pixel, LIMIT)
    return steps.numpy()


def colour(steps: NDArray[np.int32]) -> NDArray[np.uint8]:
    """From dark blue through white to orange; the set itself is black."""
    stops = np.array([0, 6, 16, 40, LIMIT - 1, LIMIT])
    colours = np.array([(0, 7, 60), (20, 70, 170), (200, 235, 255), (255, 170, 0), (120, 20, 0), (0, 0, 0)])
    return np.stack([np.interp(steps, stops, channel) for channel in colours.T], axis=-1).astype(np.uint8)


def png(pixels: NDArray[np.uint8]) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    height, width, _ = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # RGB, 8 bits each.
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def on_the_host(c: complex) -> int:
    z, steps = 0j, 0
    while abs(z) <= 2 and steps < LIMIT:
        z, steps = z * z + c, steps + 1
    return steps


def main() -> None:
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "mandelbrot.png")
    corner, pixel = -2.3 + 1.2j, 1 / 300
    steps = escape_steps(960, 720, corner, pixel)
    path.write_bytes(png(colour(steps)))
    sample = [(y, x) for y in range(0, 720, 24) for x in range(0, 960, 24)]
    agree = np.mean([steps[y, x] == on_the_host(corner + (x - y * 1j) * pixel) for y, x in sample])
    assert agree > 0.99  # At the set's edge, rounding changes the count.
    print(f"{oro.device().name}: wrote {path}; {agree:.1%} of a sample agrees with the host")


if __name__ == "__main__":
    main()
