"""Python functions that a stream calls."""

import gc
import sys
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM
from support.layers import ASYNCHRONOUS
from support.process import run_python
from support.stalls import held

pytestmark = [pytest.mark.needs("host_callbacks"), pytest.mark.usefixtures("no_leak")]


def test_callbacks_run_in_order_with_the_work():
    stream, seen = oro.Stream(), []
    values, host = oro.zeros(4, np.int32), oro.zeros(4, np.int32, kind="pinned")
    view = np.asarray(host)
    for step in range(1, 6):
        values.fill(step, stream=stream)
        oro.copy(host, values, stream=stream)
        stream.add_callback(lambda: seen.append(view[0]))
    stream.synchronize()
    assert seen == [1, 2, 3, 4, 5]


@pytest.mark.layers(*ASYNCHRONOUS)
def test_a_callback_is_kept_until_it_has_run_and_no_longer():
    stream, seen = oro.Stream(), []

    def callback():
        seen.append("ran")

    with held(stream):
        stream.add_callback(callback)
        callback = weakref.ref(callback)
        assert callback() is not None and seen == []
    stream.synchronize()
    assert callback() is None and seen == ["ran"]


def test_an_exception_in_a_callback_is_reported_and_the_stream_goes_on(monkeypatch):
    stream, seen = oro.Stream(), []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append(report.exc_type))
    stream.add_callback(lambda: 1 / 0)
    stream.add_callback(sys.exit)
    stream.add_callback(lambda: seen.append("later"))
    stream.synchronize()
    assert seen == [ZeroDivisionError, SystemExit, "later"]


def test_a_callback_that_calls_the_library_is_refused():
    stream, values, event, outcomes = oro.Stream(), oro.zeros(4, np.int32), oro.Event(), []
    launcher = PROGRAM.kernel("nothing")[1, 1]
    with stream.capture() as graph:
        values.fill(1, stream=stream)
    calls = [
        launcher,
        graph.launch,
        values.numpy,
        stream.synchronize,
        event.synchronize,
        stream.context.synchronize,
        oro.Stream,
        lambda: stream.done,
        lambda: stream.record(event),
        lambda: stream.add_callback(print),
        lambda: oro.empty(4, np.int32),
    ]

    def callback():
        for call in calls:
            try:
                outcomes.append(call())
            except oro.UnsupportedError as error:
                outcomes.append(str(error))

    stream.add_callback(callback)
    stream.synchronize()
    assert outcomes == ["a stream callback must not call into orochi_py"] * len(calls)


@pytest.mark.parametrize("how", ["drop", "close"])
def test_a_callback_may_let_go_of_objects(how):
    stream = oro.Stream()
    before = oro.live_handles()
    with stream.capture() as graph:
        pass
    context = oro.device().create_context()
    objects = [graph, oro.Stream(context), oro.Event(), oro.zeros(4, np.int32, pooled=False)]
    objects += [oro.zeros(4, np.int32), oro.zeros(4, np.int32, kind="pinned")]
    del graph, context

    def callback():
        while objects:
            objects.pop().close() if how == "close" else objects.pop()

    stream.add_callback(callback)
    stream.synchronize()
    gc.collect()
    assert objects == []
    assert all(count <= before[kind] for kind, count in oro.live_handles().items())


def test_exit_with_callbacks_pending():
    result = run_python(
        """
        import time
        stream = oro.Stream()
        stream.add_callback(lambda: time.sleep(0.2))
        for _ in range(20):
            stream.add_callback(lambda kept=oro.Event(): None)
        print("end")
        """,
        timeout=60,
    )
    assert (result.stdout, result.stderr) == ("end\n", "")
