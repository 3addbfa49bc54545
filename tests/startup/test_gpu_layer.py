"""`tests/run.py gpu`, which the owner of a card runs, with a stand-in in the card's place."""

import sys

import pytest

from support.process import ROOT, run_command


def run_gpu_layer(*arguments):
    return run_command(sys.executable, "tests/run.py", "gpu", *arguments, cwd=ROOT, check=False)


@pytest.mark.parametrize(("driver", "vendor"), [("libcuda", "cuda"), ("libhip", "hip")])
def test_it_takes_the_tests_of_the_vendor_that_it_finds(request, driver, vendor):
    request.getfixturevalue(driver)
    result = run_gpu_layer("tests/conformance/test_pointers.py", "-k", "foreign", "-rp")
    assert result.stdout.endswith("1 passed, 0 failed, 0 skipped\n"), result.stdout
    assert f"PASSED tests/conformance/test_pointers.py::test_{vendor}_" in result.stdout


def test_it_does_not_pass_on_the_cpu_back_end():
    result = run_gpu_layer()
    assert result.returncode == 1 and "found no GPU" in result.stderr
