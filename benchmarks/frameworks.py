"""Graph updates, `benchmark`, `annotate`, `await`, and kernels in JAX."""

import asyncio
import functools
import itertools
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import AXPY, OURS, Result, Timer, compare, optional, require, statement

import orochi_py as oro

COUNT, CHAIN = 1000, 100
EXPORT, XLA = "JAX's export", "XLA's own"
EXPORT_AND_LAUNCH = f"{EXPORT}, and a launch on our buffers"
SOURCE = (
    AXPY
    + """
__global__ void step(float* out, const float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i] + 1;
}
__global__ void churn(float* out, int steps) {
    float x = threadIdx.x;
    for (int i = 0; i < steps; ++i) x = x * 0.999f + 0.5f;
    out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}"""
)
PROGRAM = oro.Program(SOURCE)


def _graph_updates() -> Iterator[Result]:
    stream, y, x = oro.Stream(), oro.zeros(COUNT, np.float32), oro.full(COUNT, 1, np.float32)
    axpy, factors = PROGRAM.kernel("axpy")[4, 256, stream], itertools.cycle([1.0, 2.0, 3.0])
    made: list[oro.Graph] = []  # Kept, so that freeing them is timed only where that is said.

    def capture(update: oro.Graph | None, factor: float | None = None) -> oro.Graph:
        factor = factor or next(factors)
        with stream.capture(update=update) as graph:
            for _ in range(CHAIN):
                axpy(y, x, factor, COUNT)
        made.append(graph)
        return graph

    graph = capture(None)
    graph.launch()
    y.fill(0)
    capture(graph, 5.0).launch()
    require((y.numpy() == 5 * CHAIN).all(), "the updated graph")

    def settle() -> None:
        stream.synchronize()
        made.clear()

    for job, then in (("update a graph", ""), ("update a graph and launch it", ".launch(stream)")):
        timers = {
            name: statement(code, capture=capture, graph=graph, stream=stream, made=made)
            for name, code in (
                (OURS, f"capture(graph){then}"),
                ("capturing anew", f"capture(None){then}"),
                ("anew, and freeing the last", f"made.clear(); capture(None){then}"),
            )
            if not (then and "clear" in code)  # That would wait for the launch.
        }
        yield compare(job, timers, calls=1 if then else 10, rounds=41, settle=settle)


def _timings() -> Iterator[Result]:
    testing = optional("triton.testing") if oro.backend().name != "cpu" else None
    if not testing:
        return
    out = oro.empty(1024 * 256, np.float32)
    for steps in (2_000, 100_000):
        work = functools.partial(PROGRAM.kernel("churn")[1024, 256], out, steps)
        result = Result(f"time a kernel of {steps:,} steps", {OURS: [], "do_bench": []})
        for _ in range(3):
            result.samples[OURS].append(oro.benchmark(work).median_ms * 1e6)
            result.samples["do_bench"].append(testing.do_bench(work, return_mode="median") * 1e6)
        yield result


def _ranges() -> Result:
    timers = {
        OURS: statement("with annotate('step'): pass", annotate=oro.annotate),
        "as a decorator": statement("function()", function=oro.annotate("step")(lambda: None)),
    }
    return compare("annotate", timers, calls=5000, rounds=21)


def _waits() -> Result:
    stream, out = oro.Stream(), oro.empty(256, np.float32)
    work = functools.partial(
        PROGRAM.kernel("churn")[1, 256, stream], out, 200 if oro.backend().name == "cpu" else 20_000
    )

    def timer(wait: Callable[[], Any]) -> Timer:
        async def repeat(calls: int) -> float:
            start = time.perf_counter_ns()
            for _ in range(calls):
                work()
                await wait()
            return (time.perf_counter_ns() - start) / calls

        return lambda calls: asyncio.run(repeat(calls))

    timers = {
        "await stream": timer(lambda: stream),
        "await event": timer(stream.record),
        "a thread that waits": timer(lambda: asyncio.to_thread(stream.synchronize)),
    }
    return compare("launch and await", timers, calls=20, rounds=9)


def _under_jit(jax: Any) -> Result:
    ours_for_jax = optional("orochi_py.jax")

    def ours(x: Any) -> Any:
        return ours_for_jax.launch(
            PROGRAM.kernel("step")[4, 256], ours_for_jax.Output(COUNT, np.float32), x, COUNT
        )

    def theirs(x: Any) -> Any:
        return jax.lax.optimization_barrier(x + 1)  # Or XLA would fuse the chain into one kernel.

    def timer(step: Callable[[Any], Any], **options: bool) -> Timer:
        chain = jax.jit(
            lambda x: functools.reduce(lambda x, _: step(x), range(CHAIN), x), compiler_options=options
        )
        x = jax.numpy.zeros(COUNT, np.float32)
        require((np.asarray(chain(x)) == CHAIN).all(), "a chain under jit")
        whole = statement("chain(x).block_until_ready()", chain=chain, x=x)
        return lambda calls: whole(calls) / CHAIN

    timers = {OURS: timer(ours), XLA: timer(theirs)}
    if oro.backend().name == "cuda" and jax.__version_info__ >= (0, 11):
        timers[f"{XLA}, not overlapped"] = timer(theirs, xla_gpu_enable_pdl=False)
    return compare("a call under jax.jit", timers, calls=10, rounds=41)


def _eager(jax: Any) -> Result:
    y, arrays = oro.zeros(COUNT, np.float32), [jax.numpy.ones(COUNT, np.float32) for _ in range(200)]
    launch, stream = PROGRAM.kernel("axpy")[4, 256], {"cuda": 1, "hip": 0}.get(oro.backend().name)
    launch(y, arrays[0], 2.0, COUNT)
    require((y.numpy() == 2).all(), "a launch on a JAX array")
    timers = {
        name: statement(code, launch=launch, y=y, stream=stream, arrays=itertools.cycle(chosen))
        for name, code, chosen in (
            (OURS, "launch(y, next(arrays), 2.0, 1000)", arrays[:1]),
            ("another array each time", "launch(y, next(arrays), 2.0, 1000)", arrays),
            (EXPORT_AND_LAUNCH, "next(arrays).__dlpack__(stream=stream); launch(y, y, 0.0, 1000)", arrays),
            (EXPORT, "next(arrays).__dlpack__(stream=stream)", arrays),
        )
    }
    settle = oro.device().primary_context.synchronize
    return compare("launch on a JAX array", timers, calls=200, rounds=21, settle=settle)


def run() -> Iterator[Result]:
    """Gives each job's result as it is measured."""
    yield from _graph_updates()
    yield from _timings()
    yield _ranges()
    yield _waits()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = optional("jax")
    if jax and (jax.default_backend() == "cpu") == (oro.backend().name == "cpu"):
        yield _under_jit(jax)
        yield _eager(jax)
