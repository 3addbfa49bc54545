"""Device code that a layer cannot run must still pass its vendor's real compiler."""

import runpy
from pathlib import Path

import pytest


def program_of(subject):
    return runpy.run_path(str(Path(__file__).with_name(f"test_device_code_{subject}.py")))["PROGRAM"]


@pytest.mark.layers("cuda-standin")
@pytest.mark.parametrize("subject", ["calls", "maths", "random", "textures", "threads", "warps"])
def test_it_compiles(subject):
    assert program_of(subject).kernel_names()


@pytest.mark.layers("hip-standin")
@pytest.mark.parametrize("target", ["gfx90a", "gfx1100"])  # gfx942 has no texture units.
def test_texture_fetches_compile_for_amd(target):
    assert program_of("textures").kernel_names(target=target)
