"""Capture and replay."""

import gc
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM, SOURCE, recorded_launches
from support.layers import ASYNCHRONOUS, RUNS_KERNELS, STANDINS
from support.stalls import held

pytestmark = [pytest.mark.needs("graphs"), pytest.mark.usefixtures("no_leak")]


def integers():
    return oro.zeros(32, np.int32)


def only_value(buffer):
    (value,) = set(buffer.numpy().tolist())
    return value


def assert_usable(stream):
    values = integers()
    with stream.capture() as graph:
        values.fill(3, stream=stream)
    graph.launch(stream)
    stream.synchronize()
    assert only_value(values) == 3


@pytest.mark.parametrize("where", ["default", "captured", "other"])
def test_work_is_recorded_and_runs_at_each_launch(where):
    stream, values, add = oro.Stream(), integers(), PROGRAM.kernel("add")
    with recorded_launches() as launches, stream.capture() as graph:
        add[1, 32, stream](values, 1)
        add[1, 32, stream](values, 10)
    assert launches == [] and only_value(values) == 0
    target = {"default": None, "captured": stream, "other": oro.Stream()}[where]
    with recorded_launches() as launches:
        for _ in range(3):
            graph.launch(target)
        result = only_value(values)
    if RUNS_KERNELS:
        assert result == 33
    else:
        assert [launch.arguments[8] for launch in launches] == [1, 10] * 3


def test_copies_read_their_source_at_each_launch():
    stream, values = oro.Stream(), integers()
    source, result = (oro.zeros(32, np.int32, kind="pinned") for _ in range(2))
    with stream.capture() as graph:
        oro.copy(values, source, stream=stream)
        oro.copy(result, values, stream=stream)
    for step in (4, 5):
        np.asarray(source)[:] = step
        graph.launch(stream)
        assert only_value(result) == step


def test_an_empty_graph():
    stream = oro.Stream()
    with stream.capture() as graph:
        pass
    graph.launch()
    assert graph.context is stream.context


def test_a_graph_keeps_its_buffers_and_program():
    stream, values = oro.Stream(), integers()
    before = oro.live_handles()
    with stream.capture() as graph, integers() as scratch:
        scratch.fill(5, stream=stream)
        oro.Program(SOURCE).kernel("add")[1, 32, stream](scratch, 1)
        oro.copy(values, scratch, stream=stream)
    del scratch, stream
    gc.collect()
    now = oro.live_handles()
    assert [now[kind] - before[kind] for kind in ("buffer", "module", "stream")] == [1, 1, -1]
    graph.launch()
    graph.close()
    assert only_value(values) == (6 if RUNS_KERNELS else 5)
    now = oro.live_handles()
    assert [now[kind] - before[kind] for kind in ("buffer", "module", "graph")] == [0, 0, 0]
    with pytest.raises(oro.ClosedError):
        graph.launch()


@pytest.mark.layers("cpu")
def test_a_graph_keeps_a_host_array():
    stream, array = oro.Stream(), np.zeros(32, np.int32)
    with stream.capture() as graph:
        PROGRAM.kernel("add")[1, 32, stream](array, 1)
    array = weakref.ref(array)
    graph.launch()
    assert array()[0] == 1
    del graph
    assert array() is None


@pytest.mark.needs("host_callbacks")
def test_a_graph_keeps_its_callback():
    stream, seen = oro.Stream(), []

    def callback():
        seen.append("ran")

    with stream.capture() as graph:
        stream.add_callback(callback)
    callback = weakref.ref(callback)
    assert seen == []
    graph.launch(stream)
    graph.launch(stream)
    del graph
    stream.synchronize()
    assert seen == ["ran", "ran"] and callback() is None


def test_other_streams_fork_and_join():
    stream, side = oro.Stream(), oro.Stream()
    source, left, right = integers(), integers(), integers()
    with stream.capture() as graph:
        source.fill(7, stream=stream)
        side.wait(stream)
        with integers() as scratch:
            oro.copy(scratch, source, stream=side)
            oro.copy(right, scratch, stream=side)
        oro.copy(left, source, stream=stream)
        stream.wait(side.record())
    del scratch
    assert only_value(right) == 0
    graph.launch()
    assert only_value(left) == only_value(right) == 7
    assert_usable(side)


def test_a_fork_that_never_joins_is_an_error():
    stream, side, values = oro.Stream(), oro.Stream(), integers()
    with pytest.raises(oro.DriverError, match=r"(?i)unjoined"), stream.capture() as graph:
        values.fill(1, stream=stream)
        side.wait(stream)
        values.fill(2, stream=side)
    with pytest.raises(ValueError, match="failed"):
        graph.launch()
    assert only_value(values) == 0
    assert_usable(stream)
    assert_usable(side)


