"""Which test layer this process is, and what to do when one cannot be had."""

import os
import shutil

import pytest

#: cpu, cuda-standin, hip-standin or gpu. tests/run.py sets it, with the variables that the layer needs.
LAYER = os.environ.get("OROCHI_TEST_LAYER", "cpu")
RUNS_KERNELS = LAYER != "cuda-standin"
#: Whether the cpu back end checks kernels, as it does in tests/run.py's `checked`.
IS_CHECKED = LAYER == "cpu" and os.environ.get("OROCHI_CPU_CHECK", "0") not in ("", "0")
STANDINS = ("cuda-standin", "hip-standin")
#: The layers whose work can still be pending when the call that queued it returns.
ASYNCHRONOUS = (*STANDINS, "gpu")


def missing_layer(reason):
    """Skips the test, except in CI, where everything but a real GPU must be there."""
    if os.environ.get("CI") and LAYER != "gpu":
        pytest.fail(f"a test layer is missing: {reason}", pytrace=False)
    pytest.skip(reason)


def require_program(name):
    if not shutil.which(name):
        missing_layer(f"{name} is not installed")
    return name
