"""`await stream` and `await event`."""

import asyncio
import contextlib
import gc
import os

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM
from support.layers import ASYNCHRONOUS
from support.process import run_python
from support.stalls import held, stalled

pytestmark = pytest.mark.usefixtures("no_leak")
asynchronous = pytest.mark.layers(*ASYNCHRONOUS)
each_kind = pytest.mark.parametrize(
    "end_of", [lambda stream: stream, oro.Stream.record], ids=["stream", "event"]
)


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 30))


async def begun(*awaitables):
    tasks = [asyncio.ensure_future(one) for one in awaitables]
    await asyncio.sleep(0.02)
    return tasks


@contextlib.contextmanager
def blocked(stream):
    nothing = PROGRAM.kernel("nothing")[1, 1, stream]
    nothing()
    with stalled(stream, seconds=20):
        nothing()
        yield


@each_kind
def test_the_work_has_run_after_it(end_of):
    async def main():
        stream, values = oro.Stream(), oro.zeros(32, np.int32, kind="pinned")
        host = np.asarray(values)
        for value in (1, 2):
            with stalled(stream):
                values.fill(value, stream=stream)
                assert await end_of(stream) is None
                assert host.tolist() == [value] * 32
        await oro.Event()

    run(main())


@asynchronous
@each_kind
def test_ten_thousand_wait_at_once_while_the_loop_goes_on(end_of):
    async def main():
        stream = oro.Stream()
        with blocked(stream):
            awaited = end_of(stream)

            async def wait():
                await awaited

            threads = len(os.listdir("/proc/self/task"))
            tasks = await begun(*(wait() for _ in range(10_000)))
            assert not any(task.done() for task in tasks)
            assert len(os.listdir("/proc/self/task")) < threads + 10
        assert await asyncio.gather(*tasks) == [None] * 10_000

    run(main())


@pytest.mark.layers("cuda-standin")
@each_kind
def test_a_wait_asks_the_driver_nothing_meanwhile(cuda, end_of):
    async def main():
        stream = oro.Stream()
        with held(stream):
            PROGRAM.kernel("nothing")[1, 1, stream]()
            (task,) = await begun(end_of(stream))
            calls = cuda.call_count()
            await asyncio.sleep(0.1)
            assert cuda.call_count() == calls and not task.done()
        await task

    run(main())


@pytest.mark.layers("cuda-standin")
@each_kind
def test_it_does_not_wait_for_later_work_nor_for_other_streams(end_of):
    async def main():
        stream, slow, nothing = oro.Stream(), oro.Stream(), PROGRAM.kernel("nothing")
        nothing[1, 1]()
        with contextlib.ExitStack() as later:
            later.enter_context(held(slow))
            nothing[1, 1, slow]()
            with held(stream):
                nothing[1, 1, stream]()
                (early,) = await begun(end_of(stream))
                stream.wait(slow)
                late = await begun(*(end_of(stream) for _ in range(100)), slow)
            await early
            assert not any(task.done() for task in late)
        await asyncio.gather(*late)

    run(main())


@pytest.mark.layers("gpu")
@each_kind
def test_it_does_not_wait_for_a_later_kernel(end_of):
    async def main():
        stream = oro.Stream()
        with contextlib.ExitStack() as later:
            with blocked(stream):
                (early,) = await begun(end_of(stream))
                later.enter_context(blocked(stream))
                late = await begun(*(end_of(stream) for _ in range(100)))
            await early
            assert not any(task.done() for task in late)
        await asyncio.gather(*late)

    run(main())


@pytest.mark.layers("cuda-standin")
def test_an_early_event_is_not_held_up_by_many_later_ones():
    async def main():
        stream, slow, nothing = oro.Stream(), oro.Stream(), PROGRAM.kernel("nothing")
        with held(slow):
            nothing[1, 1, slow]()
            with held(stream):
                events = []
                for step in range(20):
                    nothing[1, 1, stream]()
                    events.append(stream.record())
                    if step == 0:
                        stream.wait(slow)
                *late, early = await begun(*events[1:], events[0])
            await early
            assert not any(task.done() for task in late)
        await asyncio.gather(*late)

    run(main())


@asynchronous
@each_kind
def test_it_can_be_cancelled_and_the_loop_may_close_first(end_of):
    stream = oro.Stream()

    async def main():
        (other,) = await begun(end_of(stream))
        for _ in range(3):
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(end_of(stream), 0.005)
        assert not other.done()

    with blocked(stream):
        run(main())
    run(end_of(stream))
    assert stream.done
    gc.collect()


@asynchronous
def test_the_stream_may_be_closed_or_captured_meanwhile():
    async def main():
        closed, captured = oro.Stream(), oro.Stream()
        with blocked(closed):
            tasks = await begun(*(asyncio.wait_for(closed, 20) for _ in range(100)))
            closed.close()
        await asyncio.gather(*tasks)
        with contextlib.ExitStack() as capture:
            with blocked(captured):
                tasks = await begun(*(asyncio.wait_for(captured, 20) for _ in range(100)))
                graph = capture.enter_context(captured.capture())
            await asyncio.gather(*tasks)
        graph.launch(captured)
        await captured
        assert captured.done

    run(main())


def test_what_cannot_be_waited_for_is_refused():
    stream = oro.Stream()
    with stream.capture():
        for awaited in (stream, stream.record()):
            with pytest.raises(ValueError, match="captur"):
                run(awaited)
    stream.close()
    with pytest.raises(oro.ClosedError):
        run(stream)


@pytest.mark.layers("cuda-standin")
@each_kind
def test_a_fault_reaches_every_wait(cuda, end_of):
    async def main():
        stream = oro.Stream()
        with held(stream):
            PROGRAM.kernel("nothing")[1, 1, stream]()
            tasks = await begun(*(asyncio.wait_for(end_of(stream), 20) for _ in range(100)))
            cuda.fail_next_wait(700)
        for error in await asyncio.gather(*tasks, return_exceptions=True):
            assert isinstance(error, oro.DriverError) and "last good wait: nothing" in str(error)
        cuda.clear_faults()

    with oro.device().create_context():
        run(main())


@pytest.mark.layers("cpu", "gpu")
@pytest.mark.parametrize("awaited", ["stream", "event"])
def test_a_real_fault_is_raised(awaited):
    code = f"""
        import asyncio
        stray = oro.Program('''__global__ void stray() {{
            for (long long start = clock64(); clock64() - start < 200000000;) {{}}
            *(volatile int*)(size_t)blockDim.x = 1;
        }}''').kernel("stray")

        async def main():
            stream = oro.Stream()
            stray[1, 1, stream]()
            event = stream.record()
            try:
                await asyncio.wait_for({awaited}, 10)
            except oro.DriverError as error:
                print(error)

        asyncio.run(main())
    """
    assert "last good wait: stray" in run_python(code).stdout
