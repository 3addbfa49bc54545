"""Launches from 1 to 8 Python threads, each on its own stream. Run it on free-threaded Python too.

A figure is the time for one launch on one thread, so a flat row is perfect scaling.
"""

import dataclasses
import json
import os
import statistics
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from built import BUILD, CORE_JOBS, Library
from harness import AXPY, CORE, FLOOR, OURS, Result, Timer, compare, statement

import orochi_py as oro

THREAD_COUNTS = (1, 2, 4, 8)
PYTHON = "with the GIL" if getattr(sys, "_is_gil_enabled", lambda: True)() else "without the GIL"


def _together(timers: Sequence[Timer]) -> Timer:
    barrier = threading.Barrier(len(timers))

    def on_own_thread(timer: Timer, calls: int) -> float:
        with oro.device().primary_context:
            barrier.wait()
            return timer(calls)

    def run(calls: int) -> float:
        with ThreadPoolExecutor(len(timers)) as pool:
            return statistics.mean(pool.map(on_own_thread, timers, [calls] * len(timers)))

    return run


def _launches(streams: Sequence[oro.Stream]) -> Iterator[Timer]:
    kernel = oro.Program(AXPY).kernel("axpy")
    for stream in streams:
        y, x = (oro.zeros(1000, np.float32, stream=stream) for _ in "yx")
        yield statement("launch(y, x, 2.0, 1000)", launch=kernel[4, 256, stream], y=y, x=x)


def _with_the_driver() -> Iterator[Result]:
    context, floor = oro.device().primary_context, Library("c_floor")
    y, x = oro.zeros(1000, np.float32), oro.zeros(1000, np.float32)
    with context:
        floor.call("prepare", y.ptr, x.ptr, context.memory_pool.handle)
    for count in THREAD_COUNTS:
        streams = [oro.Stream() for _ in range(count)]
        timers = {
            FLOOR: _together([floor.timer("time_launch_on", stream.handle) for stream in streams]),
            OURS: _together(list(_launches(streams))),
        }
        yield compare(
            f"launch on {count} threads, {PYTHON}", timers, calls=800, rounds=9, settle=context.synchronize
        )


def _with_no_driver() -> Iterator[Result]:
    core = Library("core_loops")
    core.call("prepare", 0, 0)
    for count in THREAD_COUNTS:
        timers = {
            CORE: core.timer("time_job_on_threads", CORE_JOBS.index("launch"), count),
            OURS: _together(list(_launches([oro.Stream() for _ in range(count)]))),
        }
        yield compare(f"no driver: launch on {count} threads, {PYTHON}", timers, calls=10_000, rounds=5)


def run() -> Iterator[Result]:
    """With NVIDIA's driver where it is there, and then over the null driver."""
    if oro.backend().name == "cuda":
        yield from _with_the_driver()
    variables = {"OROCHI_BACKEND": "cuda", "OROCHI_CUDA_LIBRARY": str(BUILD / "libnull_driver.so")}
    output = subprocess.check_output([sys.executable, __file__], env=os.environ | variables)
    yield from (Result(**fields) for fields in json.loads(output))


if __name__ == "__main__":
    with oro.device().primary_context:
        print(json.dumps([dataclasses.asdict(result) for result in _with_no_driver()]))
