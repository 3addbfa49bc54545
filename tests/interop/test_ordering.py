"""Order and lifetime of foreign arrays, with streams of the stand-ins held.

A call that waited on the host for a held stream would hang, and the stand-in would report that.
"""

import ctypes
import sys
import types
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import on_threads, wait_until
from support.launches import recorded_launches
from support.layers import STANDINS
from support.producers import Interface, OldSignature, Versioned, take, type_with_table
from support.stalls import held
from support.vendor import DEVICE_TYPE, TheirStream, their_memory

PLACE = (DEVICE_TYPE, 0)

on_both = pytest.mark.layers(*STANDINS)
# HIP spreads its streams over a few queues, so there a stream may stall for no reason of ours.
on_cuda = pytest.mark.layers("cuda-standin")


def is_waiting(stream):
    return not oro.Event().record(stream).done


def blocks_until_released(cuda, stream, call):
    """Fails unless `call` blocks in the driver. The held stream is let go once it does."""

    def release():
        wait_until(cuda.blocked_threads, 10)
        cuda.release(stream.handle)

    on_threads(call, release)


@pytest.fixture
def theirs():
    return TheirStream()


@pytest.fixture(params=["table", "torch", "interface"])
def array_on(request, memory):
    """Makes an array whose library works on the given stream."""
    if request.param == "interface":
        return lambda stream: Interface(memory.ptr, stream=stream.handle)
    return lambda stream: type_with_table(stream.handle, like_torch=request.param == "torch")(
        memory.ptr, PLACE
    )


@on_cuda
@pytest.mark.parametrize("make_stream", [TheirStream, oro.Stream])
def test_with_no_stream_a_launch_goes_on_the_librarys(cuda, kernels, array_on, make_stream):
    current, buffer = make_stream(), oro.zeros(4, np.float32)
    with recorded_launches() as launches, held(current):
        kernels.assign[1, 4](buffer, array_on(current), 4)
        assert cuda.launch_count() == 0
    assert [launch.stream for launch in launches] == [current.handle]


@on_cuda
def test_another_stream_waits_for_the_producer(cuda, kernels, memory, array_on, theirs):
    ours = oro.Stream()
    with recorded_launches() as launches, held(theirs):
        kernels.assign[1, 4, ours](memory.ptr, None, 4)
        assert not is_waiting(ours)
        kernels.assign[1, 4, ours](array_on(theirs), None, 4)
        assert cuda.launch_count() == 1
    assert [launch.stream for launch in launches] == [ours.handle] * 2


@on_both
def test_a_fill_on_another_stream_waits_for_the_producer(array_on, theirs):
    ours = oro.Stream()
    with held(theirs):
        view = oro.asbuffer(array_on(theirs))
        view.fill(9, stream=ours)
        assert not ours.done
    assert view.numpy().tolist() == [9] * 4


@on_cuda
def test_a_view_made_for_a_stream_makes_it_wait_at_once(array_on, theirs):
    ours = oro.Stream()
    with held(theirs):
        oro.asbuffer(array_on(theirs), stream=ours)
        assert is_waiting(ours)


@on_both
@pytest.mark.parametrize(
    "make", [Versioned, OldSignature, type_with_table(), type_with_table(like_torch=True)]
)
@pytest.mark.parametrize("make_stream", [TheirStream, oro.Stream])
def test_an_array_lives_until_the_kernel_ends(kernels, memory, make, make_stream, no_leak):
    array, stream = make(memory.ptr, PLACE), make_stream()
    with held(stream):
        kernels.assign[1, 4, stream](array, None, 4)
        oro.live_handles()  # Lets go of all that can go.
        assert array.in_use
    oro.device().primary_context.synchronize()
    assert (array.made, array.deleted) == (1, 1)


@on_both
def test_an_interfaces_owner_lives_until_the_kernel_ends(kernels, memory):
    array, ours = Interface(memory.ptr), oro.Stream()
    alive = weakref.ref(array)
    with held(ours):
        kernels.assign[1, 4, ours](array, None, 4)
        del array
        assert alive()
    ours.synchronize()
    assert not alive()


