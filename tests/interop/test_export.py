"""Giving buffers through `__dlpack__` and `__cuda_array_interface__`."""

import contextlib
import ctypes

import numpy as np
import pytest

import orochi_py as oro
from support import producers
from support.isolation import on_new_thread
from support.layers import STANDINS
from support.process import run_python
from support.producers import COPIED, CPU, READ_ONLY, OnlyDLPack, capsule_name, take
from support.vendor import IS_HIP

VALUES = np.arange(12, dtype=np.float32).reshape(3, 4)
DEVICE_TYPES = {
    "cpu": {"device": CPU, "pinned": CPU, "managed": CPU},
    "cuda": {"device": producers.CUDA, "pinned": producers.CUDA_HOST, "managed": producers.CUDA_MANAGED},
    "hip": {"device": producers.ROCM, "pinned": producers.ROCM_HOST, "managed": producers.ROCM},
}


@contextlib.contextmanager
def exported(buffer, max_version=(1, 0), **options):
    managed = take(buffer.__dlpack__(max_version=max_version, **options))
    yield managed
    managed.deleter(ctypes.addressof(managed))


def floats_at(address, count):
    return oro.Buffer.from_pointer(address, count, np.float32).numpy().tolist()


@pytest.mark.parametrize("kind", ["device", "pinned", "managed"])
def test_the_device_type_follows_vendor_and_kind(kind):
    device = oro.backend().devices[-1]
    buffer = oro.empty(4, np.float32, kind=kind, context=device.primary_context)
    place = DEVICE_TYPES[oro.backend().name][kind], 0 if kind == "pinned" else device.ordinal
    with exported(buffer, dl_device=place) as managed:
        assert buffer.__dlpack_device__() == tuple(managed.tensor.place) == place
    back = oro.asbuffer(OnlyDLPack(buffer))
    assert (back.ptr, back.device) == (buffer.ptr, device)


@pytest.mark.parametrize("max_version", [None, (0, 8), (1, 0), (2, 0)])
def test_max_version_chooses_the_struct(max_version):
    view = oro.to_device(VALUES)[1:, ::-2]
    versioned = max_version is not None and max_version[0] >= 1
    assert capsule_name(view.__dlpack__(max_version=max_version)) == b"dltensor" + b"_versioned" * versioned
    with exported(view, max_version) as managed:
        tensor = managed.tensor
        assert tensor.data + tensor.byte_offset == view.ptr
        assert (tensor.rank, tensor.shape[:2], tensor.strides[:2]) == (2, [2, 2], [4, -2])
        assert (tensor.code, tensor.bits, tensor.lanes) == (2, 32, 1)
        assert not versioned or (tuple(managed.version), managed.flags) == ((1, 3), 0)


@pytest.mark.parametrize(
    ("dtype", "code", "bits"),
    [("bool", 6, 8), ("uint16", 1, 16), ("float16", 2, 16), ("bfloat16", 4, 16), ("complex128", 5, 128)],
)
def test_dtypes_and_empty_buffers(dtype, code, bits):
    with exported(oro.empty((2, 3), dtype)[:0]) as managed:
        tensor = managed.tensor
        assert (tensor.code, tensor.bits, tensor.data, tensor.strides[:2]) == (code, bits, None, [3, 1])


def test_what_dlpack_cannot_say_is_a_buffer_error():
    for dtype in ([("x", "f4")], np.longdouble):
        with pytest.raises(BufferError, match="no type"):
            oro.empty(2, dtype).__dlpack__()
    buffer = oro.to_device(VALUES)
    for place in [(7, 0), (buffer.__dlpack_device__()[0], 5)]:
        with pytest.raises(BufferError, match="only there or to the CPU"):
            buffer.__dlpack__(dl_device=place)
    with pytest.raises(ValueError, match="pair"):
        buffer.__dlpack__(max_version=1)


def test_read_only_needs_the_versioned_struct():
    owner = oro.to_device(VALUES)
    view = oro.Buffer.from_pointer(owner.ptr, 4, np.float32, owner, read_only=True)
    with exported(view) as managed, exported(view, copy=True) as copied:
        assert (managed.flags, copied.flags) == (READ_ONLY, COPIED)
    with pytest.raises(BufferError, match="read-only"):
        view.__dlpack__()


@pytest.mark.parametrize("kind", ["device", "pinned", "managed"])
def test_copy_true_copies_and_false_does_not(kind, no_leak):
    buffer = oro.to_device(VALUES, kind=kind)
    with exported(buffer.T, copy=True) as copied, exported(buffer, copy=False) as same:
        buffer.fill(0)
        assert (same.tensor.data, same.flags, copied.flags) == (buffer.ptr, 0, COPIED)
        assert tuple(copied.tensor.place) == buffer.__dlpack_device__()
        assert floats_at(copied.tensor.data, 12) == VALUES.T.ravel().tolist()


