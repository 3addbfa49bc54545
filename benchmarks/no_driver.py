"""Our own share of each call, over a driver that does nothing. It needs NVRTC, but no GPU.

The back end is chosen once in a process, so `run` measures in another.
"""

import dataclasses
import functools
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np
from built import BUILD, CORE_JOBS, Library
from harness import AXPY, CORE, OURS, Result, Timer, compare, optional, statement

import orochi_py as oro

THREADS = 16
FEW, MANY = 100_000, 1_000_000


def _binders() -> Iterator[Result]:
    sys.path.append(str(BUILD))
    code = "launch(y, x, 2.0, 1000)"
    y, x = oro.zeros(1000, np.float32), oro.zeros(1000, np.float32)
    launches: dict[str, Timer | None] = {
        OURS: statement(code, launch=oro.Program(AXPY).kernel("axpy")[4, 256], y=y, x=x)
    }
    contexts: dict[str, Timer | None] = {OURS: statement("current()", current=oro.current_context)}
    for binder in ("nanobind", "pybind11"):
        probe = optional(f"{binder}_probe")
        launches[binder] = probe and statement(
            code, launch=probe.Launcher(), y=probe.Buffer(), x=probe.Buffer()
        )
        contexts[binder] = probe and statement(
            "current()", current=probe.current_context, held=probe.current_context()
        )
    yield compare("no driver: launch", launches, calls=5000, rounds=41)
    yield compare("no driver: current context", contexts, calls=5000, rounds=41)


def _growth(core: Library) -> Iterator[Result]:
    before = core.call("heap_bytes")
    buffers = [oro.empty(1024, np.float32) for _ in range(FEW)]
    # Python's own allocator is not the C heap, and rounds each object up to 16 bytes.
    each = (core.call("heap_bytes") - before - sys.getsizeof(buffers)) / FEW + -(
        -sys.getsizeof(buffers[0]) // 16
    ) * 16
    yield Result("host memory of a live buffer", {OURS: [each]}, "bytes")
    del buffers

    results = [Result(f"live buffers: {job}", {"100,000": [], "1,000,000": []}) for job in CORE_JOBS]
    for count in (FEW, MANY) * 11:
        core.call("keep_buffers", count)
        for job, result in enumerate(results):
            timed = compare("", {CORE: core.timer("time_job", job)}, calls=20_000, rounds=3)
            result.samples[f"{count:,}"] += timed.samples[CORE]
    core.call("keep_buffers", 0)
    yield from results


def _time_from(start: float, job: int, calls: int) -> float:
    timer = Library("core_loops").timer("time_job_on_threads", job, 1)
    while time.monotonic() < start:
        pass
    return timer(calls)


def _threads(core: Library) -> Iterator[Result]:
    """As many processes, which share nothing of ours, show what part of a slowing is the machine's."""
    if len(os.sched_getaffinity(0)) < THREADS:
        yield from (Result(f"threads: {name}", {"1": [], str(THREADS): []}) for name in CORE_JOBS)
        return
    with multiprocessing.get_context("spawn").Pool(THREADS) as pool:

        def on_processes(job: int, calls: int) -> float:
            tasks = [(time.monotonic() + 0.01, job, calls)] * THREADS
            return statistics.mean(pool.starmap(_time_from, tasks, chunksize=1))

        pool.map(time.sleep, [1] * THREADS, chunksize=1)  # Until all have started.
        for job, name in enumerate(CORE_JOBS):
            timers: dict[str, Timer | None] = {
                "1": core.timer("time_job_on_threads", job, 1),
                str(THREADS): core.timer("time_job_on_threads", job, THREADS),
                f"{THREADS} processes": functools.partial(on_processes, job),
            }
            yield compare(f"threads: {name}", timers, calls=300_000, rounds=21)


def run() -> Iterator[Result]:
    """Runs this file over the null driver."""
    variables = {"OROCHI_BACKEND": "cuda", "OROCHI_CUDA_LIBRARY": str(BUILD / "libnull_driver.so")}
    output = subprocess.check_output([sys.executable, __file__], env=os.environ | variables)
    return (Result(**fields) for fields in json.loads(output))


if __name__ == "__main__":
    with oro.device().primary_context:
        loops = Library("core_loops")
        loops.call("prepare", 0, 0)
        print(
            json.dumps(
                [dataclasses.asdict(result) for result in (*_binders(), *_growth(loops), *_threads(loops))]
            )
        )
