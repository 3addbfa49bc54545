"""Taking arrays from producers that record: which protocol, which stream number, which device."""

import struct
import sys
import types

import numpy as np
import pytest

import orochi_py as oro
from support import producers
from support.launches import recorded_launches
from support.layers import STANDINS
from support.process import run_python
from support.producers import Interface, OldCapsule, OldSignature, Versioned, type_with_table
from support.vendor import DEFAULT_STREAM, DEVICE_TYPE, IS_HIP, TheirStream, their_memory

pytestmark = pytest.mark.layers(*STANDINS)

PLACE = (DEVICE_TYPE, 0)
PROTOCOLS = {
    "versioned": Versioned,
    "old capsule": OldCapsule,
    "old signature": OldSignature,
    "table": type_with_table(),
    "torch": type_with_table(like_torch=True),
    "interface": lambda address, place: Interface(address),
}
each_protocol = pytest.mark.parametrize("make", PROTOCOLS.values(), ids=PROTOCOLS)


def named(handle):
    return types.SimpleNamespace(__cuda_stream__=lambda: (0, handle))


@each_protocol
def test_every_call_takes_the_array(make, memory, kernels, no_leak):
    array = make(memory.ptr + 4, PLACE)
    view = oro.asbuffer(array)
    assert (view.ptr, view.shape, view.dtype, view.read_only) == (memory.ptr + 4, (4,), np.float32, False)
    assert view.numpy().tolist() == oro.to_device(array).numpy().tolist() == [1, 2, 3, 4]
    oro.copy(array, np.zeros(4, np.float32))
    assert memory.numpy().tolist() == [0, 0, 0, 0, 0, 5, 6, 7]
    assert oro.pointer_info(array).base == memory.ptr
    assert oro.resolve_pointer(array) == (memory.context, view.ptr)
    with recorded_launches() as launches:
        kernels.assign[1, 4](array, array, 4)
    assert struct.unpack_from("QQi", launches[0].arguments) == (view.ptr, view.ptr, 4)


@each_protocol
def test_the_device_comes_from_the_array(make, memory, kernels):
    second = their_memory(1)
    array, before = make(second.ptr, (DEVICE_TYPE, 1)), oro.current_context()
    assert oro.asbuffer(array).device is oro.device(1)
    with recorded_launches() as launches:
        kernels.assign[1, 4](array, array, 4)
        second.context.synchronize()
    assert launches[0].device == 1 if IS_HIP else launches[0].context == second.context.handle
    assert oro.current_context() is before
    with pytest.raises(ValueError, match=r"argument 2.*memory of \w+:1, but the launch is on \w+:0"):
        kernels.assign[1, 4](make(memory.ptr, PLACE), array, 4)


@pytest.mark.layers("hip-standin")
@each_protocol
def test_the_back_end_comes_from_the_array(make, kernels):
    theirs = their_memory("cuda:1")
    array = make(theirs.ptr, (producers.CUDA, 1))
    assert oro.asbuffer(array).device is oro.device("cuda:1")
    assert oro.to_device(array, context=oro.device().primary_context).numpy().tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="cuda"):
        kernels.assign[1, 4, oro.Stream()](array, array, 4)


@pytest.mark.layers("cuda-standin")
def test_the_interface_opens_a_back_end_that_is_not_the_default():
    code = """
        import ctypes, os
        from support.producers import Interface
        driver = ctypes.CDLL(os.environ["OROCHI_CUDA_LIBRARY"])
        context, address = ctypes.c_void_p(), ctypes.c_size_t()
        driver.cuInit(0)
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 1)
        driver.cuCtxSetCurrent(context)
        driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(16))
        print(oro.asbuffer(Interface(address.value)).device is oro.device("cuda:1"))
    """
    assert run_python(code, OROCHI_BACKEND="cpu").stdout == "True\n"