@on_cuda
def test_a_loop_of_launches_does_not_pile_arrays_up(kernels, memory):
    ours, array = oro.Stream(), Versioned(memory.ptr, PLACE)
    with held(ours):
        for _ in range(20):
            kernels.assign[1, 4, ours](array, None, 4)
    wait_until(lambda: not is_waiting(ours))
    kernels.assign[1, 4, ours](array, None, 4)
    assert array.deleted >= 20


@on_cuda
def test_a_mixed_launch_waits_for_our_buffer_and_the_buffer_for_it(cuda, kernels, array_on, theirs):
    ours = oro.Stream()
    buffer = oro.zeros(4, np.float32)
    with held(ours):
        buffer.fill(1, stream=ours)
        kernels.assign[1, 4](array_on(theirs), buffer, 4)
        assert is_waiting(theirs)
    with held(theirs):
        kernels.assign[1, 4](buffer, array_on(theirs), 4)
        buffer.fill(2, stream=ours)
        assert is_waiting(ours)


@on_cuda
def test_arrays_of_two_streams_are_ordered_both_ways(kernels, array_on, theirs):
    other, other_memory = TheirStream(), their_memory()
    second = type_with_table(other.handle)(other_memory.ptr, PLACE)
    for slow, waiting in [(other, theirs), (theirs, other)]:
        with held(slow):
            kernels.assign[1, 4](array_on(theirs), second, 4)
            assert is_waiting(waiting)
        oro.device().primary_context.synchronize()


@on_cuda
def test_a_launch_that_begins_with_a_view_still_waits_for_a_tensor(cuda, kernels, array_on, theirs):
    other_memory = their_memory()
    view = oro.Buffer.from_pointer(other_memory.ptr, 4, np.float32)
    with recorded_launches(), held(theirs):
        kernels.assign[1, 4](view, array_on(theirs), 4)
        assert cuda.launch_count() == 0


@on_cuda
def test_a_later_launch_with_no_stream_waits_for_our_work_on_that_memory(kernels, memory, theirs):
    ours = oro.Stream()
    for like_torch in (False, True):
        kind = type_with_table(theirs.handle, like_torch=like_torch)
        with held(ours):
            kernels.assign[1, 4, ours](kind(memory.ptr, PLACE), None, 4)
            kernels.assign[1, 4](kind(memory.ptr + 16, PLACE), None, 4)
            assert not is_waiting(theirs)
            kernels.assign[1, 4](kind(memory.ptr + 12, PLACE), None, 4)
            assert is_waiting(theirs)
        ours.synchronize()


@on_cuda
def test_a_view_and_its_array_wait_for_each_others_work(kernels, memory, theirs):
    ours, array = oro.Stream(), type_with_table(theirs.handle)(memory.ptr, PLACE)
    view, apart = oro.asbuffer(array), oro.asbuffer(type(array)(memory.ptr + 16, PLACE))
    for first, second in [(array, view), (view, array)]:
        with held(ours):
            kernels.assign[1, 4, ours](first, None, 4)
            apart.fill(0)
            assert not is_waiting(theirs)
            oro.copy(apart, second)
            assert is_waiting(theirs)
        oro.device().primary_context.synchronize()


@on_cuda
def test_a_later_copy_to_the_host_waits_for_our_work_on_that_memory(cuda, memory):
    ours, array, host = oro.Stream(), Versioned(memory.ptr, PLACE), np.zeros(4, np.float32)
    cuda.hold(ours.handle)
    oro.asbuffer(array).fill(9, stream=ours)
    blocks_until_released(cuda, ours, lambda: oro.copy(host, array))
    assert host.tolist() == [9] * 4


@on_cuda
@pytest.mark.parametrize("make", [lambda address: Versioned(address, PLACE), Interface])
def test_a_named_stream_comes_after_a_launch_that_named_none(cuda, kernels, memory, make):
    ours = oro.Stream()
    with cuda.held(0, memory.context.handle):
        kernels.assign[1, 4](make(memory.ptr), None, 4)
        assert not is_waiting(ours)
        kernels.assign[1, 4, ours](make(memory.ptr), None, 4)
        assert is_waiting(ours)


@on_cuda
@pytest.mark.parametrize("make", [lambda address: Versioned(address, PLACE), Interface])
def test_two_named_streams_may_overlap(kernels, memory, make):
    first, second = oro.Stream(), oro.Stream()
    with held(first):
        for stream in (first, second):
            kernels.assign[1, 4, stream](None, make(memory.ptr), 4)
        assert not is_waiting(second)


