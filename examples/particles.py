"""Soft discs pile up in a box. Each step sorts them by cell, so that a disc meets only those near it."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import orochi_py as oro

# A disc's diameter is 1, and so is a cell's side.
STIFFNESS, DRAG, GRAVITY, TICK = 400.0, 0.5, 2.0, 0.02

PROGRAM = oro.Program(
    """
__device__ int cell_along(float x, int width) { return min(max(int(floorf(x)), 0), width - 1); }

__global__ void find_cells(orochi::view<unsigned, 1> cells, const float2* positions, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= cells.size()) return;
    cells(i) = cell_along(positions[i].y, width) * width + cell_along(positions[i].x, width);
}

// The first of the sorted discs that is in that cell or a later one.
__device__ int first_in(orochi::view<const unsigned, 1> cells, unsigned cell) {
    int low = 0;
    for (int high = cells.size(); low < high;) {
        int middle = (low + high) / 2;
        if (cells(middle) < cell) low = middle + 1; else high = middle;
    }
    return low;
}

__device__ float push_of_walls(float x, int width) { return fmaxf(0.5f - x, 0) - fmaxf(x + 0.5f - width, 0); }

// The neighbours are read from the sorted copy, so a disc can move while others still look for it.
__global__ void advance(float2* positions, float2* velocities, orochi::view<const unsigned, 1> cells,
                        const float2* sorted, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= cells.size()) return;
    float2 p = positions[i], v = velocities[i];
    float2 push = make_float2(push_of_walls(p.x, width), push_of_walls(p.y, width));
    int column = cell_along(p.x, width), row = cell_along(p.y, width);
    for (int y = max(row - 1, 0); y <= min(row + 1, width - 1); ++y) {
        unsigned first = y * width + max(column - 1, 0), last = y * width + min(column + 1, width - 1);
        for (int j = first_in(cells, first); j < cells.size() && cells(j) <= last; ++j) {
            float dx = p.x - sorted[j].x, dy = p.y - sorted[j].y, distance = sqrtf(dx * dx + dy * dy);
            if (distance == 0 || distance >= 1) continue;
            push.x += dx * (1 / distance - 1);
            push.y += dy * (1 / distance - 1);
        }
    }
    v.x += float(TICK) * (float(STIFFNESS) * push.x - float(DRAG) * v.x);
    v.y += float(TICK) * (float(STIFFNESS) * push.y - float(DRAG) * v.y - float(GRAVITY));
    velocities[i] = v;
    positions[i] = make_float2(p.x + float(TICK) * v.x, p.y + float(TICK) * v.y);
}
""",
    defines={"STIFFNESS": STIFFNESS, "DRAG": DRAG, "GRAVITY": GRAVITY, "TICK": TICK},
)

Points = NDArray[np.complex64]  # x + iy, which a kernel takes as float2.


class Simulation:
    def __init__(self, positions: Points, width: int) -> None:
        count, self.stream = len(positions), oro.Stream()
        self.positions, self.velocities = oro.to_device(positions), oro.zeros(count, np.complex64)
        cells = oro.empty(count, np.uint32)
        find_cells, advance = (
            PROGRAM.kernel(name).over(count, stream=self.stream) for name in ("find_cells", "advance")
        )
        with self.stream.capture() as self.step:
            find_cells(cells, self.positions, width)
            by_cell = oro.algorithms.sort_pairs(cells, self.positions, stream=self.stream)
            advance(self.positions, self.velocities, *by_cell, width)

    def run(self, steps: int) -> tuple[Points, Points]:
        for _ in range(steps):
            self.step.launch(self.stream)
        return self.positions.numpy(), self.velocities.numpy()


def next_velocities(p: Points, v: Points, width: int, which: slice) -> NDArray[np.complex128]:
    """With NumPy, each of those discs against every other."""
    apart = p[which, None].astype(np.complex128) - p
    distance = abs(apart)
    touch = (distance > 0) & (distance < 1)
    push = np.sum(apart * (1 / np.where(touch, distance, 1) - 1), axis=1)
    for x, unit in ((p[which].real, 1), (p[which].imag, 1j)):
        push += unit * (np.maximum(0.5 - x, 0) - np.maximum(x + 0.5 - width, 0))
    return np.asarray(v[which] + TICK * (STIFFNESS * push - DRAG * v[which] - 1j * GRAVITY))


def svg(positions: Points, hues: NDArray[np.floating], width: int) -> str:
    discs = (
        f'<circle cx="{p.real:.2f}" cy="{width - p.imag:.2f}" r="0.5" fill="hsl({hue:.0f},70%,50%)"/>\n'
        for p, hue in zip(positions, hues, strict=True)
    )
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {width}">\n{"".join(discs)}</svg>\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, nargs="?", default=Path("particles.svg"))
    parser.add_argument(
        "--side", type=int, default=32, help="the discs start as a square of this many each way"
    )
    parser.add_argument("--steps", type=int, default=300)
    options = parser.parse_args()
    side, width = options.side, 2 * options.side
    row, column = np.divmod(np.arange(side * side), side)
    jitter = np.random.default_rng(0).random(2 * side * side).view(np.complex128) / 5
    start = (1 + column + 1j * (1 + row) + jitter).astype(np.complex64)
    simulation = Simulation(start, width)

    # Rounding sends two runs apart, so one step is checked at a time.
    sample = slice(None, None, max(side * side // 500, 1))
    for _ in range(3):
        before, speeds = simulation.run(max(options.steps // 3 - 1, 0))
        after, new_speeds = simulation.run(1)
        expected = next_velocities(before, speeds, width, sample)
        np.testing.assert_allclose(new_speeds[sample], expected, atol=1e-3)
        np.testing.assert_allclose(after[sample], before[sample] + TICK * expected, atol=1e-3)
    options.picture.write_text(svg(after, 300 * start.real / side, width), encoding="utf-8")
    print(f"{oro.device().name}: {side * side} discs move as NumPy has them; wrote {options.picture}")


if __name__ == "__main__":
    main()