def test_the_producer_is_given_its_vendors_stream_numbers(memory, kernels):
    ours, theirs = oro.Stream(), TheirStream()
    for stream, number in [
        (None, DEFAULT_STREAM),
        (named(0), DEFAULT_STREAM),
        (named(1), DEFAULT_STREAM),
        (named(2), 0 if IS_HIP else 2),
        (ours, ours.handle),
        (theirs, theirs.handle),
    ]:
        new, old = Versioned(memory.ptr, PLACE), OldSignature(memory.ptr, PLACE)
        kernels.assign[1, 4, stream](new, old, 4)
        oro.copy(new, old, stream=stream)
        oro.asbuffer(new, stream=stream)
        assert (new.calls, old.calls) == ([(number, (1, 3))] * 3, [(number, None)] * 2)


def test_host_memory_is_asked_for_with_no_stream():
    host, pinned = np.zeros(4, np.float32), oro.zeros(4, np.float32, kind="pinned")
    for address, device_type, kind in [
        (host.ctypes.data, producers.CPU, oro.MemoryKind.UNREGISTERED),
        (pinned.ptr, producers.CUDA_HOST, oro.MemoryKind.PINNED),  # torch says so on either vendor.
        (pinned.ptr, producers.ROCM_HOST, oro.MemoryKind.PINNED),
    ]:
        array = Versioned(address, (device_type, 0))
        assert oro.asbuffer(array, stream=oro.Stream()).kind is kind
        assert array.calls == [(None, (1, 3))]


@pytest.mark.parametrize(("package", "getter"), [("torch", "current_stream"), ("cupy", "get_current_stream")])
def test_torch_and_cupy_are_asked_for_their_current_stream(monkeypatch, memory, kernels, package, getter):
    current = TheirStream()
    cuda = types.SimpleNamespace(**{getter: lambda ordinal: current})
    monkeypatch.setitem(sys.modules, package, types.SimpleNamespace(cuda=cuda))
    methods = {"detach": lambda self: self, "is_neg": lambda self: False, "is_conj": lambda self: False}
    array = type("Array", (Versioned,), {"__module__": package, **methods})(memory.ptr, PLACE)
    with recorded_launches() as launches:
        kernels.assign[1, 4](array, None, 4)
        kernels.assign[1, 4, named(2)](array, None, 4)  # torch would refuse that number.
    assert [stream for stream, _ in array.calls] == [current.handle] * 2
    assert IS_HIP or launches[0].stream == current.handle


@pytest.mark.parametrize("how", ["flag", "table", "interface", "jax"])
def test_read_only_arrays_are_only_read(memory, kernels, how):
    array = {
        "flag": Versioned(memory.ptr, PLACE, flags=producers.READ_ONLY),
        "table": type_with_table()(memory.ptr, PLACE, flags=producers.READ_ONLY),
        "interface": Interface(0, data=(memory.ptr, True)),
        "jax": type("ArrayImpl", (OldCapsule,), {"__module__": "jaxlib._jax"})(memory.ptr, PLACE),
    }[how]
    kernels.assign[1, 4](None, array, 4)
    with pytest.raises(ValueError, match="read-only"):
        kernels.assign[1, 4](array, None, 4)
    with pytest.raises(ValueError, match="read-only"):
        oro.copy(array, np.zeros(4, np.float32))


def test_layouts(memory):
    def read(**layout):
        return oro.asbuffer(Versioned(memory.ptr, PLACE, **layout)).numpy().tolist()

    assert read(shape=(2, 2), strides=None, byte_offset=8) == [[2, 3], [4, 5]]
    assert read(shape=(2, 2), strides=(1, -4), byte_offset=16) == [[4, 0], [5, 1]]
    assert read(shape=None, strides=None, byte_offset=28) == 7
    assert read(shape=(2, 0), strides=(0, 1), data=None) == [[], []]
    assert oro.asbuffer(Interface(memory.ptr, strides=(8,))).numpy().tolist() == [0, 2, 4, 6]
    assert oro.asbuffer(Interface(0, shape=(0, 3))).shape == (0, 3)
    assert oro.asbuffer(Versioned(None, (DEVICE_TYPE, 1), shape=(0,))).device is oro.device(1)


