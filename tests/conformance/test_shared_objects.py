"""Threads that share the module's objects and tables. Without a GIL they really run at once."""

import contextlib
import dataclasses
import gc
import os
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM, SOURCE
from support.layers import RUNS_KERNELS

pytestmark = pytest.mark.usefixtures("no_leak")
THREADS = 4


def race(*steps, seconds=0.5):
    """Repeats each step on a thread of its own, and gives what each gave last."""
    barrier = threading.Barrier(len(steps))

    def repeat(step):
        barrier.wait()
        end = time.monotonic() + seconds
        while True:
            result = step()
            if time.monotonic() > end:
                return result

    with ThreadPoolExecutor(len(steps)) as pool:
        return list(pool.map(repeat, steps))


if "OROCHI_TEST_FREE_THREADED" in os.environ:

    def test_the_gil_stays_off():
        assert "PYTHON_GIL" not in os.environ and not sys._is_gil_enabled()


def test_an_object_that_comes_and_goes_is_one_object_at_a_time():
    kernel = oro.Program(SOURCE).kernel("nothing")
    launcher = kernel[1, 1]
    del kernel

    def look():
        assert launcher.kernel is launcher.kernel and launcher.kernel.program is launcher.kernel.program
        return weakref.ref(launcher.kernel.program)

    assert [found() for found in race(*[look] * THREADS)] == [None] * THREADS


def test_a_buffer_is_closed_under_its_users():
    add, current = PROGRAM.kernel("add")[1, 4], [oro.zeros(4, np.int32)]

    def replace():
        old, current[0] = current[0], oro.zeros(4, np.int32)
        old.close()
        return old.closed

    def use():
        with contextlib.suppress(oro.ClosedError):
            values = current[0]
            add(values, 0)
            assert oro.asbuffer(values)[1:].shape == (3,) and "Buffer" in repr(values)
            getattr(values, "__cuda_array_interface__", None)

    assert race(replace, replace, use, use)[0]


def test_streams_events_and_graphs_are_closed_under_their_users():
    def make():
        stream = oro.Stream()
        with stream.capture() as graph:
            PROGRAM.kernel("nothing")[1, 1, stream]()
        return stream, oro.Event(), graph

    current = [make()]

    def replace():
        old, current[0] = current[0], make()
        for one in old:
            one.close()
        return all(one.closed for one in old)

    def use():
        stream, event, graph = current[0]
        with contextlib.suppress(oro.ClosedError):
            assert stream.record(event) is event and "Graph" in repr(graph)
            graph.launch(stream)
            stream.synchronize()

    assert race(replace, replace, use, use)[0]


def test_every_launch_of_a_shared_kernel_counts():
    def work(threads):
        values, stream = oro.zeros(THREADS, np.int32), oro.Stream()
        for _ in range(200):
            PROGRAM.kernel("add")[1, threads, stream if threads % 2 else None](values, np.int32(1))
        assert PROGRAM.kernel("add")[1, threads].block == (threads, 1, 1)
        return values.numpy().sum()

    with ThreadPoolExecutor(THREADS) as pool:
        totals = list(pool.map(work, range(1, THREADS + 1)))
    assert not RUNS_KERNELS or totals == [200, 400, 600, 800]


def test_new_types_and_names_keep_their_meaning():
    source = "struct Pair { int a, b; }; __global__ void take(Pair pair) {}"
    take, numbers = oro.Program(source).kernel("take")[1, 1], iter(range(10**9))

    def meet():
        dtype = np.dtype([(f"field{next(numbers)}", "i4"), ("b", "i4")])
        assert oro.empty(1, dtype, kind="".join(["dev", "ice"])).dtype == dtype
        take(np.zeros(1, dtype)[0])
        take(dataclasses.make_dataclass("Pair", "ab")(1, 2))
        with pytest.raises(TypeError, match="'priority'"):
            oro.Stream(priority=dtype)

    race(*[meet] * THREADS)


def test_the_collector_takes_cycles_only_once_they_are_dropped():
    class Owner(np.ndarray):
        pass

    shared, owners = [None], []

    def make():
        owner = np.full(4, 7, np.int32).view(Owner)
        owner.own_view = oro.asbuffer(owner)
        owners.append(weakref.ref(owner))
        shared[0] = owner.own_view[1:], owners[-1]

    def use():
        view, owner = shared[0]
        part = view[1:]
        del view
        assert part.numpy().tolist() == [7, 7] and owner().own_view.shape == (4,)

    make()
    race(make, use, use, gc.collect)
    shared.clear()
    gc.collect()
    assert [owner for owner in owners if owner() is not None] == []
