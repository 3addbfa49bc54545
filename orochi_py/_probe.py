"""Examines one driver or compiler and prints what it found as JSON.

`orochi-py info` runs this in a process of its own, because a broken driver may crash or hang.
"""

import importlib
import json
import os
import re
import warnings
from typing import Any

from . import _core

_RUNTIME = re.compile(r"(libcuda|libamdhip64|libnvrtc|libhiprtc)(-[0-9a-f]{6,})?\.so(\.\d.*)?")


def duplicate_runtimes() -> dict[str, list[str]]:
    """The vendor libraries of which this process has loaded more than one file."""
    files: dict[str, set[str]] = {}
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        for line in maps:
            path = line.split(maxsplit=5)[-1].strip()
            if match := _RUNTIME.fullmatch(os.path.basename(path)):
                files.setdefault(match[1], set()).add(path)
    return {name: sorted(paths) for name, paths in files.items() if len(paths) > 1}


def _describe(device: _core.Device) -> dict[str, Any]:
    return {
        "label": str(device),
        "name": device.name,
        "arch": device.arch,
        "warp_size": device.warp_size,
        "total_memory": device.total_memory,
        "features": {feature.name.lower(): device.supports(feature) for feature in _core.Feature},
    }


def _import(modules: list[str]) -> dict[str, str]:
    """Gives why each failed that did."""
    failures = {}
    for name in modules:
        try:
            importlib.import_module(name)
        except Exception as error:
            failures[name] = f"{type(error).__name__}: {error}"
    return failures


def _examine(part: str, backend: str, modules: list[str]) -> dict[str, Any]:
    if part == "default":
        try:
            return {"name": _core.backend().name, "reason": _core._default_backend_reason()}
        except _core.OrochiError as error:
            return {"problem": str(error)}
    found = _core._diagnose_compiler(backend) if part == "compiler" else _core._diagnose_driver(backend)
    if part == "driver" and not found["problem"]:
        found["devices"] = [_describe(device) for device in _core.backend(backend).devices]
    # After our own loading, since a copy that is in the process already would have been taken.
    failures = _import(modules)
    return {**found, "failed_imports": failures, "duplicates": duplicate_runtimes()}


def main(part: str, backend: str, modules: str) -> None:
    """Ends the process. `modules` are separated by spaces."""
    warnings.simplefilter("ignore", _core.BackendWarning)
    # On a line of its own, since a driver may print too. No exit handler of a broken one is run.
    print("\n" + json.dumps(_examine(part, backend, modules.split())), flush=True)
    os._exit(0)
