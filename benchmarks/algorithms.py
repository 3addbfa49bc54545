"""Sort, scan, reduce and select: on an NVIDIA GPU beside CUB, torch and CuPy, and on cpu beside NumPy."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import built
import numpy as np
from harness import OURS, Result, Timer, compare, optional, require, statement

import orochi_py as oro
from orochi_py import algorithms

SIZES = {"64 Ki": 1 << 16, "1 Mi": 1 << 20, "64 Mi": 1 << 26}
#: Each job for us, torch and CuPy.
JOBS = {
    "sort 32-bit keys": ("sort(x)", "x.sort(stable=True)", "cupy.sort(x)"),
    "sort 32-bit pairs": (
        "sort_pairs(x, other)",
        "other[x.sort(stable=True).indices]",
        "x[order := cupy.argsort(x)], other[order]",
    ),
    "sort 64-bit keys": ("sort(x)", "x.sort(stable=True)", "cupy.sort(x)"),
    "scan int32": ("scan(x)", "x.cumsum(0, dtype=x.dtype)", "x.cumsum(dtype=x.dtype)"),
    "sum int32": ("reduce(x)", "x.sum(dtype=x.dtype)", "x.sum(dtype=x.dtype)"),
    "select half": ("select(x, other)", "x[other]", "x[other]"),
}
CASES = [(job, keys) for job in JOBS for keys in ("", ", skewed") if not keys or job.startswith("sort")]
ON_HOST = {"sort": "np.sort(x, kind='stable')", "scan": "np.cumsum(x, dtype=x.dtype)"}
FIRST_CALL = """
import time, numpy, orochi_py as oro
x = oro.zeros(1 << 20, numpy.float64)
start = time.perf_counter_ns()
oro.algorithms.argsort(x).synchronize()
print(time.perf_counter_ns() - start)"""


def _between_events(code: str, **names: Any) -> Timer:
    """Each call starts on an idle device, so the host's time counts."""
    call: Callable[[], object] = eval(f"lambda: ({code})", names)
    runtime = sys.modules["cupy"].cuda.runtime
    start, end = runtime.eventCreate(), runtime.eventCreate()

    def once() -> float:
        runtime.eventRecord(start, 0)
        _kept = call()
        runtime.eventRecord(end, 0)
        runtime.eventSynchronize(end)
        return float(runtime.eventElapsedTime(start, end)) * 1e6

    return lambda calls: statistics.median(once() for _ in range(calls))


def _inputs(cupy: Any, job: str, count: int, is_skewed: bool) -> tuple[Any, Any]:
    """A skewed key has a sixteenth of its bits set."""
    dtype, random = np.dtype(np.int64 if "64" in job else np.int32), cupy.random.default_rng(0)
    draw = partial(random.integers, 0, 1 << 16, count * dtype.itemsize // 2, np.uint32)
    x = draw() & draw() & draw() & draw() if is_skewed else draw()
    x = x.astype(np.uint16).view(dtype)
    return x, (x & 64 != 0) if job.startswith("select") else cupy.arange(count, dtype=np.int32)


def on_gpu() -> Iterator[Result]:
    """The peers and we allocate the results in each call. CUB is given all of its memory."""
    cupy, torch = optional("cupy"), optional("torch")
    if not cupy:
        return
    cub = built.Library("cub_floor") if built.has("cub_floor") else None
    scratch = cupy.empty(1 << 30, np.uint8)
    for job, keys in CASES:
        for size, count in SIZES.items():
            x, other = _inputs(cupy, job, count, bool(keys))
            out, second = cupy.empty_like(x), cupy.empty_like(x)
            ours, of_torch, of_cupy = JOBS[job]
            names = {**vars(algorithms), "x": oro.to_device(x), "other": oro.to_device(other)}
            addresses = [array.data.ptr for array in (x, other, out, second)]
            timers = {
                OURS: _between_events(ours, **names),
                "CUB": cub.timer(
                    "time_job", list(JOBS).index(job), *addresses, count, scratch.data.ptr, scratch.size
                )
                if cub
                else None,
                "torch": torch
                and _between_events(of_torch, x=torch.from_dlpack(x), other=torch.from_dlpack(other)),
                "CuPy": _between_events(of_cupy, cupy=cupy, x=x, other=other),
            }
            yield compare(f"{job}{keys}, {size}", timers, calls=3 if count > 1 << 20 else 11, rounds=9)
            got = eval(ours, names)
            length = got[1].item() if job.startswith("select") else None
            first = cupy.from_dlpack(got[0] if isinstance(got, tuple) else got).ravel()[:length]
            require(not cub or bool((first == out[: first.size]).all()), job)


def on_host() -> Iterator[Result]:
    """With the time of a first call on the working device, in a new process with an empty cache."""
    x = np.random.default_rng(0).integers(-(1 << 31), 1 << 31, 1 << 24, np.int32)
    ours = oro.to_device(x, context=oro.device("cpu:0").primary_context)
    for name, code in ON_HOST.items():
        call = getattr(algorithms, name)
        require((call(ours).numpy() == eval(code, {"np": np, "x": x})).all(), name)
        timers = {OURS: statement("call(x)", call=call, x=ours), "NumPy": statement(code, np=np, x=x)}
        yield compare(f"{name} 16 Mi int32, cpu", timers, calls=1, rounds=3)

    def first_call(_calls: int) -> float:
        with tempfile.TemporaryDirectory() as cache:
            environment = dict(os.environ, OROCHI_CACHE_DIR=cache)
            return float(
                subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment, cwd=cache)
            )

    yield compare("first argsort, compiled", {OURS: first_call}, calls=1, rounds=1)