def test_an_array_may_lie_over_several_mappings():
    pieces = oro.VirtualMemory(4 << 20)
    pieces.grow(2 << 20)
    pieces.grow(4 << 20)
    assert oro.asbuffer(Versioned(pieces.ptr, PLACE, shape=(1 << 20,))).nbytes == 4 << 20


def test_records_come_by_the_interface_when_dlpack_refuses(memory):
    class Both(Interface, Versioned):
        place = PLACE

        def __dlpack__(self, **options):
            raise BufferError("no such dtype")

    array = Both(memory.ptr, typestr="|V8", descr=[("x", "<f4"), ("y", "<f4")])
    assert oro.asbuffer(array).numpy()["y"].tolist() == [1, 3, 5, 7]
    del array.__cuda_array_interface__
    with pytest.raises(BufferError, match="no such dtype"):
        oro.asbuffer(array)


def test_the_table_comes_first_and_is_looked_up_once(memory):
    kind = type_with_table()
    array = kind(memory.ptr, PLACE)
    array.__cuda_array_interface__ = None
    oro.asbuffer(array)
    del kind.__dlpack_c_exchange_api__
    oro.asbuffer(PROTOCOLS["table"](memory.ptr, PLACE))
    oro.asbuffer(array)
    assert (array.calls, kind.streams_asked, array.deleted) == (["take"] * 2, [PLACE] * 2, 2)


@pytest.mark.parametrize(("majors", "by_table"), [((3, 2, 1), True), ((2,), False), ((2, 0), False)])
def test_a_table_that_is_too_new_leads_to_an_older_one_or_to_dlpack(memory, majors, by_table):
    array = type_with_table(majors=majors)(memory.ptr, PLACE)
    assert oro.asbuffer(array).ptr == memory.ptr
    assert array.calls == (["take"] if by_table else [(DEFAULT_STREAM, (1, 3))])


def test_the_table_is_asked_for_no_stream_of_the_cpu():
    host, kind = np.zeros(4, np.float32), type_with_table()
    assert oro.asbuffer(kind(host.ctypes.data, (producers.CPU, 0))).ptr == host.ctypes.data
    assert kind.streams_asked == []


def test_a_torch_tensor_is_only_borrowed_for_a_launch_on_its_own_stream(memory, kernels):
    tensor = PROTOCOLS["torch"](memory.ptr, PLACE, shape=(2, 1, 2), strides=(2, 9, 1), byte_offset=8)
    with recorded_launches() as launches:
        kernels.assign[1, 4](tensor, memory, 4)
        kernels.assign[1, 4, oro.Stream()](tensor, memory, 4)
    assert tensor.calls == ["borrow", "borrow", "take"]  # This one has no storage to keep.
    assert [struct.unpack_from("Q", launch.arguments)[0] for launch in launches] == [memory.ptr + 8] * 2


def test_a_borrowed_tensor_is_checked(memory, kernels):
    def tensor(**layout):
        return PROTOCOLS["torch"](memory.ptr, PLACE, **layout)

    negated, conjugated = tensor(), tensor(code=5, bits=64)
    negated.negated = conjugated.conjugated = True
    for kernel, arguments, error, message in [
        (kernels.assign, (negated, None), ValueError, "resolve_neg"),
        (kernels.conjugate, (conjugated,), ValueError, "resolve_conj"),
        (kernels.assign, (tensor(strides=(2,)), None), ValueError, "not contiguous"),
        (kernels.assign, (tensor(byte_offset=2), None), ValueError, "not aligned"),
        (kernels.assign, (tensor(code=0), None), TypeError, "int32"),
    ]:
        with pytest.raises(error, match=message):
            kernel[1, 4](*arguments, 4)
