"""A stand-in cannot run the device code of the other tests, but its vendor's real compiler must take it."""

import runpy
from pathlib import Path

import pytest

from support.layers import STANDINS


@pytest.mark.layers(*STANDINS)
@pytest.mark.parametrize("subject", ["maths", "textures", "threads", "warps"])
def test_it_compiles(subject):
    program = runpy.run_path(str(Path(__file__).with_name(f"test_device_code_{subject}.py")))["PROGRAM"]
    assert program.kernel_names()
