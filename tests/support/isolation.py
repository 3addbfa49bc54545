"""Gives a test a thread that has no context, or a process of its own."""

import functools
import os
import threading
import time

from support.process import run_python


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.001)


def on_threads(*functions):
    """Starts each on a new thread, all at once. Gives their results, or raises the first failure."""
    results, failures = [None] * len(functions), []
    start = threading.Barrier(len(functions))

    def run(index):
        start.wait()
        try:
            results[index] = functions[index]()
        except BaseException as error:
            failures.append(error)

    threads = [threading.Thread(target=run, args=(i,), daemon=True) for i in range(len(functions))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    # A thread lets go of its current context as it ends, which is after join returns.
    wait_until(lambda: not any(os.path.exists(f"/proc/self/task/{t.native_id}") for t in threads))
    if failures:
        raise failures[0]
    return results


def on_new_thread(function):
    return on_threads(function)[0]


def on_own_thread(test):
    """The test starts with no context current (on HIP, with device 0), and may leave any."""

    @functools.wraps(test)
    def wrapper(**arguments):
        on_new_thread(lambda: test(**arguments))

    return wrapper


def in_own_process(test):
    """The test must end with status 0 and print no error. It takes parameters, but no fixtures."""

    @functools.wraps(test)
    def wrapper(**arguments):
        code = f"""
            import inspect, runpy
            from support.standin import misuse
            test = inspect.unwrap(runpy.run_path({test.__code__.co_filename!r})[{test.__name__!r}])
            test(**{arguments!r})
            assert not misuse(), misuse()
        """
        complaints = run_python(code).stderr
        assert not complaints, complaints

    return wrapper
