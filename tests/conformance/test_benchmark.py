"""`benchmark`. How well it agrees with other timers is for benchmarks/frameworks.py to show."""

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM

pytestmark = pytest.mark.usefixtures("no_leak")


@pytest.mark.parametrize("is_named", [False, True])
def test_it_warms_up_and_then_times_several_runs(is_named):
    stream, values, calls = oro.Stream() if is_named else None, oro.zeros(32, np.int32), []

    def work():
        calls.append(PROGRAM.kernel("add")[1, 32, stream](values, 1))

    timing = oro.benchmark(work, stream=stream)
    assert 5 <= timing.runs < len(calls)
    assert 0 <= timing.min_ms <= timing.median_ms and timing.spread >= 0
    assert stream is None or stream.done


@pytest.mark.layers("cpu", "gpu")
def test_it_measures_the_work_and_not_the_call():
    source = "__global__ void spin(long long n) { for (long long t = clock64(); clock64() - t < n;) {} }"
    spin, stream = oro.Program(source).kernel("spin"), oro.Stream()
    start, end = oro.Event(timing=True), oro.Event(timing=True)
    short, long = (oro.benchmark(lambda n=n: spin[1, 1, stream](n), stream=stream) for n in (0, 10**7))
    stream.record(start)
    spin[1, 1, stream](10**7)
    assert short.min_ms < long.min_ms / 10 and long.min_ms < 2 * stream.record(end).elapsed_ms(start)


@pytest.mark.parametrize("failing_call", [1, 3])
def test_what_the_function_raises_comes_through(failing_call):
    calls = []

    def work():
        calls.append(None)
        if len(calls) == failing_call:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        oro.benchmark(work)
    assert len(calls) == failing_call


def test_bad_input_is_refused_before_any_call():
    stream, calls = oro.Stream(), []
    with pytest.raises(TypeError, match="callable"):
        oro.benchmark(None)
    with pytest.raises(TypeError, match="stream"):
        oro.benchmark(lambda: calls.append(1), stream=3)
    with stream.capture(), pytest.raises(ValueError, match="captured"):
        oro.benchmark(lambda: calls.append(1), stream=stream)
    assert calls == []
