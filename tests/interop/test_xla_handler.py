"""The handlers for CUDA and ROCm, called on a stand-in as XLA would call them."""

import ctypes
import types
from ctypes import CFUNCTYPE, POINTER, addressof, c_uint64, c_void_p

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM, recorded_launches
from support.layers import RUNS_KERNELS, STANDINS
from support.vendor import TheirStream, their_memory

pytestmark = pytest.mark.layers(*STANDINS)
EXECUTE, ARRAY, INT64 = 3, 1, 5
address_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_void_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call_as_xla(words, operand, result, stream):
    """Gives the errors. Every field of XLA's structures takes one word: see cpp/python/interop/xla.hpp."""
    kept, errors = [], []

    def struct(*fields):
        kept.append((c_uint64 * len(fields))(*fields))
        return addressof(kept[-1])

    def function(body):
        kept.append(CFUNCTYPE(c_void_p, POINTER(c_uint64))(body))
        return ctypes.cast(kept[-1], c_void_p).value

    def buffers(memory):
        return 0, 0, 1, struct(1), struct(struct(0, 0, 0, memory.ptr, 1, struct(len(memory))))

    new_error = function(lambda error: errors.append(ctypes.string_at(error[2]).decode()))
    get_stream = function(lambda query: query.__setitem__(3, stream.handle))
    api = struct(*[0] * 6, new_error, 0, 0, 0, get_stream)
    attributes = 0, 0, 1, struct(ARRAY), 0, struct(struct(INT64, len(words), struct(*words)))
    frame = struct(0, 0, api, 0, EXECUTE, *buffers(operand), *buffers(result), *attributes)
    handler = address_in(oro._core._xla_handler(oro.backend().name, True, 3), None)
    CFUNCTYPE(c_void_p, c_void_p)(handler)(frame)
    return errors


def test_the_kernel_runs_on_xlas_stream_and_is_checked_again():
    x, y, stream = their_memory(), their_memory(), TheirStream()
    result, operand = (types.SimpleNamespace(is_result=side, shape=(8,), dtype=np.float32) for side in (1, 0))
    with recorded_launches() as launches:
        words, _ = oro._core._describe_for_xla(
            PROGRAM.kernel("axpy")[1, 8], (result, operand, 2, 8), oro.device()
        )
        assert call_as_xla(words, x, y, stream) == []
        (error,) = call_as_xla(words, x.view(np.uint8)[1:9], y, stream)
        stream.synchronize()
    assert "argument 2" in error and "aligned" in error and len(launches) == 1
    if RUNS_KERNELS:
        assert y.numpy().tolist() == list(range(0, 24, 3))
    else:
        assert launches[0].stream == stream.handle
