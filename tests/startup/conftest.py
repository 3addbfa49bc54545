"""What the tests of a process's first moments share: stand-ins, and a clean environment to put them in."""

import functools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.layers import missing_layer
from support.process import run_command


def path_in(variable):
    if not os.environ.get(variable):
        missing_layer(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(autouse=True)
def no_vendor(monkeypatch, tmp_path):
    """Neither vendor's driver is found, whatever the machine has, until a test says where it is."""
    for name in ("OROCHI_BACKEND", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "HIP_PATH"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OROCHI_CUDA_LIBRARY", "OROCHI_HIP_LIBRARY"):
        monkeypatch.setenv(name, str(tmp_path / "absent.so"))


@pytest.fixture
def libcuda(no_vendor, monkeypatch):
    """Gives the process two stand-in NVIDIA devices."""
    path = path_in("OROCHI_TEST_CUDA_STANDIN")
    monkeypatch.setenv("OROCHI_CUDA_LIBRARY", str(path))
    return path


@pytest.fixture
def libhip(no_vendor, monkeypatch):
    """Gives the process AMD's runtime, with two stand-in devices."""
    folder, hsa = path_in("OROCHI_TEST_HIP_PREFIX") / "lib", path_in("OROCHI_TEST_HSA_LIBRARY")
    monkeypatch.setenv("LD_PRELOAD", f"{folder / 'libstdc++.so.6'} {hsa}")
    monkeypatch.setenv("OROCHI_HIP_LIBRARY", str(folder / "libamdhip64.so.6"))
    return folder / "libamdhip64.so.6"


@pytest.fixture(scope="session")
def build_library(tmp_path_factory):
    """Compiles C source into a shared library at a path."""
    built = {}

    def build(source, path):
        if source not in built:
            folder = tmp_path_factory.mktemp("library")
            (folder / "library.c").write_text(source)
            run_command(
                "cc", "-shared", "-fPIC", "library.c", "-o", "library.so", cwd=folder, LD_PRELOAD=None
            )
            built[source] = folder / "library.so"
        path.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(built[source], path))

    return build


@pytest.fixture
def build_hip_5(build_library):
    """Puts a libamdhip64 at a path that loads, and is refused as too old."""
    return functools.partial(build_library, "int hipRuntimeGetVersion(int* v) { *v = 50221153; return 0; }")


@pytest.fixture
def cli():
    """Runs the command line."""
    return lambda *arguments, **options: run_command(sys.executable, "-m", "orochi_py", *arguments, **options)


@pytest.fixture
def info(cli):
    """What `info --json` reports."""
    return lambda **options: json.loads(cli("info", "--json", **options).stdout)
