"""Each way of installing, into a new environment away from the checkout.

Building is slow, so the two builds here also stand for the oldest and the newest Python on this machine.
"""

import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.packages import distribution, run_outside
from support.process import ROOT, TESTS

pytestmark = pytest.mark.timeout(1800)

OLDEST_SUPPORTED = (3, 10)
QUICK_SLICE = ("test_contexts.py", "test_launch_arguments.py", "test_memory_views.py", "test_streams.py")

# Prints nothing for a Python that could not build the package or make an environment.
PROBE = """
import ensurepip, os, sys, sysconfig
has_headers = os.path.exists(sysconfig.get_path("include") + "/Python.h")
if has_headers and sys.version_info.releaselevel == "final" and "t" not in sys.abiflags:
    print(*sys.version_info[:2])
"""


@functools.cache
def pythons():
    """One interpreter for each supported version that is on PATH or under pyenv, oldest first."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*/bin")]
    found = {sys.version_info[:2]: sys.executable}
    for python in (
        file for folder in folders if folder != pyenv / "shims" for file in folder.glob("python3.??")
    ):
        said = subprocess.run([python, "-I", "-c", PROBE], capture_output=True, text=True, check=False).stdout
        found.setdefault(tuple(map(int, said.split())), python)
    return [found[version] for version in sorted(found) if version >= OLDEST_SUPPORTED]


def install(folder, python, *requirements):
    """Gives the new environment's folder of programs."""
    run_outside(folder, python, "-m", "venv", "venv")
    programs = folder / "venv" / "bin"
    run_outside(
        folder,
        *(programs / "python", "-m", "pip", "install", "--no-cache-dir", "--no-compile", *requirements),
        # Unoptimized, to save minutes. Inside the source, so that ccache gives the second build the core.
        SKBUILD_CMAKE_BUILD_TYPE="None",
        SKBUILD_CMAKE_DEFINE="OROCHI_WERROR=ON",
        SKBUILD_BUILD_DIR="build",
        TMPDIR=folder,
        CCACHE_BASEDIR=folder,
    )
    return programs


def check_demo(folder, programs):
    assert "matches NumPy" in run_outside(folder, programs / "orochi-py", "demo").stdout
    cmake_dir = run_outside(folder, programs / "python", "-m", "orochi_py", "--cmake-dir").stdout.strip()
    assert Path(cmake_dir).is_relative_to(programs.parent)
    assert Path(cmake_dir, "orochi_pyConfig.cmake").is_file()


def check_build(folder, python, source):
    programs = install(folder, python, source, "pytest", "pytest-timeout", "hypothesis")
    check_demo(folder, programs)
    files = [TESTS / "conformance" / name for name in QUICK_SLICE]
    run_outside(folder, programs / "pytest", "-q", "-p", "no:cacheprovider", *files)


def test_the_wheel_runs_the_demo_with_numpy_alone(tmp_path):
    programs = install(tmp_path, sys.executable, distribution("*.whl"))
    check_demo(tmp_path, programs)
    listed = run_outside(tmp_path, programs / "pip", "list", "--format=freeze").stdout.split()
    names = {line.partition("==")[0].replace("-", "_") for line in listed}
    assert names - {"pip", "setuptools"} == {"numpy", "orochi_py"}


def test_the_sdist_installs_on_the_oldest_python(tmp_path):
    check_build(tmp_path, pythons()[0], distribution("*.tar.gz"))


def test_a_git_url_installs_on_the_newest_python(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    head = run_outside(tmp_path, "git", "-C", ROOT, "rev-parse", "HEAD").stdout.strip()
    check_build(tmp_path, pythons()[-1], f"git+{ROOT.as_uri()}@{head}")
