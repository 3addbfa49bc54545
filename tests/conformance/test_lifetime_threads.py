"""Many threads at once: identity holds, and closing what another thread uses is safe."""

import contextlib
import copy
import functools
import sys
import threading

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import on_threads
from support.layers import LAYER
from support.objects import make_graph
from support.other_library import RawCuda, on_cuda

pytestmark = pytest.mark.usefixtures("no_leak", "eager_switching")
TOUCH = oro.Program("__global__ void touch(int* out) { *out = 1; }")
# A real context takes a good part of a second, and of a gigabyte.
CONTEXTS_ARE_CHEAP = LAYER != "gpu"


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_32_threads_make_enter_adopt_and_drop_contexts_and_buffers():
    devices = oro.backend().devices
    shared = [devices[0].primary_context, devices[-1].create_context()]
    handed_on = [None]

    def work(index):
        for step in range(20):
            creates = step % 2 if CONTEXTS_ARE_CHEAP else index < 2 and step == 1
            context = devices[index % len(devices)].create_context() if creates else shared[step // 2 % 2]
            with context:
                buffer = oro.to_device(np.full(4, index), pooled=step % 3 == 0)
                assert oro.current_context() is buffer.context is context
                assert oro.Context.from_handle(context.handle) is context
            handed_on[0], (other, expected) = (buffer, index), handed_on[0] or (buffer, index)
            assert oro.pointer_info(other.ptr).context in (other.context, None)
            assert list(other.numpy()) == [expected] * 4
            if creates and step % 4 == 1:
                context.close()

    on_threads(*(lambda index=index: work(index) for index in range(32)))


@on_cuda
def test_32_threads_adopt_and_drop_one_foreign_context():
    raw, seen = RawCuda(), [None] * 32

    def adopt(index):
        raw.set_current(handle)
        for _ in range(100):
            seen[index] = context = oro.current_context()
            assert all(other is None or other is context for other in list(seen))
            assert oro.empty(1, "u1", pooled=not CONTEXTS_ARE_CHEAP or index % 2).context is context
            seen[index] = context = None
        raw.set_current(None)

    with raw.context() as handle:
        keeper = None if CONTEXTS_ARE_CHEAP else oro.current_context()
        on_threads(*(lambda index=index: adopt(index) for index in range(32)))
        del keeper


def use_buffer(buffer):
    buffer.fill(1)
    TOUCH.kernel("touch")[1, 1](buffer)
    oro.pointer_info(buffer[1:])
    assert buffer.numpy()[0] == 1


def use_stream(stream):
    oro.zeros(4, "i4", stream=stream)
    stream.record().synchronize()
    stream.synchronize()


def use_context(context):
    with context:
        use_buffer(oro.empty(4, "i4"))


def case(name, make, use, *features):
    return pytest.param(make, use, id=name, marks=pytest.mark.needs(*features))


@pytest.mark.parametrize(
    ("make", "use"),
    [
        case("pooled", lambda: oro.empty(4, "i4"), use_buffer),
        case("plain", lambda: oro.empty(4, "i4", pooled=False), use_buffer),
        case("stream", oro.Stream, use_stream),
        case("event", oro.Event, lambda event: event.record().synchronize()),
        case("graph", make_graph, lambda graph: graph.launch(), "graphs"),
        case("pool", oro.MemoryPool, lambda pool: oro.zeros(4, "i4", pool=pool), "memory_pools"),
        case("context", lambda: oro.device().create_context(), use_context, "separate_contexts"),
    ],
)
def test_closing_what_other_threads_use_gives_them_closed_error(make, use):
    def race(subject):
        in_use = threading.Event()

        def keep_using():
            with contextlib.suppress(oro.ClosedError), contextlib.ExitStack() as stack:
                stack.callback(in_use.set)
                while True:
                    use(subject)
                    in_use.set()

        def close():
            in_use.wait()
            subject.close()

        on_threads(keep_using, keep_using, close, close)
        assert subject.closed

    for _ in range(15 if CONTEXTS_ARE_CHEAP else 2):
        race(make())


@pytest.mark.needs("separate_contexts")
def test_a_thread_that_ends_lets_go_of_its_contexts():
    def leave_them_current():
        oro.device().create_context().__enter__()
        oro.device().create_context().make_current()
        return oro.live_handles()["context"]

    before = oro.live_handles()["context"]
    assert on_threads(leave_them_current) == [before + 2]
    assert oro.live_handles()["context"] == before


def test_two_threads_that_meet_a_new_record_dtype_agree_on_it(monkeypatch):
    dtype, made, deepcopy = np.dtype([("met_by_two_threads", "u2")]), [], copy.deepcopy

    def let_another_thread_in(value):
        monkeypatch.undo()
        other = threading.Thread(target=lambda: made.append(oro.zeros(1, dtype)))
        other.start()
        other.join()
        return deepcopy(value)

    monkeypatch.setattr(copy, "deepcopy", let_another_thread_in)
    oro.copy(oro.empty(1, dtype), made.pop())


@pytest.mark.needs("managed_memory")
def test_freeing_managed_memory_spares_other_threads_new_memory():
    def work(number):
        for _ in range(2500 if LAYER == "hip-standin" else 50):
            if number < 2:
                oro.empty(1024, np.int32, kind="managed")
            else:
                last = oro.empty(1024, np.int32, pooled=False)
                last.fill(number)
        assert number < 2 or (last.numpy() == number).all()

    on_threads(*(functools.partial(work, number) for number in range(5)))
