"""Runs the kernels in tests/toolkit. As a script, on an NVIDIA GPU, it records what NVIDIA's headers give:

python tests/support/toolkit.py tests/toolkit/answers.npz
"""

import sys
from pathlib import Path

import numpy as np

import orochi_py as oro

FOLDER = Path(__file__).resolve().parents[1] / "toolkit"
NAMES = sorted(file.stem for file in FOLDER.glob("*.cu"))
THREADS, MOST_VALUES = 128, 512


def report_of(name, warp_size=32):
    """A row of values for each report, and its line, which is negative if the values need only be near."""
    kernel = oro.Program.from_file(FOLDER / f"{name}.cu", warp_size=warp_size).kernel("run")
    values, lines = oro.zeros((MOST_VALUES, THREADS), np.float64), oro.zeros(MOST_VALUES, np.int32)
    numbers = (np.arange(THREADS) ** 3 * 7 + 11) % 1001 - 500
    kernel[1, THREADS](values, lines, oro.to_device(numbers.astype(np.int32)))
    count = np.count_nonzero(lines.numpy())
    return values.numpy()[:count], lines.numpy()[:count]


if __name__ == "__main__":
    if oro.backend().name != "cuda" or "Stand-in" in oro.device().name:
        sys.exit("the answers must come from an NVIDIA GPU")
    np.savez_compressed(sys.argv[1], **{name: report_of(name)[0] for name in NAMES})
