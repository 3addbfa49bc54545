"""`capture(update=)`."""

import gc
import threading
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM, recorded_launches
from support.layers import ASYNCHRONOUS, RUNS_KERNELS
from support.stalls import held

pytestmark = [pytest.mark.needs("graphs"), pytest.mark.usefixtures("no_leak")]


def record(stream, values, amounts, update=None, threads=32):
    with stream.capture(update=update) as graph:
        for amount in amounts:
            PROGRAM.kernel("add")[1, threads, stream](values, amount)
    return graph


def added_by(graph, values):
    """What one launch adds to the first element."""
    values.fill(0)
    with recorded_launches() as launches:
        graph.launch()
    return values.numpy()[0] if RUNS_KERNELS else sum(launch.arguments[8] for launch in launches)


@pytest.fixture
def values():
    with oro.zeros(32, np.int32) as values:
        yield values


@pytest.mark.parametrize("amounts", [(10, 20), (10,), (10, 20, 30), ()])
def test_the_work_is_replaced_whatever_its_form(values, amounts):
    stream = oro.Stream()
    graph = record(stream, values, (1, 2))
    assert record(oro.Stream(), values, amounts, update=graph) is graph
    assert added_by(graph, values) == sum(amounts)
    record(stream, values, (3, 4), update=graph)
    assert added_by(graph, values) == 7


@pytest.mark.runs_kernels
def test_arrays_shapes_fills_and_copies_change(values):
    stream, other, copied = oro.Stream(), oro.zeros(64, np.int32), oro.zeros(64, np.int32)
    graph = None
    for target, value in ((values, 1), (other, 2)):
        with stream.capture(update=graph) as graph:
            target.fill(value, stream=stream)
            PROGRAM.kernel("add")[1, len(target), stream](target, 10)
            oro.copy(copied[: len(target)], target, stream=stream)
    graph.launch()
    assert values.numpy().tolist() == [0] * 32
    assert other.numpy().tolist() == copied.numpy().tolist() == [12] * 64


@pytest.mark.layers("cuda-standin")
def test_it_is_instantiated_again_only_if_the_driver_refuses(cuda, values):
    stream = oro.Stream()
    graph = record(stream, values, (1, 2))
    cuda.clear_records()
    record(stream, values, (3, 4), update=graph)
    assert cuda.call_count("cuGraphInstantiateWithFlags") == 0
    record(stream, values, (5,), update=graph)
    assert cuda.call_count("cuGraphInstantiateWithFlags") == 1
    cuda.fail_call("cuGraphInstantiateWithFlags", 2)
    with pytest.raises(oro.OutOfMemoryError):
        record(stream, values, (6, 7), update=graph)
    assert added_by(graph, values) == 5


def test_a_block_that_raises_or_fails_changes_nothing(values):
    stream, side = oro.Stream(), oro.Stream()
    graph = record(stream, values, (1,))
    with pytest.raises(KeyError), stream.capture(update=graph):
        PROGRAM.kernel("add")[1, 32, stream](values, 50)
        raise KeyError
    with pytest.raises(oro.DriverError), stream.capture(update=graph):
        side.wait(stream)
        PROGRAM.kernel("add")[1, 32, side](values, 60)
    assert added_by(graph, values) == 1


def test_the_old_work_can_be_launched_until_the_block_ends(values):
    stream, other = oro.Stream(), oro.Stream()
    graph = record(stream, values, (1,))
    with recorded_launches() as launches, stream.capture(update=graph):
        PROGRAM.kernel("add")[1, 32, stream](values, 50)
        graph.launch(other)
    assert (values.numpy()[0] if RUNS_KERNELS else launches[0].arguments[8]) == 1


@pytest.mark.layers(*ASYNCHRONOUS)
@pytest.mark.parametrize("repeats", [1, 2])
def test_a_queued_launch_keeps_the_old_work_which_then_goes(repeats):
    calls = []

    class Callback:
        def __init__(self, name):
            self.name = name

        def __call__(self):
            calls.append(self.name)

    stream, runner, old = oro.Stream(), oro.Stream(), Callback("old")
    with stream.capture() as graph:
        stream.add_callback(old)
    old = weakref.ref(old)
    graph.launch(runner)
    runner.synchronize()
    with held(runner):
        graph.launch(runner)
        with stream.capture(update=graph):
            for _ in range(repeats):
                stream.add_callback(Callback("new"))
        gc.collect()
        assert old() is not None and calls == ["old"]
    graph.launch(runner)
    runner.synchronize()
    assert calls == ["old", "old"] + ["new"] * repeats
    assert old() is None


def test_it_keeps_the_new_arrays_and_not_the_old():
    stream, graph = oro.Stream(), None
    before = oro.live_handles()["buffer"]
    for _ in range(5):
        graph = record(stream, oro.zeros(32, np.int32), (1,), update=graph)
        graph.launch(stream)
    stream.synchronize()
    assert oro.live_handles()["buffer"] == before + 1


def test_what_cannot_be_updated_is_refused_before_the_capture_begins(values):
    stream = oro.Stream()
    with pytest.raises(TypeError, match="update"):
        stream.capture(update=stream)
    with oro.Stream().capture() as unfinished, pytest.raises(ValueError, match="has not ended"):
        record(stream, values, (1,), update=unfinished)
    pending = stream.capture(update=unfinished)
    unfinished.close()
    for attempt in (pending.__enter__, lambda: stream.capture(update=unfinished)):
        with pytest.raises(oro.ClosedError):
            attempt()
    assert added_by(record(stream, values, (2,)), values) == 2


@pytest.mark.needs("separate_contexts")
def test_a_graph_of_another_context_is_refused(values):
    graph = record(oro.Stream(), values, (1,))
    with oro.device().create_context() as context, pytest.raises(ValueError, match="context"):
        record(oro.Stream(context), values, (), update=graph)


@pytest.mark.runs_kernels
def test_a_launch_on_another_thread_runs_one_whole_version(values):
    stream = oro.Stream()
    graph = record(stream, values, (5, -4))
    launcher = threading.Thread(target=lambda: [graph.launch() for _ in range(60)])
    launcher.start()
    for step in range(30):
        record(stream, values, (step + 1, -step) + (0,) * (step % 3 == 0), update=graph)
    launcher.join()
    assert values.numpy().tolist() == [60] * 32
