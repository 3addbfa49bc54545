"""The example op under torch's own checks, compiler and graphs, and torch's tensors in our graphs."""

import contextlib
import gc
import textwrap
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support import producers
from support.examples import load
from support.layers import LAYER, STANDINS
from support.process import run_python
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
@pytest.mark.parametrize("is_updated", [False, True])
def test_our_graph_keeps_the_temporaries_that_only_torch_saw(torch, kernels, is_updated):
    stream, graph = oro.Stream(), None
    x, out = torch.ones(256, device="cuda"), oro.zeros(256, np.float32)
    assert (3 * x + 1).sum() == 1024
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)):
        for factor in (2, 3)[not is_updated :]:
            with stream.capture(update=graph) as graph:
                kernels.add[1, 256](out, (factor * x + 2) - 1, 256)
        others = [torch.full_like(x, 7) for _ in range(8)]
        graph.launch(stream)
        assert torch.stack(others).unique().tolist() == [7] and set(out.numpy()) == {4}
    del others
    torch.cuda.empty_cache()
    graph.launch(stream)
    assert set(out.numpy()) == {8} and torch.cuda.current_stream() == torch.cuda.default_stream()


@on_a_gpu
def test_torch_may_first_be_given_the_stream_inside_the_capture(torch):
    stream, x = oro.Stream(), torch.ones(256, device="cuda")
    assert (3 * x + 1).sum() == 1024
    with stream.capture() as graph, torch.cuda.stream(theirs := torch.cuda.ExternalStream(stream.handle)):
        result = 3 * x + 1
    with torch.cuda.stream(theirs):
        others = [torch.full_like(x, 7) for _ in range(8)]
        graph.launch(stream)
        assert torch.stack(others).unique().tolist() == [7] and result.unique().tolist() == [4]


@on_a_gpu
def test_our_graph_keeps_the_temporaries_of_a_backward_pass(torch):
    stream = oro.Stream()
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)):
        x = torch.ones(256, device="cuda", requires_grad=True)
        torch.autograd.grad((x * x * x).sum(), x)
        with stream.capture() as graph:
            (slope,) = torch.autograd.grad((x * x * x).sum(), x)
        others = [torch.full_like(x, 7) for _ in range(16)]
        graph.launch(stream)
        assert torch.stack(others).unique().tolist() == [7] and slope.unique().tolist() == [3]


@on_a_gpu
@pytest.mark.parametrize("how", ["anew", "update", "raise"])
def test_capturing_again_and_again_does_not_pile_up_torchs_memory(torch, how):
    stream, graph, x = oro.Stream(), None, torch.ones(8 << 20, device="cuda")
    assert (x + 1).sum() == 16 << 20
    before = torch.cuda.memory_reserved()
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)):
        for _ in range(30):
            with (
                contextlib.suppress(KeyError),
                stream.capture(update=graph if how == "update" else None) as graph,
            ):
                x + 1
                if how == "raise":
                    raise KeyError
    assert torch.cuda.memory_reserved() - before <= 4 * x.nbytes


@on_a_gpu
def test_updates_with_growing_temporaries_do_not_pile_up_torchs_memory(torch):
    stream, graph, x = oro.Stream(), None, torch.ones(64 << 20, device="cuda")
    assert (x[:8] + 1).sum() == 16
    before = torch.cuda.memory_reserved()
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)):
        for size in range(4, 65):
            with stream.capture(update=graph) as graph:
                x[: size << 20] + 1
    assert torch.cuda.memory_reserved() - before <= 18 * x.nbytes


@on_a_gpu
def test_torch_allocates_as_before_around_a_capture(torch):
    stream = oro.Stream()
    theirs = torch.cuda.ExternalStream(stream.handle)
    with stream.capture(), torch.cuda.stream(torch.cuda.Stream()):
        beside = torch.empty(32 << 20, device="cuda")
    with torch.cuda.stream(theirs):
        after = torch.empty(32 << 20, device="cuda")
    private = [one for one in torch.cuda.memory_snapshot() if tuple(one["segment_pool_id"]) != (0, 0)]
    assert not {beside.data_ptr(), after.data_ptr()} & {one["address"] for one in private}


FAKE_TORCH = """
import contextlib, itertools, sys, types
users, filling, with_memory, current = {}, {}, set(), [(0, 0, 1)]
def begin(ordinal, pool):
    assert pool not in filling and users.get(pool) != 0
    filling[pool], users[pool] = current[0][0], users.get(pool, 0) + 1
def allocate(stream):
    own = stream.handle
    (pool,) = [pool for pool, handle in filling.items() if handle == own]
    with_memory.add(pool)
    return pool
numbers = itertools.count(1)
sys.modules["torch"] = types.SimpleNamespace(
    version=types.SimpleNamespace(hip=oro.backend().name == "hip"),
    cuda=types.SimpleNamespace(
        is_initialized=lambda: True, get_allocator_backend=lambda: "native",
        graph_pool_handle=lambda: (0, next(numbers)), device=lambda ordinal: contextlib.nullcontext(),
        memory_snapshot=lambda pool: [pool] * (pool in with_memory), is_current_stream_capturing=bool,
        empty_cache=lambda: [users.pop(pool) for pool in list(users) if users[pool] == 0]),
    _C=types.SimpleNamespace(
        _cuda_beginAllocateCurrentStreamToPool=begin, _cuda_beginAllocateCurrentThreadToPool=None,
        _cuda_endAllocateToPool=lambda ordinal, pool: filling.pop(pool),
        _cuda_releasePool=lambda ordinal, pool: users.update({pool: users[pool] - 1}),
        _cuda_getCurrentStream=lambda ordinal: current[0],
        _cuda_setStream=lambda *stream: current.__setitem__(0, stream)))
stream, buffer = oro.Stream(), oro.zeros(4, "int32")
"""


@pytest.mark.layers(*STANDINS)
def test_a_graph_holds_its_pool_of_torchs_until_it_is_gone():
    code = """
        with stream.capture():
            assert not users  # torch cannot know the stream yet.
        with stream.capture() as graph:
            buffer.fill(1, stream=stream)
            with contextlib.suppress(Exception), stream.capture():
                sys.exit("a second capture began")
            pool = allocate(stream)
        with stream.capture(update=graph):
            buffer.fill(2, stream=stream)
            assert allocate(stream) == pool
        with contextlib.suppress(KeyError), stream.capture(update=graph):
            raise KeyError
        stream.capture(update=graph).__enter__()
        assert not filling
        with stream.capture() as other:
            assert allocate(stream) != pool
        graph.launch(stream)
        stream.synchronize()
        assert users[pool] == 1 and not filling and current == [(0, 0, 1)]
        graph.close(), other.close(), stream.synchronize()
        assert set(users.values()) == {0}
        for _ in range(20):
            with stream.capture():
                pass
        assert len(users) == 1 and not filling
    """
    run_python(FAKE_TORCH + textwrap.dedent(code))
