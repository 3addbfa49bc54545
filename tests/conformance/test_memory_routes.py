"""Strides cost neither very many driver calls nor large temporaries; and which copies a graph can hold."""

import concurrent.futures

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import KINDS, noise, same_bytes
from support.process import run_python

MIB = 1 << 20
VIEWS = {
    "dense": lambda cube: cube,
    "box": lambda cube: cube[1:, 1:, 1:],
    "column": lambda cube: cube[:, :, 3],
    "every_other": lambda cube: cube[::2, ::2, ::2],
    "reversed": lambda cube: cube[::-1, ::-1, ::-1],
    "transposed": lambda cube: cube.T,
}


@pytest.mark.layers("cuda-standin")
@pytest.mark.parametrize("operation", ["up", "down", "from_dense", "to_dense", "to_pinned", "fill"])
@pytest.mark.parametrize("name", VIEWS)
def test_a_view_takes_few_driver_calls(cuda, name, operation):
    view = VIEWS[name](oro.zeros((70, 70, 70), np.float64))
    host, dense = np.zeros(view.shape), oro.zeros(view.shape, np.float64)
    pinned = oro.zeros(view.shape, np.float64, kind="pinned")
    ends = {
        "up": (view, host),
        "down": (host, view),
        "from_dense": (view, dense),
        "to_dense": (dense, view),
        "to_pinned": (pinned, view),
    }
    cuda.clear_records()
    if operation == "fill":
        view.fill(np.pi)
    else:
        oro.copy(*ends[operation])
    calls = sum(
        count for call, count in cuda.call_counts().items() if call.startswith(("cuMemcpy", "cuMemset"))
    )
    assert 0 < calls <= (1 if name in ("dense", "box", "column") and operation != "fill" else 70)


@pytest.mark.parametrize(
    "kind", [kind for kind in ("pooled", "other_device", "other_vendor") if kind in KINDS]
)
def test_a_sparse_view_of_a_large_buffer(kind):
    """It spans more than a temporary may, so it is copied in parts."""
    view = KINDS[kind](72 * MIB).reshape(9, 128, -1)[::-1, ::32, 100:0:-3]
    values, dense = noise(view.shape), oro.empty(view.shape, np.uint8)
    oro.copy(view, values)
    assert same_bytes(view.numpy(), values)
    oro.copy(dense, view[:, ::-1])
    oro.copy(view, dense[:, :, ::-1])
    assert same_bytes(view.numpy(), values[:, ::-1, ::-1])


@pytest.mark.layers("cpu")
def test_temporaries_on_the_host_are_bounded():
    run_python("""
        import resource
        import numpy as np
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
        buffer, host = oro.zeros((256, 1 << 20), np.uint8), np.ones((256, 3 << 18), np.uint8)
        before = peak()
        oro.copy(buffer[::-1, : 3 << 18], host)
        oro.copy(host, buffer[:, 1 << 18 :])
        assert peak() - before < 100 << 20, peak() - before
        assert host[:, : 2 << 18].all() and not host[:, 2 << 18 :].any()
    """)


@pytest.mark.needs("graphs")
def test_a_graph_replays_strided_copies_and_fills(no_leak):
    stream, pinned = oro.Stream(), oro.zeros((6, 8), np.float64, kind="pinned")
    buffer, array = oro.zeros((6, 8), np.float64), np.asarray(pinned)
    with stream.capture() as graph:
        oro.copy(buffer, pinned, stream=stream)
        oro.copy(buffer[1:, ::2], buffer[:-1, 1::2], stream=stream)
        buffer[::2, 1::4].fill(np.pi, stream=stream)
        oro.copy(pinned[:, 1:], oro.to_device(buffer[::-1, 1:], stream=stream), stream=stream)
    for start in (0, 100):
        array[...] = np.arange(start, start + 48.0).reshape(6, 8)
        expected = array.copy()
        expected[1:, ::2] = array[:-1, 1::2]
        expected[::2, 1::4] = np.pi
        graph.launch(stream)
        assert same_bytes(buffer.numpy(), expected)
        assert same_bytes(pinned[:, 1:].numpy(), expected[::-1, 1:])


@pytest.mark.needs("graphs")
def test_work_for_the_host_is_refused_in_a_capture_which_goes_on():
    stream, host = oro.Stream(), np.zeros(10_000, np.uint8)
    first = oro.zeros(10_000, np.uint8)
    with stream.capture() as graph:
        for refused in (
            lambda: oro.copy(first, host, stream=stream),
            lambda: oro.copy(host[::-1], first, stream=stream),
            lambda: oro.asbuffer(host).fill(1, stream=stream),
        ):
            with pytest.raises(ValueError, match="cannot be captured"):
                refused()
        first.fill(3, stream=stream)
    graph.launch(stream)
    assert (first.numpy() == 3).all()


def test_threads_work_on_disjoint_views_of_one_buffer(no_leak):
    buffer = oro.zeros((4, 64), np.int64)

    def work(row):
        for value in range(40):
            stream = oro.Stream() if value % 2 else None
            buffer[row].fill(value + row, stream=stream)
            oro.copy(buffer[row, 1:], buffer[row, :-1], stream=stream)
            assert (buffer[row].numpy() == value + row).all()

    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
