"""Results as Markdown tables and as a chart."""

from collections.abc import Iterator
from pathlib import Path

from harness import FLOOR, OURS, Result, optional
from targets import TARGETS

CHARTED = (
    "launch",
    "launch on torch tensors",
    "current context",
    "describe a pointer",
    "allocate and free",
    "record an event",
    "up, 512 MiB",
    "down, 512 MiB",
    "to a new array, 512 MiB",
)
_RATE_FROM = 1 << 20


def _amount(value: float, unit: str) -> str:
    if unit != "ns":
        return f"{value:.0f} {unit}"
    return (
        f"{value / 1e6:.3g} ms"
        if value >= 1e6
        else f"{value / 1e3:.3g} µs"
        if value >= 1e4
        else f"{value:.0f} ns"
    )


def _figure(result: Result, median: float) -> str:
    return (
        f"{result.nbytes / median:.1f} GB/s" if result.nbytes >= _RATE_FROM else _amount(median, result.unit)
    )


def row(result: Result) -> str:
    """One line of the table of figures."""
    cells = [
        f"{name}: missing"
        if (median := result.median(name)) is None
        else f"{name}: {_figure(result, median)} ±{result.spread(name):.0%}"
        for name in result.samples
    ]
    return f"| {result.job} | {'; '.join(cells)} |"


def verdicts(results: list[Result]) -> Iterator[str]:
    """The table of targets, for the jobs that were run."""
    by_job = {result.job: result for result in results}
    yield "| Job | Contender | Against | At most | Measured | |\n|---|---|---|---|---|---|"
    for target in TARGETS:
        if not (result := by_job.get(target.job)):
            continue
        value = target.value(result)
        limit, measured = (
            "-" if figure is None else f"{figure:.3g}" if target.against else _amount(figure, result.unit)
            for figure in (target.limit, value)
        )
        contender = target.contender + (f", less {target.allowance:.0f} ns" if target.allowance else "")
        verdict = "not measured" if value is None else "met" if value <= target.limit else "MISSED"
        cells = (target.job, contender, ", ".join(target.against), limit, measured, verdict)
        yield f"| {' | '.join(cells)} |"


def pinned_shares(results: list[Result]) -> Iterator[str]:
    """How near copies of ordinary memory come to the rate of pinned memory, which is the bus's."""
    by_job = {result.job: result for result in results}
    for result in results:
        pinned = by_job.get(f"pinned {result.job}")
        ours, limit = result.median(OURS), pinned and pinned.median(FLOOR)
        if result.job in CHARTED and ours and limit:
            yield f"{result.job}: {limit / ours:.0%} of the pinned rate."


def draw(results: list[Result], title: str, path: Path) -> bool:
    """False if matplotlib is missing, or none of the charted jobs was run."""
    figures = optional("matplotlib.figure")
    charted = [result for result in results if result.job in CHARTED]
    if not figures or not charted:
        return False
    rows = -(-len(charted) // 3)
    figure = figures.Figure(figsize=(15, 2.6 * rows + 0.5), layout="constrained")
    figure.suptitle(f"Time for each call; shorter is better. {title}")
    for place, result in enumerate(charted, 1):
        medians = {name: median for name in result.samples if (median := result.median(name))}
        # One slow peer would flatten the rest, so a bar stops at the edge and its label tells the truth.
        edge = min(max(medians.values()), 6 * min(medians.values()))
        colours = [
            "#c2410c" if name.startswith(OURS) else "#334155" if name == FLOOR else "#94a3b8"
            for name in medians
        ]
        axes = figure.add_subplot(rows, 3, place)
        bars = axes.barh(list(medians), [min(median, edge) for median in medians.values()], color=colours)
        labels = [
            _amount(median, result.unit) + (" (cut)" if median > edge else "") for median in medians.values()
        ]
        axes.bar_label(bars, labels, padding=3)
        axes.set(title=result.job, xlim=(0, edge * 1.4), xticks=[])
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=80)
    return True
