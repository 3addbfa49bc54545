"""The project's speed targets, each as a ratio within one run."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import algorithms
from built import CORE_JOBS
from everyday import COPIES, FILLS, PLAIN
from frameworks import EXPORT, EXPORT_AND_LAUNCH, XLA
from harness import CORE, FLOOR, OURS, Result
from transfers import HEADLINE, PINNED_SIZES, SIZES, size_name


@dataclass(frozen=True)
class Target:
    """`contender` may take at most `limit` times the best of `against`, plus `allowance` nanoseconds."""

    job: str
    contender: str
    against: tuple[str, ...]
    limit: float
    allowance: float = 0

    def value(self, result: Result) -> float | None:
        """The median of each round's ratio, or with nothing to be against, of the figure itself."""
        if not all(result.samples.get(name) for name in (self.contender, *self.against)):
            return None
        if not self.against:
            return result.median(self.contender)
        best = min((result.samples[name] for name in self.against), key=statistics.median)
        rounds = zip(result.samples[self.contender], best, strict=True)
        return statistics.median((ours - self.allowance) / theirs for ours, theirs in rounds)


def _targets() -> Iterator[Target]:
    peers = ("CuPy", "torch")
    yield Target("launch", OURS, (FLOOR,), 1.12)
    yield Target("launch", f"{OURS}, written out", (FLOOR,), 1.17)
    yield Target("launch", CORE, (FLOOR,), 1.03)
    yield Target("launch on torch tensors", OURS, (FLOOR,), 1.25)
    yield Target("replay a graph, to its end", OURS, (FLOOR,), 1.05)
    yield Target("queue a graph", OURS, (FLOOR,), 1.05)
    yield Target("current context", OURS, ("cuda.core",), 0.8)
    yield Target("describe a pointer", OURS, ("CuPy",), 0.7)
    yield Target("allocate and free", OURS, peers, 0.3)
    yield Target("record an event", OURS, ("cuda.core",), 0.9)
    for mix in ("record", "tuple", "dataclass"):
        yield Target("launch with", f"a {mix}, a bool and a float3", (PLAIN,), 1.15)
    for way in ("views", "looked up"):
        yield Target("launch with", way, (PLAIN,), 1.15)
    yield Target("launch with", "torch, another stream named", (PLAIN,), 2.2)
    yield Target("launch on CuPy arrays", OURS, ("CuPy",), 0.9)
    yield Target("allocate and free 1 MiB, pinned", OURS, peers, 0.9)
    yield Target("zero 1 GiB, drop it and wait", OURS, peers, 1.05)
    for job in COPIES | FILLS:
        yield Target(job, OURS, peers, {"transpose": 0.8, "channels first": 1.0}.get(job, 1.1))
    yield Target("upload a transposed array", OURS, peers, 0.6)
    yield Target("compile six small kernels", OURS, ("CuPy",), 1.1)
    for job, keys in algorithms.CASES:
        for length in algorithms.SIZES:
            limit = 1.3 if length != "64 Mi" else 1.05 if job.startswith("sum") else 1.1
            yield Target(f"{job}{keys}, {length}", OURS, ("CUB",), limit)
            yield Target(f"{job}{keys}, {length}", OURS, peers, 1)
    for job in algorithms.ON_HOST:
        yield Target(f"{job} 16 Mi int32, cpu", OURS, ("NumPy",), 1)
    yield Target("first argsort, compiled", OURS, (), 3e9)
    yield Target("import", OURS, ("cuda.core",), 0.1)
    yield Target("cached kernel, loaded", OURS, (), 10e6)
    yield Target("axpy on 16 million floats, cpu", OURS, ("NumPy",), 2)
    yield Target("tiled matrix product, cpu, every check on", OURS, ("unchecked",), 30)
    for job, speed_up in (("up", 3), ("down", 1.6), ("to a new array", 3.5)):
        yield Target(f"{job}, {size_name(HEADLINE)}", OURS, peers, 1 / speed_up)
    for direction in ("up", "down"):
        for size in SIZES:
            yield Target(f"{direction}, {size_name(size)}", OURS, (FLOOR,), 1.05, allowance=1000)
        for size in PINNED_SIZES:
            yield Target(f"pinned {direction}, {size_name(size)}", OURS, (FLOOR,), 1.03)
    yield Target("update a graph", OURS, ("capturing anew",), 0.5)
    for job in ("time a kernel of 2,000 steps", "time a kernel of 100,000 steps"):
        yield Target(job, OURS, ("do_bench",), 1.1)
        yield Target(job, "do_bench", (OURS,), 1.1)
    yield Target("annotate", OURS, (), 300)
    yield Target("a call under jax.jit", OURS, (XLA,), 1.2)
    for way in (OURS, "another array each time"):
        yield Target("launch on a JAX array", way, (EXPORT,), 1, allowance=3000)
    yield Target("launch on a JAX array", "another array each time", (EXPORT_AND_LAUNCH,), 1, allowance=3000)
    yield Target("pinned staging memory", OURS, (), 64)
    yield Target("host memory of a live buffer", OURS, (), 400)
    for job in CORE_JOBS:
        yield Target(f"live buffers: {job}", "1,000,000", ("100,000",), 1.3)
        yield Target(f"threads: {job}", "16", ("1",), 1.3)
        yield Target(f"threads: {job}", "16", ("16 processes",), 1.3)


TARGETS = tuple(_targets())
