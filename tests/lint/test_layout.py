"""Holds the #include lines to the layers of docs/architecture.md."""

import re

import pytest

from support.process import ROOT

# Each folder may include itself and those before it. The public headers are open to all.
LAYERS = [
    "cpp/include",
    "cpp/base",
    "backends/device",
    "backends",
    "backends/common",
    "backends/worker",
    "backends/cuda",
    "backends/hip",
    "backends/cpu/check",
    "backends/cpu",
    "cpp/src/runtime",
    "cpp/src/types",
    "cpp/src/compile",
    "cpp/src/context",
    "cpp/src/stream",
    "cpp/src/memory",
    "cpp/src/memory/alloc",
    "cpp/src/memory/foreign",
    "cpp/src/program",
    "cpp/src/copy",
    "cpp/src/texture",
    "cpp/src/launch",
    "cpp/src/algorithms",
    "cpp/src/profiling",
    "cpp/python/runtime",
    "cpp/python/interop",
    "cpp/python/api",
    "cpp/python",
]
WHOLE_TREES = ["cpp/include", "backends/device"]
SEARCHED = ["cpp/include", "cpp", "backends", "cpp/src", "cpp/python"]
SYSTEM_HEADER = r"sys/.*|(unistd|pthread|dlfcn|signal|sched|fcntl|link|spawn|poll|dirent|ucontext)\.h|csignal"

SOURCES = [file for top in ("cpp", "backends") for file in sorted((ROOT / top).rglob("*.[ch]pp"))]


def folder_of(file):
    whole = [top for top in WHOLE_TREES if file.is_relative_to(ROOT / top)]
    return whole[0] if whole else str(file.parent.relative_to(ROOT))


def included(file):
    for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
        (found,) = [ROOT / folder / name for folder in SEARCHED if (ROOT / folder / name).exists()]
        yield found


def lines_matching(pattern, files):
    return [
        f"{file.relative_to(ROOT)}: {line}"
        for file in files
        for line in file.read_text().splitlines()
        if re.search(pattern, line)
    ]


def test_every_folder_is_a_layer():
    assert {folder_of(file) for file in SOURCES} | set(WHOLE_TREES) == set(LAYERS)


def test_no_include_goes_upward():
    upward = [
        f"{file.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
        for file in SOURCES
        for header in included(file)
        if LAYERS.index(folder_of(header)) > LAYERS.index(folder_of(file))
    ]
    assert upward == []


def test_the_bindings_use_the_core_through_its_public_headers():
    bindings = [file for file in SOURCES if file.is_relative_to(ROOT / "cpp/python")]
    reached = {folder_of(header) for file in bindings for header in included(file)}
    assert [folder for folder in reached if folder.startswith(("backends", "cpp/src"))] == []


def test_only_base_calls_the_operating_system():
    others = [file for file in SOURCES if folder_of(file) != "cpp/base"]
    assert lines_matching(f"^#include <({SYSTEM_HEADER})>", others) == []


@pytest.mark.parametrize("pattern", [r"\bpy(bind11)?::detail::", r"\b_Py[A-Z_]", r"std::(\w+_)?mutex\b"])
def test_no_private_interface_and_no_mutex_without_a_rank(pattern):
    assert lines_matching(pattern, [file for file in SOURCES if file.name != "mutex.hpp"]) == []
