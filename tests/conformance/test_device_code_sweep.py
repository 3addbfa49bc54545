"""Every device function answers as it did on an NVIDIA GPU. tests/sweep has the rows and the record."""

import numpy as np
import pytest

from sweep import ANSWERS
from sweep.functions import GROUPS
from sweep.judge import differences

pytestmark = pytest.mark.runs_kernels


@pytest.mark.parametrize("name", GROUPS)
def test_the_answers_are_nvidias(name):
    with np.load(ANSWERS) as record:
        found = list(differences(name, GROUPS[name], record))
    assert not found, "\n".join(found)
