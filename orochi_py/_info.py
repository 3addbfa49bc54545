"""`orochi-py info`: what a bug report pastes."""

import json
import os
import platform
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import _core

_PATIENCE_SECONDS = 60
# With our own search path: `-m` would import from the working directory, and might find other wheels.
_PROBE = "import sys; sys.path[:] = sys.argv[4:]; from orochi_py._probe import main; main(*sys.argv[1:4])"
_VARIABLES = (
    "OROCHI_",
    "CUDA_",
    "HIP_",
    "ROCM_",
    "ROCR_",
    "HSA_",
    "CONDA_PREFIX",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
)

Report = dict[str, Any]


def _probe(part: str, backend: str = "", modules: Sequence[str] = ()) -> Report:
    command = [sys.executable, "-c", _PROBE, part, backend, " ".join(modules), *sys.path]
    remedy = "Reinstall it, or name another file with its OROCHI_*_LIBRARY variable."
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return {"problem": f"the library did not answer within {_PATIENCE_SECONDS} seconds", "remedy": remedy}
    answers = [line for line in result.stdout.splitlines() if line.startswith('{"')]
    if result.returncode == 0 and answers:
        return dict(json.loads(answers[-1]))
    ending = signal.strsignal(-result.returncode) if result.returncode < 0 else f"status {result.returncode}"
    said = "".join(f": {line}" for line in result.stderr.strip().splitlines()[-1:])
    return {"problem": f"the process that loaded the library crashed ({ending}){said}", "remedy": remedy}


def collect(modules: Sequence[str] = ()) -> Report:
    """Examines every back end, each part in a process of its own, which also imports `modules`."""
    with ThreadPoolExecutor() as pool:
        default = pool.submit(_probe, "default")
        parts = {
            backend: {part: pool.submit(_probe, part, backend, modules) for part in ("driver", "compiler")}
            for backend in _core._backend_names()
        }
    try:
        cache: Report = _core.cache_info()._asdict()
    except (ValueError, OSError) as error:
        cache = {"problem": str(error)}
    return {
        "version": _core.__version__,
        "python": f"{platform.python_version()} ({sys.executable})",
        "platform": platform.platform(),
        "environment": {
            name: value for name, value in sorted(os.environ.items()) if name.startswith(_VARIABLES)
        },
        "default": default.result(),
        "backends": {
            name: {part: job.result() for part, job in jobs.items()} for name, jobs in parts.items()
        },
        "cache": cache,
    }


def _render_part(title: str, part: Report) -> Iterator[str]:
    if part.get("problem"):
        yield f"  {title}: unavailable, because {part['problem']}"
        yield f"    to do: {part['remedy']}"
    else:
        yield f"  {title}: {part['version']}" + (f", from {part['loaded']}" if part["loaded"] else "")
    for attempt in part.get("tried", ()):
        yield f"    tried {attempt['path']}: {attempt['outcome']}"
    for name, reason in part.get("failed_imports", {}).items():
        yield f"    problem: {name} could not be imported beside it: {reason}"
    for name, paths in part.get("duplicates", {}).items():
        yield f"    problem: {len(paths)} copies of {name} are loaded, and share no state: {', '.join(paths)}"
        yield "    to do: import the other library first, or point the OROCHI_*_LIBRARY variable at its copy."
    for device in part.get("devices", ()):
        memory = device["total_memory"] / 2**30
        yield "  {label}: {name} ({arch}), {:.1f} GiB, warp size {warp_size}".format(memory, **device)
        for label, wanted in (("has", True), ("lacks", False)):
            if features := [name for name, has in device["features"].items() if has is wanted]:
                yield f"    {label}: {', '.join(features)}"


def render(report: Report) -> str:
    """The report as text."""
    lines = [f"orochi_py {report['version']}, Python {report['python']}, {report['platform']}"]
    lines += [f"  {name}={value}" for name, value in report["environment"].items()]
    default, cache = report["default"], report["cache"]
    chosen = (
        f"none: {default['problem']}"
        if "problem" in default
        else f"{default['name']}, because {default['reason']}"
    )
    lines += ["", f"default back end: {chosen}"]
    for name, parts in report["backends"].items():
        lines += ["", name]
        for title, part in parts.items():
            lines += _render_part(title, part)
    state = cache.get("problem") or "{directory}, {entries} entries, {bytes} of {limit} bytes".format(**cache)
    return "\n".join([*lines, "", f"cache: {state}"])
