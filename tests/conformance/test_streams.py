"""Streams and events: order, waits, and the faults that a wait brings up."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM, recorded_launches
from support.layers import ASYNCHRONOUS, RUNS_KERNELS, STANDINS
from support.process import run_python
from support.stalls import held

pytestmark = pytest.mark.usefixtures("no_leak")
asynchronous = pytest.mark.layers(*ASYNCHRONOUS)


def test_a_new_stream_and_event_are_done():
    stream, event = oro.Stream(), oro.Event()
    assert stream.done and event.done
    event.synchronize()
    stream.wait(event)
    stream.synchronize()
    assert stream.context is event.context is oro.device().primary_context
    assert stream.__cuda_stream__() == (0, stream.handle)
    assert stream.record(event) is event
    assert event.record(stream) is event.record() is event


@pytest.mark.needs("stream_priorities")
def test_priorities_are_clamped_to_the_devices_range():
    highest, lowest = oro.Stream(priority=-1000).priority, oro.Stream(priority=1000).priority
    assert -1000 < highest < 0 <= lowest < 1000
    assert [oro.Stream(priority=each).priority for each in (0, -1, highest)] == [0, -1, highest]


def test_wrong_arguments():
    stream = oro.Stream()
    for call in [
        lambda: oro.Stream(priority=1.5),
        lambda: oro.Stream(oro.device()),
        lambda: stream.wait(None),
        lambda: stream.wait("event"),
        lambda: stream.record(stream),
        lambda: stream.add_callback(3),
        lambda: oro.Event(timing=True).elapsed_ms(None),
    ]:
        with pytest.raises(TypeError):
            call()


def test_closed_streams_and_events_refuse_work():
    other = oro.Stream()
    with oro.Stream() as stream, oro.Event() as event:
        assert not stream.closed
    assert stream.closed and event.closed
    for call in [
        stream.synchronize,
        stream.record,
        stream.capture,
        event.synchronize,
        lambda: other.wait(stream),
        lambda: other.wait(event),
        lambda: other.record(event),
    ]:
        with pytest.raises(oro.ClosedError):
            call()


@asynchronous
def test_pending_work_is_not_done():
    stream = oro.Stream()
    with held(stream):
        event = stream.record()
        assert not stream.done and not event.done
    event.synchronize()
    assert event.done
    stream.synchronize()
    assert stream.done


@asynchronous
@pytest.mark.parametrize("through", ["event", "stream"])
def test_a_stream_waits_for_another(through):
    first, second = oro.Stream(), oro.Stream()
    source, target = oro.zeros(64, np.int32), oro.zeros(64, np.int32)
    source.fill(1)  # A driver may load its kernels for fills and copies at their first use.
    oro.copy(target, source)
    with held(first):
        source.fill(7, stream=first)
        second.wait(first.record() if through == "event" else first)
        oro.copy(target, source, stream=second)
        assert not second.done
    assert (target.numpy() == 7).all()


@asynchronous
def test_a_stream_may_be_dropped_with_work_pending():
    blocker, stream, values = oro.Stream(), oro.Stream(), oro.zeros(64, np.int32)
    values.fill(1)
    with held(blocker):
        stream.wait(blocker)
        values.fill(7, stream=stream)
        # HIP waits for a stream that it destroys.
        dropping = threading.Thread(target=stream.close)
        dropping.start()
    dropping.join()
    assert (values.numpy() == 7).all()


@asynchronous
@pytest.mark.parametrize("wait", ["stream", "event", "elapsed", "context", "numpy"])
def test_a_waiting_thread_lets_others_run(wait):
    stream, values = oro.Stream(), oro.zeros(64, np.int32)
    start, end = stream.record(oro.Event(timing=True)), oro.Event(timing=True)
    values.fill(1)
    calls = {
        "stream": stream.synchronize,
        "event": end.synchronize,
        "elapsed": lambda: end.elapsed_ms(start),
        "context": stream.context.synchronize,
        "numpy": values.numpy,
    }
    with ThreadPoolExecutor(1) as pool:
        with held(stream):
            values.fill(7, stream=stream)
            stream.record(end)
            waiting = pool.submit(calls[wait])
            # Only this thread can end the wait, and it needs the GIL to come back from here.
            threading.Event().wait(0.02)
            assert not waiting.done()
        waiting.result()


def test_elapsed_time_covers_the_work_between():
    stream = oro.Stream()
    start, middle, end = (oro.Event(timing=True) for _ in range(3))
    stream.record(start)
    PROGRAM.kernel("nothing")[1, 1, stream]()
    stream.record(middle)
    PROGRAM.kernel("nothing")[1, 1, stream]()
    stream.record(end)
    assert end.elapsed_ms(start) >= middle.elapsed_ms(start) > 0


def test_elapsed_time_needs_two_recorded_timing_events():
    timed = oro.Event(timing=True).record()
    with pytest.raises(ValueError, match=r"start event .*timing=True"):
        timed.elapsed_ms(oro.Event().record())
    with pytest.raises(ValueError, match="end event has not been recorded"):
        oro.Event(timing=True).elapsed_ms(timed)


@pytest.mark.layers(*STANDINS)
def test_events_between_devices_and_vendors():
    here, there = oro.Stream(), oro.Stream(oro.device(1).primary_context)
    with held(here):
        there.wait(here.record())
        after = there.record()
        assert not after.done
    after.synchronize()
    with pytest.raises(ValueError, match="belongs to"):
        there.record(oro.Event())
    with pytest.raises(ValueError, match="cannot wait for a cpu event"):
        here.wait(oro.Event(oro.device("cpu:0").primary_context))


def test_any_object_with_the_stream_protocol_is_a_stream():
    class Wrapper:
        def __cuda_stream__(self):
            return 0, stream.handle

    stream, values = oro.Stream(), oro.zeros(4, np.int32)
    with recorded_launches() as launches:
        PROGRAM.kernel("add")[1, 4, Wrapper()](values, 3)
    assert values.numpy().tolist() == [3] * 4 if RUNS_KERNELS else len(launches) == 1


def test_threads_share_a_launcher():
    launcher = PROGRAM.kernel("add")[1, 32]

    def work(amount):
        values = oro.zeros(32, np.int32)
        for _ in range(100):
            launcher(values, amount)
        return values.numpy()

    with recorded_launches() as launches, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(4)))
    if RUNS_KERNELS:
        assert [set(result) for result in results] == [{0}, {100}, {200}, {300}]
    else:
        assert sorted(launch.arguments[8] for launch in launches) == sorted([0, 1, 2, 3] * 100)


@pytest.mark.runs_kernels
def test_a_faulting_kernel_is_an_error_at_the_next_wait():
    if oro.backend().name == "hip":
        pytest.skip("AMD's runtime ends the process at a memory fault")
    result = run_python("""
        import numpy as np
        store = oro.Program("__global__ void store(int* p) { *p = 1; }").kernel("store")
        stream, kept = oro.Stream(), oro.zeros(4, np.int32)
        store[1, 1, stream](16)
        try:
            stream.synchronize()
        except oro.DriverError as error:
            print(error.backend, error.name)
        del stream, kept, store
        """)
    backend, name = result.stdout.split()
    assert backend == oro.backend().name
    assert name in ("CUDA_ERROR_ILLEGAL_ADDRESS", "CPU_ERROR_LAUNCH_FAILED")
    assert result.stderr == ""


@pytest.mark.layers("cuda-standin")
def test_what_a_faulted_context_holds_is_dropped_quietly():
    result = run_python("""
        import numpy as np
        from support.launches import PROGRAM
        from support.standin import standin
        stream, values = oro.Stream(), oro.zeros(4, np.int32)
        with stream.capture() as graph:
            PROGRAM.kernel("add")[1, 4, stream](values, 1)
        graph.launch(stream)
        standin().fail_next_wait(700)
        for wait in (stream.synchronize, values.numpy):
            try:
                wait()
            except oro.DriverError as error:
                print(error.name)
        del stream, values, graph, wait
        """)
    assert (result.stdout.split(), result.stderr) == (["CUDA_ERROR_ILLEGAL_ADDRESS"] * 2, "")
