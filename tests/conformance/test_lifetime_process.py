"""The life of a process: memory stays flat, a fork is harmless or refused, and exit is quiet."""

import collections
import itertools
import os
import signal
import sys
import traceback
import warnings

import pytest

import orochi_py as oro
from support.isolation import in_own_process
from support.layers import IS_CHECKED, LAYER
from support.process import run_command, run_python


def resident_bytes():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGESIZE")


def assert_flat(function, rounds, warm_up=0):
    def repeat(count):
        collections.deque(itertools.starmap(function, itertools.repeat((), count)), maxlen=0)

    repeat(warm_up or rounds // 50)
    handles, resident = oro.live_handles(), resident_bytes()
    repeat(rounds)
    assert resident_bytes() - resident < 2**20
    assert oro.live_handles() == handles


@in_own_process
def test_ten_million_calls_of_current_context_leave_memory_flat():
    assert_flat(oro.current_context, 10_000_000)
    with oro.device().create_context():
        assert_flat(oro.current_context, 10_000_000)


@pytest.mark.layers("cpu", "cuda-standin")
@in_own_process
def test_ten_thousand_contexts_leave_memory_flat():
    def one_round():
        with oro.device().create_context() as context:
            oro.resolve_pointer(oro.zeros(8, "u1", stream=oro.Stream()))
        context.close()

    # The checks remember the last 4,096 freed allocations.
    assert_flat(one_round, 10_000, warm_up=5000 if IS_CHECKED else 0)


@in_own_process
def test_answers_and_errors_about_pointers_leave_memory_flat():
    buffer = oro.empty(8, "u1")

    def ask():
        oro.pointer_info(buffer).device.primary_context.memory_info()
        oro.pointer_attributes(buffer, [1, 2, 3])
        try:
            oro.resolve_pointer(8, strict=True)
        except oro.InvalidPointerError:
            return

    assert_flat(ask, 20_000)


def in_forked_child(function):
    warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, for a fork with threads about.
    child = os.fork()
    if child == 0:
        signal.alarm(60)
        try:
            function()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def use():
    assert list(oro.zeros(2, "u1").numpy()) == [0, 0]


@in_own_process
def test_import_then_fork_then_use_works():
    in_forked_child(use)
    use()


@in_own_process
def test_use_then_fork_then_use_names_spawn_and_the_child_frees_nothing():
    device = oro.device()
    context, stream, event = device.create_context(), oro.Stream(), oro.Event()
    program = oro.Program("__global__ void nothing() {}")
    launcher = program.kernel("nothing")[1, 1]
    launcher()
    buffers = [oro.zeros(2, "u1", **options) for options in ({}, {"pooled": False}, {"kind": "pinned"})]

    def child():
        for call in (
            use,
            oro.current_context,
            oro.live_handles,
            oro.Stream,
            device.create_context,
            context.make_current,
            context.synchronize,
            stream.synchronize,
            lambda: stream.done,
            event.record,
            event.synchronize,
            launcher,
            lambda: device.primary_context,
            lambda: device.attribute("warp_size"),
            lambda: oro.pointer_info(8),
            lambda: program.symbol("absent", "u1"),
            *(buffer.numpy for buffer in buffers),
            *(buffer.synchronize for buffer in buffers),
            lambda: buffers[0].fill(1),
        ):
            with pytest.raises(oro.BackendUnavailableError, match="spawn"):
                call()
        context.__exit__(None, None, None)
        for each in (*buffers, stream, event, context):
            each.close()

    with context:
        in_forked_child(child)
    launcher()
    assert all(list(buffer.numpy()) == [0, 0] for buffer in buffers)


BUSY_EXIT = """
    import threading, time
    import numpy as np

    touch = oro.Program("__global__ void touch(int* out) { *out = 1; }").kernel("touch")
    context = oro.device().create_context().__enter__()
    stream, event = oro.Stream(), oro.Event()
    live = [oro.zeros(8, "i4", kind=kind) for kind in ("device", "pinned")]
    live += [oro.register_host(np.zeros(1 << 15)), live[0].__dlpack__(), live]
    touch[1, 1, stream](live[0])

    def launch():
        with context:
            touch[1, 1, stream](oro.empty(8, "i4"))
        stream.synchronize()

    def call_back():
        own = oro.Stream()
        own.add_callback(lambda: None)
        own.synchronize()

    jobs = [
        launch,
        call_back,
        lambda: oro.to_device(np.zeros(1 << 16), pooled=False).numpy(),
        lambda: (oro.pointer_info(live[0]), oro.current_context(), time.sleep(0)),
        lambda: oro.device().create_context().make_current(),
    ]
    started = threading.Barrier(len(jobs) + 1)

    def repeat(job):
        job()
        started.wait()
        while True:
            job()

    for job in jobs:
        threading.Thread(target=repeat, args=(job,), daemon=True).start()
    started.wait()
    time.sleep(0.01)
"""


@pytest.mark.parametrize("attempt", range(2 if LAYER == "gpu" else 6))
def test_exit_with_live_objects_entered_contexts_and_busy_daemon_threads(attempt):
    assert run_python(BUSY_EXIT).stderr == ""


@pytest.mark.parametrize(
    "work", ["oro.benchmark(int)", "oro.Program(f'// {time.time()}\\n' + VOTE).compile()"]
)
def test_exit_while_daemon_threads_call_back_into_python(work):
    code = f"""
        import threading, time, warnings
        VOTE = "__global__ void vote(int* x) {{ *x = __any_sync(~0u, *x); }}"  # It warns on 64 lanes.
        warnings.simplefilter("ignore")
        oro.zeros(1, "u1")
        def loop():
            while True:
                {work}
        for _ in range(3):
            threading.Thread(target=loop, daemon=True).start()
        time.sleep(0.3)
    """
    assert run_python(code).stderr == ""


def test_an_exit_handler_that_runs_after_ours_may_still_use_the_device():
    code = """if True:
        import atexit
        def last_words():
            with oro.device().primary_context:
                print(oro.to_device(buffer).numpy())
        atexit.register(last_words)
        import orochi_py as oro
        buffer = oro.zeros(2, "u1")
        buffer.numpy()
    """
    result = run_command(sys.executable, "-c", code)
    assert (result.stdout, result.stderr) == ("[0 0]\n", "")


def test_exit_is_quiet_when_the_first_use_was_on_a_worker():
    code = """
        import threading
        worker = threading.Thread(target=lambda: oro.device().primary_context.make_current())
        worker.start()
        worker.join()
        oro.Stream()
    """
    assert run_python(code).stderr == ""
