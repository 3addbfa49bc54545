"""The toolkit's headers, against what NVIDIA's own gave on an H200 with CUDA 13.0."""

import numpy as np
import pytest

from support.layers import LAYER, RUNS_KERNELS
from support.toolkit import FOLDER, NAMES, report_of

ANY_WIDTH = [name for name in NAMES if name.startswith(("cub", "groups"))]
WIDE = [(name, 64) for name in ANY_WIDTH if LAYER in ("cpu", "hip-standin")]


@pytest.mark.parametrize(("name", "warp_size"), [*((name, 32) for name in NAMES), *WIDE])
def test_the_values_are_nvidias(name, warp_size):
    values, lines = report_of(name, warp_size)
    if not RUNS_KERNELS:
        return
    with np.load(FOLDER / "answers.npz") as answers:
        expected = answers[name]
    assert values.shape == expected.shape
    wrong = []
    for found, wanted, line in zip(values, expected, lines, strict=True):
        tolerance = 0 if line > 0 else 2e-5
        bad = np.flatnonzero(~np.isclose(found, wanted, tolerance, tolerance, equal_nan=True))
        wrong += [f"{name}.cu:{abs(line)}: thread {at}: {found[at]}, not {wanted[at]}" for at in bad[:1]]
    assert not wrong, "\n".join(wrong)
