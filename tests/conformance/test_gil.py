"""Short calls keep the GIL only when no other thread could want it: a full queue can hold them up too."""

import itertools
import sys
import threading

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import in_own_process

CALLS = 2000


def repeated_calls(name):
    """Each step makes one call of that kind, and no other that gives up the GIL."""
    if name == "record":
        stream, event = oro.Stream(), oro.Event()
        return (stream.record(event) for _ in itertools.count())
    if name == "empty":
        kept = []
        return (kept.append(oro.empty(16, np.uint8)) for _ in itertools.count())
    buffers = [oro.empty(16, np.uint8) for _ in range(CALLS)]
    return (buffers.pop().close() for _ in range(CALLS))


@pytest.mark.parametrize("name", ["record", "empty", "free"])
@in_own_process
def test_another_thread_runs_during(name):
    oro.device().primary_context.make_current()
    calls = repeated_calls(name)
    next(calls)
    gate, ran = threading.Lock(), []
    gate.acquire()
    thread = threading.Thread(target=lambda: ran.append(gate.acquire()))
    sys.setswitchinterval(1000)  # From here on the GIL changes hands only when it is given up.
    thread.start()
    gate.release()
    sum(range(3_000_000))  # The thread wakes meanwhile, and waits for the GIL.
    has_run = any(ran for _ in itertools.islice(calls, CALLS))
    thread.join()
    assert has_run
