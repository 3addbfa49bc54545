"""The example op under torch's own checks, compiler and graphs, and torch's tensors in our graphs."""

import gc
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support import producers
from support.examples import load
from support.layers import LAYER, STANDINS
from support.vendor import DEVICE_TYPE

on_a_gpu = pytest.mark.layers("gpu")


@pytest.fixture(scope="module")
def swiglu(torch):
    return load("torch_op").swiglu


def reference(gate, value):
    return gate * gate.sigmoid() * value


@pytest.mark.layers("cpu", "gpu")
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_op_passes_opcheck(torch, swiglu, dtype):
    options = {"device": "cuda" if LAYER == "gpu" else "cpu", "dtype": getattr(torch, dtype)}
    gate, value = torch.randn(7, 3, **options).mT.requires_grad_(), torch.randn(3, 7, **options)
    assert set(torch.library.opcheck(swiglu, (gate, value)).values()) == {"SUCCESS"}
    backward = load("torch_op").swiglu_backward
    assert set(torch.library.opcheck(backward, (value, gate.detach(), value)).values()) == {"SUCCESS"}


@on_a_gpu
def test_the_op_and_its_gradient_replay_in_torchs_graph(torch, swiglu):
    def fresh():
        return [torch.randn(5, 9, device="cuda", requires_grad=True) for _ in "gv"]

    graphed = torch.cuda.make_graphed_callables(lambda gate, value: swiglu(2 * gate, value), tuple(fresh()))
    for _ in range(3):
        gate, value = inputs = fresh()
        actual, expected = graphed(gate, value), reference(2 * gate, value)
        torch.testing.assert_close(actual, expected)
        torch.testing.assert_close(*(torch.autograd.grad(out.sum(), inputs) for out in (actual, expected)))


@on_a_gpu
def test_the_op_compiles_whole_into_torchs_graphs(torch, swiglu):
    compiled = torch.compile(lambda x: swiglu(swiglu(x, x), x), fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        x = torch.randn(5, 9, device="cuda")
        torch.testing.assert_close(compiled(x), reference(reference(x, x), x))


@pytest.mark.layers(*STANDINS)
@pytest.mark.parametrize("is_named", [True, False])
def test_our_graph_keeps_a_tensor_whose_current_stream_it_captures(kernels, memory, is_named):
    stream = oro.Stream()
    tensor = producers.type_with_table(stream.handle, like_torch=True)(memory.ptr, (DEVICE_TYPE, 0))
    with stream.capture() as graph:
        kernels.assign[1, 1, stream if is_named else None](tensor, None, 4)
    graph.launch(stream)
    stream.synchronize()
    assert tensor.in_use
    graph.close()
    stream.synchronize()
    assert not tensor.in_use


@pytest.mark.layers("cpu")
def test_our_graph_keeps_a_temporary_of_the_host(torch, kernels):
    stream, out = oro.Stream(), torch.zeros(4)
    with stream.capture() as graph:
        kernels.add[1, 32, stream](out, temporary := torch.full((4,), 2.0), 4)
    temporary = weakref.ref(temporary)
    gc.collect()
    graph.launch()
    assert out.tolist() == [2] * 4 and temporary() is not None
    graph.close()
    assert temporary() is None


@on_a_gpu
@pytest.mark.parametrize("named", ["none", "ours", "theirs"])
def test_our_graph_keeps_the_temporaries_that_it_was_given(torch, swiglu, kernels, named):
    stream = oro.Stream()
    theirs = torch.cuda.ExternalStream(stream.handle)
    x, out = torch.ones(256, device="cuda"), torch.zeros(256, device="cuda")
    swiglu(x, 3 * x)
    torch.cuda.synchronize()
    with torch.cuda.stream(theirs):
        with stream.capture() as graph:
            kernels.add[1, 256, {"none": None, "ours": stream, "theirs": theirs}[named]](
                out, swiglu(x, 3 * x), 256
            )
        others = [torch.full_like(x, 7) for _ in range(8)]
        graph.launch(stream)
        assert torch.stack(others).unique().tolist() == [7]
        torch.testing.assert_close(out, reference(x, 3 * x))
    torch.cuda.synchronize()


@on_a_gpu
def test_a_pool_of_torchs_keeps_the_temporaries_that_only_torch_saw(torch, kernels):
    stream, pool = oro.Stream(), torch.cuda.MemPool()
    x, out = torch.ones(256, device="cuda"), oro.zeros(256, np.float32)
    assert (3 * x + 1).sum() == 1024
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)):
        with torch.cuda.use_mem_pool(pool), stream.capture() as graph:
            kernels.add[1, 256](out, 3 * x + 1, 256)
        others = [torch.full_like(x, 7) for _ in range(8)]
        graph.launch(stream)
        assert torch.stack(others).unique().tolist() == [7] and set(out.numpy()) == {4}
    graph.close()
    stream.synchronize()
