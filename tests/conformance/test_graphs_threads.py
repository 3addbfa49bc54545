"""A capture begins and ends between other threads' operations on its stream, never in the middle of one."""

import threading

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import on_threads, wait_until

pytestmark = pytest.mark.needs("graphs")


def beside_captures(stream, work, rounds=300):
    """Runs `work` again and again on two threads while a third captures. Gives the graphs."""
    graphs, ended = [], threading.Event()

    def capture():
        try:
            for _ in range(rounds):
                with stream.capture() as graph:
                    graphs.append(graph)
        finally:
            ended.set()

    def repeat():
        while not ended.wait(1e-5):
            work()

    on_threads(capture, repeat, repeat)
    return graphs


def test_each_callback_runs_once_or_is_recorded_and_kept():
    stream, added, ran = oro.Stream(), [], []

    def add():
        token = object()
        added.append(token)
        stream.add_callback(lambda: ran.append(token))

    graphs = beside_captures(stream, add)
    stream.synchronize()
    at_once = len(ran)
    for graph in graphs * 2:
        graph.launch(stream)
    stream.synchronize()
    assert set(ran) == set(added)
    assert len(ran) == at_once + 2 * (len(added) - at_once)


def test_frees_and_ordering_events_stay_out_of_the_capture(no_leak):
    stream = oro.Stream()
    buffers = [oro.zeros(4, np.int32, stream=stream, pooled=index % 8 != 0) for index in range(400)]

    def read_and_drop():
        for buffer in buffers[-1:]:
            assert not buffer.numpy().any()
        del buffers[-1:]

    beside_captures(stream, read_and_drop)


@pytest.mark.layers("cuda-standin")
def test_a_capture_begins_only_after_another_threads_wait_for_the_stream(cuda):
    stream, buffer, order = oro.Stream(), oro.empty(4, np.int32), []

    def capture():
        wait_until(cuda.blocked_threads)
        threading.Timer(0.05, lambda: (order.append("released"), cuda.release(stream.handle))).start()
        with stream.capture():
            order.append("captured")

    cuda.hold(stream.handle)
    buffer.fill(1, stream=stream)
    on_threads(stream.synchronize, capture)
    assert order == ["released", "captured"]


def test_an_event_of_an_earlier_capture_does_not_join_the_next():
    stream, other = oro.Stream(), oro.Stream()
    with stream.capture():
        event = stream.record()
    with stream.capture(), pytest.raises(ValueError, match="recorded in a capture"):
        other.wait(event)


def test_an_event_from_before_a_capture_can_be_waited_for_during_it():
    stream, other, values = oro.Stream(), oro.Stream(), oro.zeros(4, np.int32)
    values.fill(1, stream)
    event = stream.record()
    with stream.capture() as graph:
        values.fill(2, stream)
        other.wait(event)
        event.synchronize()
        assert event.done
    assert values.numpy().tolist() == [1] * 4
    graph.launch()
    assert values.numpy().tolist() == [2] * 4


@pytest.mark.layers("hip-standin")
def test_threads_that_record_at_once_make_one_chain():
    count = oro.Program("__global__ void count(int* total) { ++*total; }").kernel("count")
    stream, total, spare = oro.Stream(), oro.zeros(1, np.int32), oro.zeros((2, 4), np.int32)
    count[1, 1, stream](total)
    threads, each, rounds = 4, 300, 5

    def record():
        for _ in range(each):
            count[1, 1, stream](total)
            spare[0].fill(0, stream=stream)
            oro.copy(spare[1], spare[0], stream=stream)

    for _ in range(rounds):
        with stream.capture() as graph:
            on_threads(*[record] * threads)
    graph.launch(stream)
    assert total.item() == 1 + threads * each


@pytest.mark.layers("hip-standin")
def test_threads_fork_from_one_capture_and_join_it_at_once():
    stream, rows = oro.Stream(), oro.zeros((4, 100), np.int32)
    branches = [[oro.Stream() for _ in range(10)] for _ in range(4)]

    def fork(row):
        for column in range(100):
            branch = branches[row][column % 10]
            branch.wait(stream.record())
            rows[row, column : column + 1].fill(column, stream=branch)
            stream.wait(branch.record())

    with stream.capture() as graph:
        on_threads(*(lambda row=row: fork(row) for row in range(4)))
    graph.launch(stream)
    assert (rows.numpy() == np.arange(100)).all()
