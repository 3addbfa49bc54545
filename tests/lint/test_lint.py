"""The quick linters, the formatters and the type checker, over the whole tree."""

import pytest

from support.linters import complaints, require_none
from support.process import ROOT

CPP_FOLDERS = ("backends", "benchmarks", "cpp", "examples", "tests")


def test_ruff_check():
    require_none(complaints("ruff", "check", "."))


def test_ruff_format():
    require_none(complaints("ruff", "format", "--diff", "."))


@pytest.mark.parametrize("folder", ["orochi_py", "examples", "benchmarks", "tools"])
def test_mypy(folder):
    require_none(complaints("mypy", folder))


def test_clang_format():
    files = [file for folder in CPP_FOLDERS for file in (ROOT / folder).rglob("*")]
    sources = [file.relative_to(ROOT) for file in files if file.suffix in (".cpp", ".hpp", ".h", ".c")]
    require_none(complaints("clang-format", "--dry-run", "--Werror", *sources))
