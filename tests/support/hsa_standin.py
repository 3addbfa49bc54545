"""Controls the stand-in HSA library; tests/standins/hsa/control.h documents each call."""

import contextlib
import ctypes
from ctypes import c_size_t, c_uint32, c_uint64
from typing import NamedTuple

LAUNCH_LOG_CAPACITY = 4096


class Launch(NamedTuple):
    name: str
    grid: tuple[int, int, int]  # in work-items
    workgroup: tuple[int, int, int]
    group_segment_size: int
    device: int
    arguments: bytes  # the user's, then the hidden ones


class _RawLaunch(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char * 1024),
        ("grid", c_uint32 * 3),
        ("workgroup", c_uint32 * 3),
        ("group_segment_size", c_uint32),
        ("device", ctypes.c_int32),
        ("argument_size", c_size_t),
        ("arguments", ctypes.c_ubyte * 8192),
    )

    def parsed(self):
        arguments = ctypes.string_at(self.arguments, self.argument_size)
        shape = tuple(self.grid), tuple(self.workgroup)
        return Launch(self.name.decode(), *shape, self.group_segment_size, self.device, arguments)


class HsaStandin:
    """Make it, or preload the library, before libamdhip64 is loaded: that then binds to the stand-in."""

    def __init__(self, path):
        self.lib = ctypes.CDLL(str(path))
        for name in ("launch_count", "complaints"):
            getattr(self.lib, f"hsa_standin_{name}").restype = c_uint64

    def launch_count(self):
        return self.lib.hsa_standin_launch_count()

    def launches(self):
        """The newest user kernels, oldest first."""
        raw = _RawLaunch()
        kept = range(self.launch_count())[-LAUNCH_LOG_CAPACITY:]
        return [
            raw.parsed() for i in kept if self.lib.hsa_standin_read_launch(c_uint64(i), ctypes.byref(raw))
        ]

    def clear_records(self):
        self.lib.hsa_standin_clear_launches()

    def hold(self):
        self.lib.hsa_standin_hold_kernels(True)

    def release(self):
        self.lib.hsa_standin_hold_kernels(False)

    @contextlib.contextmanager
    def held(self):
        self.hold()
        try:
            yield
        finally:
            self.release()

    def survive_faults(self):
        self.lib.hsa_standin_survive_faults(True)

    def violations(self):
        size = self.lib.hsa_standin_complaints(None, c_size_t(0)) + 1
        text = ctypes.create_string_buffer(size)
        self.lib.hsa_standin_complaints(text, c_size_t(size))
        return text.value.decode().splitlines()

    def clear_violations(self):
        self.lib.hsa_standin_clear_complaints()