@on_cuda
@pytest.mark.parametrize("make_stream", [TheirStream, oro.Stream])
def test_the_interfaces_stream_is_held_back_until_our_work_is_done(kernels, memory, make_stream):
    ours, producer = oro.Stream(), make_stream()
    with held(ours):
        kernels.assign[1, 4, ours](Interface(memory.ptr, stream=producer.handle), None, 4)
        assert is_waiting(producer)


@on_cuda
@pytest.mark.parametrize(("number", "waits"), [(1, True), (2, True), (None, False)])
def test_the_interfaces_default_streams(cuda, kernels, number, waits):
    ours, memory = oro.Stream(), oro.empty(1 << 20, np.float32)[-8:]  # No earlier test has used these bytes.
    with cuda.held(0, memory.context.handle):
        # Not by `ptr`, which would make it a known alias of our own allocation on that stream.
        kernels.assign[1, 4, ours](Interface(oro.resolve_pointer(memory).address, stream=number), None, 4)
        assert is_waiting(ours) is waits


@on_both
def test_a_view_outlives_our_stream_that_its_library_was_using(array_on, no_leak):
    with oro.Stream() as ours:
        view = oro.asbuffer(array_on(ours))
    del ours
    view.fill(3)
    assert view.numpy().tolist() == [3] * 4


@on_both
def test_a_foreign_stream_that_its_owner_drops(kernels, no_leak):
    stream = TheirStream()
    alive, buffer = weakref.ref(stream), oro.zeros(4, np.float32)
    buffer.fill(5, stream=stream)
    del stream
    assert buffer.numpy().tolist() == [5] * 4
    del buffer
    assert not alive()


@on_both
def test_a_stream_known_only_by_its_handle_may_go_after_the_launch(kernels, array_on, no_leak):
    stream, ours, buffer = TheirStream(), oro.Stream(), oro.zeros(4, np.float32)
    for _ in range(2):
        with held(stream):
            kernels.assign[1, 4](buffer, array_on(stream), 4)
            buffer.fill(2, stream=ours)
            assert not ours.done
        ours.synchronize()
    del stream
    assert buffer.numpy().tolist() == [2] * 4


@on_cuda
def test_a_buffer_does_not_keep_the_array_that_it_met_in_a_launch(kernels, memory, theirs):
    array, buffer = Interface(memory.ptr, stream=theirs.handle), oro.zeros(4, np.float32)
    alive = weakref.ref(array)
    kernels.assign[1, 4](buffer, array, 4)
    del array
    buffer.synchronize()
    assert not alive()


@on_both
def test_every_spelling_of_a_foreign_stream(kernels, theirs):
    torch_style = types.SimpleNamespace(cuda_stream=theirs.handle, device_index=0)
    cupy_style = type("Stream", (), {"ptr": theirs.handle, "device_id": 0})()
    ours = oro.Stream()
    assert ours.__cuda_stream__() == (0, ours.handle)
    for stream in (theirs, torch_style, cupy_style):
        waiter = oro.Stream()
        with held(theirs):
            waiter.wait(stream)
            assert not waiter.done
        assert oro.to_device(np.ones(2, np.int8), stream=stream).numpy().tolist() == [1, 1]


@on_both
def test_a_default_stream_tells_its_device():
    stream = types.SimpleNamespace(cuda_stream=0, device_index=1)
    assert oro.zeros(4, np.float32, stream=stream).device is oro.device(1)


@on_cuda
def test_another_librarys_capture_survives_a_first_launch_and_frees(cuda, memory):
    kernel = oro.Program("__global__ void first(float* a, float* b) {}").kernel("first")
    stream, buffer, graph = TheirStream(), oro.zeros(4, np.float32), ctypes.c_void_p()
    dropped = [oro.zeros(4, np.float32), oro.zeros(4, np.float32, pooled=False)]
    tensor = type_with_table(stream.handle, like_torch=True)(memory.ptr, PLACE)
    with recorded_launches() as launches:
        stream.driver.call("cuStreamBeginCapture_v2", stream.handle, 0)
        kernel[1, 1](tensor, buffer)
        dropped.clear()
        kernel[1, 1, stream](buffer, tensor)
        stream.driver.call("cuStreamEndCapture", stream.handle, ctypes.byref(graph))
        stream.driver.call("cuGraphDestroy", graph)
    assert launches == []
    assert not tensor.in_use


