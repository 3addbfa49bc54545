"""A tiled matrix product on the cpu back end, with every check of OROCHI_CPU_CHECK and with none."""

import os
import runpy
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import OURS, Result, Timer, compare, require

import orochi_py as oro

SIZE = 256
JOB = "tiled matrix product, cpu, every check on"
UNCHECKED = "unchecked"


def serve() -> None:
    """Times one product for each line that it reads."""
    example = runpy.run_path(str(Path(__file__).resolve().parents[1] / "examples" / "matmul.py"))
    tile = example["TILE"]
    launch = example["PROGRAM"].kernel("matmul")[(SIZE // tile,) * 2, (tile, tile)]
    ones, product = oro.full((SIZE, SIZE), 1, np.float32), oro.empty((SIZE, SIZE), np.float32)
    for _ in sys.stdin:
        start = time.perf_counter_ns()
        launch(product, ones, ones, SIZE, SIZE, SIZE)
        elapsed = time.perf_counter_ns() - start
        require((product.numpy() == SIZE).all(), JOB)
        print(elapsed, flush=True)


def run() -> Iterator[Result]:
    """The variable is read once, so each contender is a process."""

    def start(checks: str) -> "subprocess.Popen[str]":
        variables = {**os.environ, "OROCHI_BACKEND": "cpu", "OROCHI_CPU_CHECK": checks}
        pipe = subprocess.PIPE
        return subprocess.Popen([sys.executable, __file__], env=variables, stdin=pipe, stdout=pipe, text=True)

    def timer_of(process: "subprocess.Popen[str]") -> Timer:
        def ask(_calls: int) -> float:
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        return ask

    with start("all") as checked, start("0") as plain:
        result = compare(JOB, {OURS: timer_of(checked), UNCHECKED: timer_of(plain)}, calls=1, rounds=7)
    yield result


if __name__ == "__main__":
    serve()
