"""Each planted bug is found on its line, and neither its twin nor any correct idiom is reported."""

import functools
import json
import re
import sys

import pytest

from support import idioms, planted
from support.layers import require_program
from support.process import ROOT, run_command

SETUPS = [(compiler, lanes) for compiler in ("g++", "clang++") for lanes in (32, 64)]
each_setup = pytest.mark.parametrize(("compiler", "lanes"), SETUPS)


@functools.cache
def outcomes(module, compiler="g++", lanes=32, checks="all"):
    require_program(compiler)
    settings = {"OROCHI_CXX": compiler, "OROCHI_CPU_WARP_SIZE": lanes, "OROCHI_CPU_CHECK": checks}
    return json.loads(run_command(sys.executable, "-m", module.__name__, LD_PRELOAD=None, **settings).stdout)


def marked_lines(kernel):
    found, current = set(), None
    for number, line in enumerate(planted.SOURCE.read_text().splitlines(), 1):
        if start := re.match(r"KERNEL (\w+)", line):
            current = start[1]
        if (mark := re.search(r"// here(?:: (\w+))?$", line)) and (
            kernel.startswith(mark[1]) if mark[1] else current == kernel
        ):
            found.add(number)
    return found


@each_setup
@pytest.mark.parametrize("name", planted.BUGS)
def test_the_bug_is_found_and_its_twin_is_not(name, compiler, lanes):
    bug = planted.BUGS[name]
    finding, of_twin = outcomes(planted, compiler, lanes)[name]
    assert of_twin is None
    assert finding["kind"] == bug.kind
    assert bug.place in finding["text"]
    if bug.kernel:
        assert f"kernel void {bug.kernel}<true>" in finding["text"]
        lines = re.findall(r"bugs\.cu:(\d+), block \(\d+, 0, 0\), thread \(\d+, 0, 0\)", finding["text"])
        assert len(lines) == (2 if bug.kind == "races" else 1)
        assert set(map(int, lines)) == marked_lines(bug.kernel)


@each_setup
def test_correct_idioms_run_clean(compiler, lanes):
    names = re.findall(r"^IDIOM\((\w+)\)", idioms.SOURCE.read_text(), re.MULTILINE)
    assert outcomes(idioms, compiler, lanes) == dict.fromkeys(names, idioms.BLOCKS * idioms.BLOCK)


@pytest.mark.parametrize("kind", ["memory", "races", "init", "streams"])
def test_each_check_works_alone_and_reports_only_its_own(kind):
    for name, (finding, of_twin) in outcomes(planted, checks=kind).items():
        assert of_twin is None, name
        if planted.BUGS[name].kind == kind:
            assert finding["kind"] == kind, name
        else:
            # A read that comes too early may also be one of unwritten memory.
            assert finding is None or (kind, planted.BUGS[name].kind) == ("init", "races"), name


def test_the_manual_lists_every_bug():
    page = (ROOT / "docs" / "debugging.md").read_text()
    assert [name for name in planted.BUGS if f"`{name}`" not in page] == []