@on_cuda
def test_our_graph_keeps_an_array_and_waits_for_its_producer(kernels, memory, theirs):
    ours, array = oro.Stream(), type_with_table(theirs.handle)(memory.ptr, PLACE)
    with ours.capture() as graph:
        kernels.assign[1, 4, ours](array, None, 4)
    with held(theirs):
        graph.launch(ours)
        assert is_waiting(ours)
    assert array.in_use
    graph.close()
    ours.synchronize()
    assert not array.in_use


@on_both
@pytest.mark.parametrize("copy", [None, True])
def test_an_export_makes_the_consumers_stream_wait(theirs, copy):
    ours, buffer = oro.Stream(), oro.zeros(4, np.float32)
    with held(ours):
        buffer.fill(1, stream=ours)
        capsule = buffer.__dlpack__(stream=theirs.handle, copy=copy)
        assert is_waiting(theirs)
    del capsule


@on_cuda
def test_an_export_orders_the_default_stream_unless_told_not_to(theirs):
    ours = oro.Stream()
    for export, waits in [
        (lambda buffer: buffer.__dlpack__(stream=-1), False),
        (lambda buffer: buffer.__dlpack__(stream=1), True),
        (lambda buffer: buffer.__dlpack__(), True),
        (lambda buffer: buffer.__cuda_array_interface__, True),
    ]:
        buffer = oro.zeros(4, np.float32)
        with held(ours):
            buffer.fill(1, stream=ours)
            export(buffer)
            assert is_waiting(None) is waits
        ours.synchronize()


@on_cuda
def test_an_exported_copy_comes_after_the_consumers_work(cuda, theirs):
    buffer = oro.zeros(4, np.uint8)
    with held(theirs):
        oro.Buffer.from_pointer(buffer.ptr, 4, np.uint8).fill(7, stream=theirs)
        managed = take(buffer.__dlpack__(stream=theirs.handle, copy=True))
    oro.Event().record(theirs).synchronize()
    assert cuda.peek(managed.tensor.data, 4) == b"\7" * 4
    managed.deleter(ctypes.addressof(managed))


@on_cuda
def test_exported_memory_is_not_freed_under_the_consumers_work(cuda):
    stream, buffer = TheirStream(), oro.zeros(4, np.float32)
    capsules, address = [buffer.__dlpack__(stream=stream.handle)], buffer.ptr
    buffer.close()
    cuda.hold(stream.handle)
    with oro.device().primary_context:
        stream.driver.call("cuMemsetD8Async", address, 1, 16, stream.handle)
    blocks_until_released(cuda, stream, capsules.clear)
    assert oro.pointer_info(address).kind is oro.MemoryKind.UNREGISTERED


@on_both
def test_the_consumer_may_destroy_its_stream_after_an_export(no_leak):
    stream, buffer = TheirStream(), oro.zeros(4, np.float32)
    buffer.__dlpack__(stream=stream.handle)
    buffer.__dlpack__(stream=stream.handle, copy=True)
    del stream
    assert buffer.numpy().tolist() == [0] * 4


@on_cuda
def test_a_tensor_that_is_not_on_torchs_current_device_keeps_its_stream(kernels, memory, theirs, monkeypatch):
    def refuse(*_, **__):
        raise BufferError("not the current device")

    methods = {"__dlpack__": refuse, "__dlpack_device__": lambda _: PLACE, "detach": lambda self: self}
    methods |= {"is_neg": lambda _: False, "is_conj": lambda _: False}
    tensor = type("Tensor", (Interface,), {"__module__": "torch", **methods})(memory.ptr)
    tensor.device = types.SimpleNamespace(index=0)
    cuda = types.SimpleNamespace(current_stream={0: theirs}.get)
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(cuda=cuda))
    with recorded_launches() as launches:
        kernels.assign[1, 1](tensor, None, 0)
    assert [launch.stream for launch in launches] == [theirs.handle]
