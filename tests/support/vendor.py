"""What DLPack calls this layer's devices and streams, streams that another library owns, and HIP 7."""

import numpy as np

import orochi_py as oro
from support import producers
from support.layers import LAYER
from support.other_library import RawCuda, RawHip

IS_HIP = LAYER == "hip-standin"
DEVICE_TYPE, DEFAULT_STREAM = (producers.ROCM, 0) if IS_HIP else (producers.CUDA, 1)


def caches_plain_allocations():
    """On HIP 7, where the cache does not take its blocks from the context's pool."""
    return oro.backend().name == "hip" and int(oro.backend().driver_version.split(".")[0]) >= 7


class TheirStream:
    """A non-blocking stream on a stand-in's first device, which is destroyed with this object."""

    def __init__(self):
        self.driver = RawHip() if IS_HIP else RawCuda()
        with oro.device().primary_context:
            self.handle = self.driver.get("hipStreamCreateWithFlags" if IS_HIP else "cuStreamCreate", 1)

    def __cuda_stream__(self):
        return 0, self.handle

    def synchronize(self):
        self.driver.call("hipStreamSynchronize" if IS_HIP else "cuStreamSynchronize", self.handle)

    def __del__(self):
        self.driver.call("hipStreamDestroy" if IS_HIP else "cuStreamDestroy_v2", self.handle)


def their_memory(device=0):
    """The floats 0 to 7. A test passes on only the address, so nothing that the Buffer knows applies."""
    context = oro.device(device).primary_context
    memory = oro.to_device(np.arange(8, dtype=np.float32), context=context, pooled=False)
    memory.synchronize()
    return memory
