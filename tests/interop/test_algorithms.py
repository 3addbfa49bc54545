"""The algorithms on other libraries' arrays, streams and graphs."""

import ctypes

import numpy as np
import pytest

import orochi_py as oro
from orochi_py import algorithms
from support.launches import recorded_launches
from support.other_library import RawCuda
from support.producers import type_with_table
from support.vendor import DEVICE_TYPE, TheirStream, their_memory

KEYS = np.random.default_rng(0).integers(-1000, 1000, 100_000, np.int32)


@pytest.mark.layers("cpu", "gpu")
def test_tensors_go_in_and_out(torch):
    place = "cpu" if oro.backend().name == "cpu" else "cuda"
    keys = torch.from_numpy(KEYS).to(place, torch.bfloat16)[::2]
    order = torch.empty(len(keys), dtype=torch.int64, device=place)
    assert algorithms.argsort(keys, descending=True, out=order) is order
    assert torch.equal(order, torch.argsort(keys, descending=True, stable=True))
    assert torch.equal(torch.from_dlpack(algorithms.sort(keys)), keys.sort().values)


@pytest.mark.layers("gpu")
def test_they_keep_order_on_torchs_stream_and_outlast_a_temporary(torch):
    keys = torch.from_numpy(KEYS).cuda()
    out = torch.from_dlpack(algorithms.sort(keys))
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        torch.cuda._sleep(50_000_000)
        algorithms.sort(keys + 1, out=out)
        total = algorithms.reduce(keys + 2)
        torch.zeros_like(keys)
        assert total.item() == (KEYS + 2).sum()
        np.testing.assert_array_equal(out.cpu(), np.sort(KEYS + 1))


@pytest.mark.layers("gpu")
def test_one_call_takes_two_libraries_arrays(cupy, jax):
    _, values = algorithms.sort_pairs(jax.numpy.asarray(KEYS), cupy.arange(len(KEYS))[::-1])
    np.testing.assert_array_equal(values.numpy(), len(KEYS) - 1 - np.argsort(KEYS, kind="stable"))


@pytest.mark.layers("gpu")
def test_torchs_graph_has_scratch_memory_of_its_own(torch):
    keys, graph = torch.from_numpy(KEYS).cuda(), torch.cuda.CUDAGraph()
    out = torch.empty_like(keys)
    with torch.cuda.graph(graph):
        algorithms.sort(keys, out=out)
        running = algorithms.scan(out)
    for _ in range(2):
        oro.empty_cache()
        bystanders = [oro.full(len(KEYS), 5, np.int32) for _ in range(4)]
        keys += 1
        graph.replay()
        torch.cuda.synchronize()
        np.testing.assert_array_equal(running.numpy(), np.sort(keys.cpu().numpy()).cumsum(dtype=np.int32))
        assert all((other.numpy() == 5).all() for other in bystanders)


@pytest.mark.layers("cuda-standin")
@pytest.mark.parametrize("make_stream", [TheirStream, oro.Stream])
def test_another_librarys_capture_is_given_none_of_our_blocks(no_leak, make_stream):
    keys, theirs, driver = oro.to_device(KEYS), make_stream(), RawCuda()
    oro.empty_cache()
    before = oro.memory_stats()
    with keys.context:
        driver.call("cuStreamBeginCapture_v2", theirs.handle, 0)
        algorithms.sort(keys, out=keys, stream=theirs)
        graph = ctypes.c_void_p()
        driver.call("cuStreamEndCapture", theirs.handle, ctypes.byref(graph))
        driver.call("cuGraphDestroy", graph)
    assert oro.memory_stats().reserved == before.reserved


@pytest.mark.layers("hip-standin")
def test_a_graph_that_hip_captured_for_another_library_sorts():
    keys, theirs = oro.to_device(KEYS[:3000]), TheirStream()
    out, driver = oro.zeros_like(keys), theirs.driver
    graph = ctypes.c_void_p()
    driver.call("hipStreamBeginCapture", theirs.handle, 0)
    algorithms.sort(keys, out=out, stream=theirs)
    driver.call("hipStreamEndCapture", theirs.handle, ctypes.byref(graph))
    ready = driver.get("hipGraphInstantiate", graph, 0, 0, 0)
    assert not out.numpy().any()
    for _ in range(2):
        driver.call("hipGraphLaunch", ready, theirs.handle)
        theirs.synchronize()
        np.testing.assert_array_equal(out.numpy(), np.sort(KEYS[:3000]))
        out.fill(0)
        out.synchronize()
    driver.call("hipGraphExecDestroy", ready)
    driver.call("hipGraphDestroy", graph)


@pytest.mark.layers("cuda-standin")
@pytest.mark.parametrize("like_torch", [False, True])
def test_every_launch_of_a_call_goes_to_the_stream_of_the_arrays_library(like_torch):
    theirs = TheirStream()
    with their_memory() as memory:
        keys = type_with_table(theirs.handle, like_torch=like_torch)(memory.ptr, (DEVICE_TYPE, 0))
        with recorded_launches() as launches:
            algorithms.sort(keys).synchronize()
        assert [launch.stream for launch in launches] == [theirs.handle] * 5
        assert keys.calls == ["borrow" if like_torch else "take"]


@pytest.mark.layers("gpu")
def test_a_named_stream_waits_for_their_arrays_and_keeps_them(torch, cupy):
    stream, keys = oro.Stream(), torch.from_numpy(KEYS).cuda()
    algorithms.select(keys, keys > 0, stream=stream)
    torch.cuda._sleep(50_000_000)
    chosen, count = algorithms.select(keys + 1, keys > 0, stream=stream)
    torch.zeros_like(keys)
    np.testing.assert_array_equal(chosen.numpy()[: count.item()], KEYS[KEYS > 0] + 1)
    with cupy.cuda.Stream(non_blocking=True):
        total = cupy.empty((), np.int32)
        algorithms.reduce((cupy.asarray(KEYS) * 2)[::-3], out=total)
        assert total.item() == 2 * KEYS[::-3].sum()
