"""Builds the native contenders against the installed package, and loads them."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

from harness import Timer, optional

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build" / "benchmarks"
#: The order of `time_job`'s numbers.
CORE_JOBS = ("launch", "current context", "describe a pointer", "allocate and free", "record an event")


def _output(*command: object) -> str:
    result = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout.strip()


def build() -> None:
    """The binder probes are built for the binders that are installed."""
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "Python_EXECUTABLE": sys.executable,
        "orochi_py_DIR": _output(sys.executable, "-m", "orochi_py", "--cmake-dir"),
    }
    if pybind11 := optional("pybind11"):
        settings["pybind11_DIR"] = pybind11.get_cmake_dir()
    if nanobind := optional("nanobind"):
        settings["nanobind_DIR"] = nanobind.cmake_dir()
    _output(
        "cmake",
        "-S",
        HERE / "native",
        "-B",
        BUILD,
        *(f"-D{name}={value}" for name, value in settings.items()),
    )
    _output("cmake", "--build", BUILD, "--parallel", os.cpu_count() or 1)


def has(name: str) -> bool:
    """Whether that library was built."""
    return (BUILD / f"lib{name}.so").exists()


class Library:
    """One of the built libraries. All its functions take integers and addresses."""

    def __init__(self, name: str) -> None:
        self._library = ctypes.CDLL(str(BUILD / f"lib{name}.so"))

    def call(self, function: str, *arguments: int) -> int:
        """Calls a function that gives a size, a status or nothing."""
        entry = self._library[function]
        entry.restype = ctypes.c_uint
        return int(entry(*map(ctypes.c_uint64, arguments)))

    def timer(self, function: str, *arguments: int) -> Timer:
        """A function that takes the number of calls first."""
        entry = self._library[function]
        entry.restype = ctypes.c_double
        return lambda calls: float(entry(*map(ctypes.c_uint64, (calls, *arguments))))
