"""Plays another library in the process, by calling the vendor's driver directly."""

import contextlib
import ctypes
import os
from ctypes import byref, c_int, c_size_t, c_uint, c_void_p

import pytest

import orochi_py as oro
from support.layers import STANDINS


def _layers_of(backend):
    """`gpu` counts only if the card is that vendor's. Opens no driver: for AMD, run.py sets the variable."""
    is_nvidia = os.environ.get("OROCHI_BACKEND", "").lower() not in ("hip", "rocm", "amd")
    has_card = is_nvidia == (backend == "cuda")
    return pytest.mark.layers(f"{backend}-standin", *(["gpu"] if has_card else []))


on_cuda = _layers_of("cuda")
on_hip = _layers_of("hip")
with_two_devices = pytest.mark.layers(*STANDINS)


class _Driver:
    def __init__(self, backend, stem):
        oro.backend(backend)
        with open("/proc/self/maps") as maps:
            paths = {line.split(maxsplit=5)[-1].strip() for line in maps}
        self.lib = ctypes.CDLL(next(path for path in paths if os.path.basename(path).startswith(stem)))

    def call(self, name, *arguments):
        """Integers go as 64 bits, which serves for narrower parameters too."""
        code = getattr(self.lib, name)(*(c_size_t(a) if isinstance(a, int) else a for a in arguments))
        assert code == 0, f"{name} gave {code}"

    def get(self, name, *arguments, kind=c_void_p):
        """For a call whose first parameter is its result."""
        result = kind()
        self.call(name, byref(result), *arguments)
        return result.value


class RawCuda(_Driver):
    def __init__(self):
        super().__init__("cuda", "libcuda.so")

    def current(self):
        return self.get("cuCtxGetCurrent")

    def set_current(self, handle):
        self.call("cuCtxSetCurrent", handle or 0)

    def create(self, ordinal=0):
        """As cuCtxCreate does, pushes the new context."""
        return self.get("cuCtxCreate_v2", 0, ordinal)

    def pop(self):
        return self.get("cuCtxPopCurrent_v2")

    def destroy(self, handle):
        self.call("cuCtxDestroy_v2", handle)

    @contextlib.contextmanager
    def context(self, ordinal=0):
        handle = self.create(ordinal)
        try:
            yield handle
        finally:
            self.destroy(handle)

    def primary_is_active(self, ordinal=0):
        flags, active = c_uint(), c_int()
        self.call("cuDevicePrimaryCtxGetState", ordinal, byref(flags), byref(active))
        return bool(active.value)

    def reset_primary(self, ordinal=0):
        self.call("cuDevicePrimaryCtxReset_v2", ordinal)

    def allocate(self, size):
        return self.get("cuMemAlloc_v2", size)

    def free(self, address):
        self.call("cuMemFree_v2", address)

    @contextlib.contextmanager
    def global_capture(self):
        """While it lasts, a careless call on any thread breaks the capture, and leaving the block fails."""
        stream, graph = self.get("cuStreamCreate", 1), c_void_p()
        self.call("cuStreamBeginCapture_v2", stream, 0)
        try:
            yield stream
        finally:
            self.call("cuStreamEndCapture", stream, byref(graph))
            self.call("cuGraphDestroy", graph)
            self.call("cuStreamDestroy_v2", stream)


class RawHip(_Driver):
    def __init__(self):
        super().__init__("hip", "libamdhip64")

    def device(self):
        return self.get("hipGetDevice", kind=c_int)

    def set_device(self, ordinal):
        self.call("hipSetDevice", ordinal)

    def allocate(self, size):
        return self.get("hipMalloc", size)

    def free(self, address):
        self.call("hipFree", address)

    def last_error(self):
        return self.lib.hipPeekAtLastError()
