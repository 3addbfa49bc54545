"""Our own share of each call, over a driver that does nothing. It needs NVRTC, but no GPU.

The back end is chosen once in a process, so `run` measures in another.
"""

import dataclasses
import json
import os
import subprocess
import sys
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

    enough_cores = len(os.sched_getaffinity(0)) >= THREADS
    for job, name in enumerate(CORE_JOBS):
        timers: dict[str, Timer | None] = {"1": core.timer("time_job_on_threads", job, 1)}
        for contender, function in (
            (str(THREADS), "time_job_on_threads"),
            ("1, on a busy machine", "time_job_beside_load"),
        ):
            timers[contender] = core.timer(function, job, THREADS) if enough_cores else None
        yield compare(f"threads: {name}", timers, calls=100_000, rounds=61)


def run() -> Iterator[Result]:
    """Runs this file over the null driver."""
    variables = {"OROCHI_BACKEND": "cuda", "OROCHI_CUDA_LIBRARY": str(BUILD / "libnull_driver.so")}
    output = subprocess.check_output([sys.executable, __file__], env=os.environ | variables)
    return (Result(**fields) for fields in json.loads(output))


if __name__ == "__main__":
    with oro.device().primary_context:
        loops = Library("core_loops")
        loops.call("prepare", 0, 0)
        print(json.dumps([dataclasses.asdict(result) for result in (*_binders(), *_growth(loops))]))
