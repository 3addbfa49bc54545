"""Runs the kernels of tests/checks/idioms.cu, and prints as JSON what each gives or raises."""

import json
from pathlib import Path

import numpy as np

import orochi_py as oro

SOURCE = Path(__file__).resolve().parents[1] / "checks" / "idioms.cu"
BLOCKS, BLOCK = 8, 128


def outcome(kernel):
    out, a, b = (oro.zeros(BLOCKS * BLOCK, np.int32) for _ in range(3))
    kernel.launcher(BLOCKS, BLOCK, cooperative="grid" in kernel.name)(out, a, b)
    try:
        return int(out.numpy()[0])
    except oro.DriverError as error:
        return str(error)


if __name__ == "__main__":
    program = oro.Program.from_file(SOURCE)
    print(json.dumps({name: outcome(program.kernel(name)) for name in program.kernel_names()}))
