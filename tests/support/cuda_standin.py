"""Controls the stand-in libcuda; tests/standins/cuda/control.h documents each call."""

import contextlib
import ctypes
import gc
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import NamedTuple

LAUNCH_LOG_CAPACITY = 4096


class Launch(NamedTuple):
    name: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared_bytes: int
    stream: int  # 0 for the default stream
    context: int
    cooperative: bool
    arguments: bytes


class _RawLaunch(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char * 1024),
        ("grid", c_uint32 * 3),
        ("block", c_uint32 * 3),
        ("shared_bytes", c_uint32),
        ("cooperative", c_uint32),
        ("stream", c_size_t),
        ("context", c_size_t),
        ("argument_size", c_size_t),
        ("arguments", ctypes.c_ubyte * 32768),
    )


_TEXT = (c_size_t, c_char_p, c_size_t)
_SIGNATURES = {  # The result type, then the parameter types.
    "fail_call": (None, c_char_p, c_uint64, c_int),
    "fired": (c_char_p,),
    "call_count": (c_uint64, c_char_p),
    "call_counts": _TEXT,
    "live_objects": _TEXT,
    "violations": _TEXT,
    "launch_count": (c_uint64,),
    "read_launch": (c_int, c_uint64, POINTER(_RawLaunch)),
    "hold": (c_int, c_void_p, c_void_p, c_int),
    "set_memory_size": (c_int, c_int, c_size_t),
    "peek": (c_int, c_uint64, c_char_p, c_size_t),
}


def _check(code):
    if code != 0:
        raise RuntimeError(f"the stand-in libcuda gave error {code}")


class CudaStandin:
    """`lib` is the library itself, through which a test can play another user of the driver."""

    def __init__(self, path):
        self.lib = ctypes.CDLL(str(path))
        for name, (result, *parameters) in _SIGNATURES.items():
            function = getattr(self.lib, f"cuda_standin_{name}")
            function.restype, function.argtypes = result, parameters

    @staticmethod
    def _lines(read):
        size = 4096
        while True:
            text = ctypes.create_string_buffer(size)
            needed = read(text, size)
            if needed < size:
                return text.value.decode().splitlines()
            size = 2 * needed

    def _tally(self, read):
        return {name: int(count) for name, count in map(str.split, self._lines(read))}

    def fail_call(self, name, code, nth=1):
        """The nth next call of `name` gives `code`."""
        self.lib.cuda_standin_fail_call(name.encode(), nth, code)

    def fail_nth(self, nth, code):
        """The nth next call, from 1 and of any name, gives `code`."""
        self.lib.cuda_standin_fail_call(None, nth, code)

    def fired(self):
        """The name of the call that was made to fail, or None."""
        name = self.lib.cuda_standin_fired()
        return name and name.decode()

    def fail_next_wait(self, code):
        gc.collect()  # Or the next wait may be one that frees an earlier test's garbage.
        self.lib.cuda_standin_fail_next_wait(code)

    def clear_faults(self):
        self.lib.cuda_standin_clear_faults()

    def call_count(self, name=None):
        return self.lib.cuda_standin_call_count(name and name.encode())

    def call_counts(self):
        return self._tally(self.lib.cuda_standin_call_counts)

    def clear_records(self):
        """Forgets counts and launches."""
        self.lib.cuda_standin_clear_records()

    def live_objects(self):
        """Counts by kind; a kind with none is left out."""
        return self._tally(self.lib.cuda_standin_live_objects)

    def primary_retains(self, ordinal=0):
        return self.lib.cuda_standin_primary_retains(ordinal)

    def violations(self):
        return self._lines(self.lib.cuda_standin_violations)

    def clear_violations(self):
        self.lib.cuda_standin_clear_violations()

    def launch_count(self):
        return self.lib.cuda_standin_launch_count()

    def launches(self):
        """The newest launches that have run, oldest first."""
        total, raw = self.launch_count(), _RawLaunch()
        return [
            Launch(
                raw.name.decode(),
                tuple(raw.grid),
                tuple(raw.block),
                raw.shared_bytes,
                raw.stream,
                raw.context,
                bool(raw.cooperative),
                ctypes.string_at(raw.arguments, raw.argument_size),
            )
            for index in range(max(0, total - LAUNCH_LOG_CAPACITY), total)
            if self.lib.cuda_standin_read_launch(index, raw)
        ]

    def hold(self, stream=0, context=0):
        """Both are raw handles. Stream 0 is the default stream of `context`, or of the current one."""
        _check(self.lib.cuda_standin_hold(stream, context, True))

    def release(self, stream=0, context=0):
        _check(self.lib.cuda_standin_hold(stream, context, False))

    @contextlib.contextmanager
    def held(self, stream=0, context=0):
        self.hold(stream, context)
        try:
            yield
        finally:
            self.release(stream, context)

    def release_all(self):
        self.lib.cuda_standin_release_all()

    def blocked_threads(self):
        return self.lib.cuda_standin_blocked_threads()

    def set_memory_size(self, size, ordinal=0):
        _check(self.lib.cuda_standin_set_memory_size(ordinal, size))

    def memory_used(self, ordinal=0):
        used = c_size_t()
        _check(self.lib.cuda_standin_memory_used(ordinal, byref(used)))
        return used.value

    @contextlib.contextmanager
    def without_peer_access(self):
        self.lib.cuda_standin_set_peer_capable(False)
        try:
            yield
        finally:
            self.lib.cuda_standin_set_peer_capable(True)

    def peek(self, address, size):
        """The bytes at a device address now, whatever is still queued."""
        data = ctypes.create_string_buffer(size)
        _check(self.lib.cuda_standin_peek(address, data, size))
        return data.raw