def test_an_exception_in_the_block_leaves_no_graph():
    stream, values = oro.Stream(), integers()
    with pytest.raises(KeyError), stream.capture() as graph:
        values.fill(1, stream=stream)
        raise KeyError
    assert graph.closed and only_value(values) == 0
    assert_usable(stream)


def test_what_would_break_a_capture_is_refused_and_the_capture_goes_on():
    stream, values = oro.Stream(), integers()
    with stream.capture() as graph:
        values.fill(9, stream=stream)
        event = stream.record()
        for call in [
            stream.synchronize,
            event.synchronize,
            graph.launch,
            lambda: stream.done,
            lambda: event.done,
            lambda: stream.capture().__enter__(),
        ]:
            with pytest.raises(ValueError, match="capture"):
                call()
    graph.launch()
    assert only_value(values) == 9


def test_a_wait_for_the_whole_context_breaks_the_capture_but_not_its_streams():
    stream, side, values = oro.Stream(), oro.Stream(), integers()
    with pytest.raises(oro.DriverError, match="ending the capture"), stream.capture():
        side.wait(stream)
        values.fill(9, stream=side)
        stream.wait(side)
        with pytest.raises(oro.DriverError):
            stream.context.synchronize()
    assert_usable(stream)
    assert_usable(side)


def test_an_event_recorded_in_a_capture_means_nothing_outside_it():
    stream, event = oro.Stream(), oro.Event(timing=True)
    with stream.capture():
        stream.record(event)
    for call in [event.synchronize, lambda: event.elapsed_ms(event), lambda: stream.wait(event)]:
        with pytest.raises(ValueError, match="recorded in a capture"):
            call()
    stream.record(event).synchronize()


def test_a_capture_may_wait_for_work_outside_it():
    stream, other, source, target = oro.Stream(), oro.Stream(), integers(), integers()
    source.fill(4, stream=other)
    with stream.capture() as graph:
        stream.wait(other)
        oro.copy(target, source, stream=stream)
    graph.launch(stream)
    assert only_value(target) == 4


def test_two_captures_cannot_be_joined():
    first, second = oro.Stream(), oro.Stream()
    with first.capture(), second.capture(), pytest.raises(ValueError, match="another capture"):
        second.wait(first)


def test_a_graph_is_not_launched_into_a_capture():
    stream = oro.Stream()
    with stream.capture() as inner:
        pass
    with stream.capture(), pytest.raises(oro.UnsupportedError):
        inner.launch(stream)


def test_memory_allocated_in_a_capture_is_ordinary_memory():
    stream = oro.Stream()
    with stream.capture() as graph:
        made = oro.empty(32, np.int32, stream=stream)
        made.fill(8, stream=stream)
    for _ in range(2):
        made.fill(0)
        graph.launch(stream)
        assert only_value(made) == 8
    del graph
    assert only_value(made) == 8


def test_other_work_and_frees_leave_a_capture_intact():
    stream, values, other = oro.Stream(), integers(), integers()
    kernel = oro.Program(SOURCE).kernel("nothing")
    kernel[1, 1]()
    doomed = [
        kernel,
        oro.zeros(4, np.int32, pooled=False),
        oro.zeros(4, np.int32, kind="pinned"),
        oro.Stream(),
    ]
    del kernel
    with stream.capture() as graph:
        values.fill(2, stream=stream)
        other.fill(6)
        assert only_value(other) == 6 and only_value(values) == 0
        doomed.clear()
    graph.launch()
    assert only_value(values) == 2


def test_the_stream_may_be_closed_in_the_block():
    stream, values = oro.Stream(), integers()
    with stream.capture() as graph:
        values.fill(2, stream=stream)
        stream.close()
    graph.launch()
    assert only_value(values) == 2


def test_an_abandoned_capture_frees_its_stream():
    stream = oro.Stream()
    stream.capture().__enter__()
    assert_usable(stream)


@pytest.mark.layers(*ASYNCHRONOUS)
def test_work_with_no_stream_comes_after_a_pending_graph():
    stream, values, result = oro.Stream(), integers(), integers()
    with stream.capture() as graph:
        values.fill(7, stream=stream)
    graph.launch(stream)
    values.fill(0)
    oro.copy(result, values)
    with held(stream):
        graph.launch(stream)
        values[:16].fill(1)
    assert values.numpy().tolist() == [1] * 16 + [7] * 16


@pytest.mark.runs_kernels
def test_a_variable_is_read_after_the_graph_that_writes_it():
    stream, program = oro.Stream(), oro.Program(SOURCE)
    with stream.capture() as graph:
        program.kernel("tally")[1, 1, stream](5)
    total = program.symbol("total", np.int32)
    for _ in range(50):
        graph.launch(stream)
    assert only_value(total) == 250


@pytest.mark.layers(*STANDINS)
def test_a_graph_stays_in_its_context():
    with oro.Stream().capture() as graph:
        pass
    with pytest.raises(ValueError, match="belongs to"):
        graph.launch(oro.Stream(oro.device(1).primary_context))
