"""The other builds compile the bindings in batches, where one file can lean on another's includes."""

import os
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.linters import compile_commands, complaints, require_none
from support.process import ROOT


@pytest.mark.timeout(900)
def test_each_file_of_the_bindings_compiles_by_itself():
    batch = next(entry for entry in compile_commands() if "_core.dir" in entry["file"])
    words = shlex.split(batch["command"])
    command = [*words[: words.index("-o")], "-fsyntax-only"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        said = pool.map(lambda file: complaints(*command, file), (ROOT / "cpp" / "python").rglob("*.cpp"))
        require_none("".join(said))
