"""The last reference goes in an awkward place: one free, in the right context, and captures stay whole."""

import gc

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import on_new_thread, on_own_thread
from support.layers import LAYER
from support.objects import make_graph, make_virtual_memory
from support.other_library import RawCuda, on_cuda

pytestmark = pytest.mark.usefixtures("no_leak")


def make_module():
    program = oro.Program("__global__ void nothing() {}")
    program.kernel("nothing")[1, 1]()
    return program


#: By name: how to make it, the CUDA call that frees it, and the features that it needs.
SUBJECTS = {
    "pooled": (lambda: oro.zeros(4, "i4"), "cuMemFreeAsync", "memory_pools"),
    "plain": (lambda: oro.zeros(4, "i4", pooled=False), "cuMemFree"),
    "pinned": (lambda: oro.zeros(4, "i4", kind="pinned"), "cuMemFreeHost"),
    "managed": (lambda: oro.zeros(4, "i4", kind="managed"), "cuMemFree", "managed_memory"),
    "registered": (lambda: oro.register_host(np.zeros(1 << 15)), "cuMemHostUnregister", "host_register"),
    "stream": (oro.Stream, "cuStreamDestroy"),
    "event": (oro.Event, "cuEventDestroy"),
    "graph": (make_graph, "cuGraphExecDestroy", "graphs"),
    "module": (make_module, "cuModuleUnload"),
    "pool": (oro.MemoryPool, "cuMemPoolDestroy", "memory_pools"),
    "texture": (lambda: oro.Texture(oro.TextureArray(4, "f4")), "cuTexObjectDestroy", "textures"),
    "virtual": (make_virtual_memory, "cuMemAddressFree", "virtual_memory"),
}


def on_a_thread_with_no_context(holder):
    on_new_thread(holder.clear)


def by_the_cycle_collector(holder):
    cycle = [holder.pop()]
    cycle.append(cycle)
    del cycle
    on_new_thread(gc.collect)


def while_an_exception_is_on_its_way(holder):
    with pytest.raises(ZeroDivisionError):
        [holder.pop(), 1 / 0]


def in_our_own_capture(holder):
    stream, buffer = oro.Stream(), oro.zeros(4, "i4")
    with stream.capture() as graph:
        buffer.fill(5, stream=stream)
        holder.clear()
    graph.launch()
    assert list(buffer.numpy()) == [5] * 4


def in_someones_global_capture(holder):
    with oro.device().primary_context, RawCuda().global_capture():
        holder.clear()


def beside_someones_global_capture(holder):
    with oro.device().primary_context, RawCuda().global_capture():
        on_new_thread(holder.clear)


PLACES = [
    on_a_thread_with_no_context,
    by_the_cycle_collector,
    while_an_exception_is_on_its_way,
    pytest.param(in_our_own_capture, marks=pytest.mark.needs("graphs")),
    pytest.param(in_someones_global_capture, marks=on_cuda),
    pytest.param(beside_someones_global_capture, marks=on_cuda),
]


@pytest.mark.parametrize("drop", PLACES)
@on_own_thread
def test_the_last_reference_to_each_kind_of_object_goes(drop, request):
    device = oro.device()
    # On the stand-in, a free in the wrong context or a second free fails every test.
    cuda = request.getfixturevalue("cuda") if LAYER == "cuda-standin" else None
    for name, (make, free, *features) in SUBJECTS.items():
        if not all(map(device.supports, features)):
            continue
        oro.empty_cache(device.primary_context)
        before = oro.live_handles()
        holder = [make()]
        assert oro.live_handles() != before, name
        frees, current = cuda and cuda.call_count(free), oro.current_context()
        drop(holder)
        device.primary_context.synchronize()
        oro.empty_cache(device.primary_context)
        assert (oro.live_handles(), oro.current_context()) == (before, current), name
        assert not cuda or cuda.call_count(free) > frees, name


@pytest.mark.needs("separate_contexts")
@pytest.mark.parametrize("drop", PLACES)
@on_own_thread
def test_the_last_child_takes_its_context_with_it(drop):
    before = oro.live_handles()
    holder = [oro.to_device(np.arange(4), context=oro.device().create_context())]
    drop(holder)
    oro.device().primary_context.synchronize()
    assert oro.live_handles() == before


@pytest.mark.layers("cuda-standin")
def test_a_free_that_fails_warns_and_does_not_raise(cuda):
    buffer, raw = oro.empty(4, "i4", pooled=False), RawCuda()
    address = buffer.ptr
    cuda.fail_call("cuMemFree", 999)
    with pytest.warns(RuntimeWarning, match="could not free device memory.*CUDA_ERROR_UNKNOWN"):
        del buffer
    with oro.device().primary_context:
        raw.free(address)
