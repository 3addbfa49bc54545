"""clang-tidy, which takes minutes where the other linters take seconds."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.layers import missing_layer
from support.linters import complaints, require_none
from support.process import ROOT


@pytest.mark.timeout(1800)
def test_clang_tidy():
    database = ROOT / "build" / "tidy" / "compile_commands.json"
    if not database.exists():
        missing_layer("there is no build/tidy: run `make lint`")
    units = [entry["file"] for entry in json.loads(database.read_text())]
    assert units

    def check(unit):
        return complaints("clang-tidy", "--quiet", "--config-file=.clang-tidy", "-p", database.parent, unit)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outputs = [said for said in pool.map(check, units) if said]
    # A finding in a header comes once for each file that includes it.
    findings = {line for said in outputs for line in re.findall(r"^.*\berror: .*$", said, re.M) or [said]}
    require_none("\n".join(sorted(findings)))
