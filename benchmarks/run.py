"""Measures orochi_py beside C and its peers, and writes JSON, tables and a chart. See docs/performance.md."""

import argparse
import dataclasses
import json
import os
import platform
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path

import algorithms
import built
import checked_kernel
import cpu_kernel
import everyday
import frameworks
import no_driver
import report
import scaling
import startup
import transfers
from calls import Calls
from harness import Result

import orochi_py as oro

PARTS: dict[str, Callable[[], Iterator[Result]]] = {
    "calls": lambda: Calls(rounds=201).run(),
    "everyday": everyday.run,
    "transfers": transfers.run,
    "algorithms": algorithms.on_gpu,
    "host-algorithms": algorithms.on_host,
    "no-driver": no_driver.run,
    "startup": startup.run,
    "cpu": cpu_kernel.run,
    "scaling": scaling.run,
    "frameworks": frameworks.run,
    "checks": checked_kernel.run,
}
NEED_CUDA = ("calls", "everyday", "transfers", "algorithms")
PEERS = ("cuda-core", "cuda-bindings", "cupy", "torch", "triton", "jax", "numpy", "pybind11", "nanobind")


def describe_machine() -> dict[str, str]:
    """What the figures were measured on."""
    installed = {
        found.name.split("-cuda")[0].replace("_", "-"): found.version for found in metadata.distributions()
    }
    return {
        "device": oro.device().name,
        "driver": f"{oro.backend().name} {oro.backend().driver_version}",
        "host": f"{oro.device('cpu').name}, {len(os.sched_getaffinity(0))} cores",
        "python": platform.python_version(),
        **{name: installed.get(name, "missing") for name in PEERS},
    }


def main() -> None:
    """Runs the chosen parts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--out", type=Path, default=built.BUILD / "results", help="the folder to write to")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    built.build()

    results = []
    lines = ["| Job | Median, and half the interquartile range |\n|---|---|"]
    for part in options.only:
        if part in NEED_CUDA and oro.backend().name != "cuda":
            print(f"{part}: not run, because its floor and peers need an NVIDIA GPU")
            continue
        for result in PARTS[part]():
            results.append(result)
            lines.append(report.row(result))
            print(lines[-1], flush=True)

    machine = describe_machine()
    summary = ["", *report.verdicts(results), "", *report.pinned_shares(results), "", json.dumps(machine)]
    print("\n".join(summary))
    (options.out / "results.md").write_text("\n".join([*lines, *summary, ""]), encoding="utf-8")
    document = {"machine": machine, "results": [dataclasses.asdict(result) for result in results]}
    (options.out / "results.json").write_text(json.dumps(document), encoding="utf-8")
    if not report.draw(results, f"{machine['device']}; {machine['host']}", options.out / "results.png"):
        print("no chart: it needs matplotlib, and the calls or transfers")


if __name__ == "__main__":
    main()
