"""The project's speed targets, each as a ratio within one run."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from built import CORE_JOBS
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
    for ours in (OURS, f"{OURS}, beside a thread"):
        yield Target("allocate and free", ours, peers, 0.6)
        yield Target("record an event", ours, ("cuda.core",), 0.9)
    yield Target("import", OURS, ("cuda.core",), 0.1)
    yield Target("cached kernel, loaded", OURS, (), 10e6)
    yield Target("axpy on 16 million floats, cpu", OURS, ("NumPy",), 2)
    for job, speed_up in (("up", 3), ("down", 1.6), ("to a new array", 3.5)):
        yield Target(f"{job}, {size_name(HEADLINE)}", OURS, peers, 1 / speed_up)
    for direction in ("up", "down"):
        for size in SIZES:
            yield Target(f"{direction}, {size_name(size)}", OURS, (FLOOR,), 1.05, allowance=1000)
        for size in PINNED_SIZES:
            yield Target(f"pinned {direction}, {size_name(size)}", OURS, (FLOOR,), 1.03)
    yield Target("pinned staging memory", OURS, (), 64)
    yield Target("host memory of a live buffer", OURS, (), 400)
    for job in CORE_JOBS:
        yield Target(f"live buffers: {job}", "1,000,000", ("100,000",), 1.3)
        yield Target(f"threads: {job}", "16", ("1",), 1.3)
        yield Target(f"threads: {job}", "16", ("16 processes",), 1.3)


TARGETS = tuple(_targets())
