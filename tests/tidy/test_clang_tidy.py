"""clang-tidy, which takes minutes where the other linters take seconds."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.linters import TIDY_BUILD, compile_commands, complaints, require_none


@pytest.mark.timeout(1800)
def test_clang_tidy():
    units = [entry["file"] for entry in compile_commands()]
    assert units

    def check(unit):
        return complaints("clang-tidy", "--quiet", "--config-file=.clang-tidy", "-p", TIDY_BUILD, unit)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outputs = [said for said in pool.map(check, units) if said]
    # A finding in a header comes once for each file that includes it.
    findings = {line for said in outputs for line in re.findall(r"^.*\berror: .*$", said, re.M) or [said]}
    require_none("\n".join(sorted(findings)))
