"""What a new process pays: the import, and a kernel from the disk cache."""

import subprocess
import sys
from collections.abc import Iterator

from harness import AXPY, OURS, Result, Timer, compare, optional, require

import orochi_py as oro


def _in_new_process(timed: str, before: str = "", after: str = "") -> Timer:
    lines = (before, "import time", "start = time.perf_counter_ns()", timed)
    code = "\n".join([*lines, "print(time.perf_counter_ns() - start)", after])
    return lambda _calls: float(subprocess.check_output([sys.executable, "-c", code]))


def run() -> Iterator[Result]:
    """Each sample is a process."""
    modules = {OURS: "orochi_py", "cuda.core": "cuda.core", "CuPy": "cupy"}
    imports = {
        name: optional(module) and _in_new_process(f"import {module}") for name, module in modules.items()
    }
    yield compare("import", imports, calls=1, rounds=3)

    source = f"oro.Program({AXPY!r}).kernel('axpy')"
    uncached = "import os; os.environ['OROCHI_CACHE_LIMIT'] = '0'; import orochi_py as oro; oro.device()"
    yield compare("compile a small kernel", {OURS: _in_new_process(source, uncached)}, calls=1, rounds=2)

    # A name that no cache has seen, the driver's included.
    names = "[f'k{time.time_ns()}_{i}' for i in range(6)]"
    six = f"import time; sources = [({AXPY!r}.replace('axpy', name), name) for name in {names}]"
    cold: dict[str, Timer | None] = {
        OURS: _in_new_process(
            "[oro.Program(text).kernel(name).attribute('registers') for text, name in sources]",
            f"{six}; import orochi_py as oro; oro.zeros(1, 'f4').numpy()",
        ),
        "CuPy": optional("cupy")
        and _in_new_process(
            "[cupy.RawKernel(*source).compile() for source in sources]",
            f"{six}; import cupy; cupy.zeros(1).get()",
        ),
    }
    yield compare("compile six small kernels", cold, calls=1, rounds=3)

    require(oro.Program(AXPY).kernel("axpy").parameters, "the kernel's signature")
    cached = _in_new_process(
        f"kernel = {source}; kernel.attribute('registers')",
        before="import orochi_py as oro; oro.device().primary_context.make_current()",
        after="assert oro.cache_info().compilations == 0",
    )
    yield compare("cached kernel, loaded", {OURS: cached}, calls=1, rounds=3)
