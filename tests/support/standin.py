"""The controls of whichever stand-in this layer runs on."""

import functools
import os

from support.cuda_standin import CudaStandin
from support.hsa_standin import HsaStandin
from support.layers import LAYER, STANDINS


@functools.cache
def standin():
    if LAYER == "cuda-standin":
        return CudaStandin(os.environ["OROCHI_CUDA_LIBRARY"])
    assert LAYER == "hip-standin", f"the {LAYER} layer has no stand-in"
    return HsaStandin(os.environ["OROCHI_TEST_HSA_LIBRARY"])


def misuse():
    """What this layer's stand-in, if it has one, has objected to."""
    return standin().violations() if LAYER in STANDINS else []
