"""Short calls keep the GIL only when no other thread could want it: a full queue can hold them up too."""

import operator
import threading
from itertools import chain, repeat, starmap

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import in_own_process

MOST_CALLS = 2000


def calls_of(name):
    """Each step makes one such call, and runs no bytecode. Keep what the steps give."""
    if name == "record":
        return map(oro.Stream().record, repeat(oro.Event(), MOST_CALLS))
    if name == "empty":
        return map(oro.empty, repeat(16, MOST_CALLS), repeat(np.uint8))
    return map(oro.Buffer.close, [oro.empty(16, np.uint8) for _ in range(MOST_CALLS)])


@pytest.mark.parametrize("name", ["record", "empty", "free"])
@in_own_process
def test_another_thread_runs_during(name):
    oro.device().primary_context.make_current()
    calls = calls_of(name)
    kept, ran, gate = [next(calls)], [], threading.Lock()
    gate.acquire()
    thread = threading.Thread(target=lambda: ran.append(gate.acquire()))
    thread.start()

    # One loop in C, so that the GIL changes hands only if a call gives it up. Between the calls it computes
    # for some milliseconds, in which the thread comes to ask for the GIL.
    opening = chain(starmap(gate.release, [()]), repeat(None))
    steps = zip(
        opening,
        map(sum, repeat(range(200_000))),
        map(kept.append, calls),
        map(len, repeat(ran)),
        strict=False,
    )
    has_run = any(map(operator.itemgetter(-1), steps))
    thread.join()
    assert has_run