def test_strides_of_broken_elements_need_a_copy():
    owner = oro.to_device(np.arange(6, dtype=np.uint8))
    view = oro.Buffer.from_pointer(owner.ptr, 2, np.uint16, owner, strides=(3,))
    assert oro.asbuffer(OnlyDLPack(view)).numpy().tolist() == [0x100, 0x403]
    with pytest.raises(BufferError, match="copy=False"):
        view.__dlpack__(copy=False)


def test_an_export_to_the_cpu_copies_only_device_memory():
    on_device, pinned = oro.to_device(VALUES), oro.to_device(VALUES, kind="pinned")
    with exported(on_device, dl_device=(CPU, 0)) as managed:
        assert tuple(managed.tensor.place) == (CPU, 0)
        assert ctypes.string_at(managed.tensor.data, VALUES.nbytes) == VALUES.tobytes()
        assert managed.flags == (0 if oro.backend().name == "cpu" else COPIED)
    with exported(pinned, dl_device=(CPU, 0), copy=False) as managed:
        assert managed.tensor.data == pinned.ptr
    with pytest.raises(ValueError, match="stream=None"):
        on_device.__dlpack__(dl_device=(CPU, 0), stream=1)
    if oro.backend().name != "cpu":
        with pytest.raises(BufferError, match="copy=False"):
            on_device.__dlpack__(dl_device=(CPU, 0), copy=False)


@pytest.mark.layers(*STANDINS)
@pytest.mark.parametrize("copy", [None, True])
def test_each_vendors_stream_numbers(copy):
    buffer, stream = oro.to_device(VALUES), oro.Stream()
    legal, illegal = ([0], [1, 2]) if IS_HIP else ([1, 2], [0])
    for number in (None, -1, stream.handle, *legal):
        buffer.__dlpack__(stream=number, copy=copy)
    for number in (-2, *illegal):
        with pytest.raises(ValueError, match=f"does not allow stream={number}"):
            buffer.__dlpack__(stream=number, copy=copy)
    with pytest.raises(TypeError, match="integer"):
        buffer.__dlpack__(stream=stream, copy=copy)


@pytest.mark.parametrize("max_version", [None, (1, 0)])
@pytest.mark.parametrize("pooled", [True, False])
def test_an_export_outlives_close_and_goes_on_any_thread(max_version, pooled, no_leak):
    before = oro.live_handles()["buffer"]
    with oro.device().create_context() as context:
        buffer = oro.to_device(VALUES, pooled=pooled)
    untaken, managed = buffer.__dlpack__(), take(buffer.__dlpack__(max_version=max_version))
    buffer.close()
    context.close()
    with pytest.raises(oro.ClosedError):
        buffer.__dlpack__()
    del untaken
    assert oro.live_handles()["buffer"] == before + 1
    on_new_thread(lambda: managed.deleter(ctypes.addressof(managed)))  # ctypes lets go of the GIL for it.
    assert oro.live_handles()["buffer"] == before


def test_deleters_are_safe_at_exit():
    result = run_python("""
        import ctypes, numpy as np
        from support.producers import Versioned, take
        host = np.zeros(4, np.float32)
        imported = oro.asbuffer(Versioned(host.ctypes.data, (1, 0)))
        kept = []
        for buffer in (oro.zeros(4, np.float32), oro.asbuffer(host), imported):
            kept.append(buffer.__dlpack__())
            managed = take(buffer.__dlpack__())
            # The C library calls it after the interpreter has gone.
            ctypes.CDLL(None).__cxa_atexit(managed.deleter, ctypes.byref(managed), None)
    """)
    assert result.stderr == ""


def test_the_array_interface_is_for_cuda_alone():
    assert hasattr(oro.empty(1, np.int8), "__cuda_array_interface__") is (oro.backend().name == "cuda")
    assert not hasattr(oro.asbuffer(VALUES), "__cuda_array_interface__")


@pytest.mark.layers("cuda-standin")
def test_the_array_interface_is_version_3_and_outlives_close(no_leak):
    buffer = oro.to_device(VALUES)
    address = buffer.ptr
    assert buffer.__cuda_array_interface__ == {
        "version": 3,
        "shape": (3, 4),
        "strides": None,
        "typestr": "<f4",
        "descr": [("", "<f4")],
        "data": (address, False),
        "stream": 1,
    }
    assert buffer.T.__cuda_array_interface__["strides"] == (4, 16)
    assert buffer[:0].__cuda_array_interface__["data"] == (0, False)
    buffer.close()
    assert floats_at(address, 12) == VALUES.ravel().tolist()
