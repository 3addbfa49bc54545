"""A seeded random walk over the public API on several threads, checked against NumPy.

    python tests/run.py LAYER --exec python tests/walk.py --seeds 50 --seconds 5 --threads 8 --jobs 8

A seed fixes each thread's choices, but not how the threads interleave. Each seed gets a process of its own.
"""

import argparse
import faulthandler
import gc
import os
import subprocess
import sys
import threading
import time
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import orochi_py as oro
from support.standin import misuse
from support.walker import SOURCE, Commons, Walker

SECONDS_UNTIL_IT_IS_A_HANG = 90


def give_up(what):
    """From any thread, and with no clean-up that could hide the cause."""
    os.write(2, f"{threading.current_thread().name}: {what}\n".encode())
    os._exit(1)


def walk_together(seed, thread_count, seconds, kernel):
    commons = Commons(kernel)
    walkers = [Walker(f"{seed}:{number}", commons) for number in range(thread_count)]
    deadline = time.monotonic() + seconds
    threads = [threading.Thread(target=walker.walk, args=[deadline]) for walker in walkers[1:]]
    for thread in threads:
        thread.start()
    try:
        walkers[0].walk(deadline)  # The main thread waits in another way, since it must answer Ctrl-C.
    except Exception:
        give_up(traceback.format_exc())
    for thread in threads:
        thread.join()
    oro.device().primary_context.synchronize()
    for walker in walkers:
        assert len(walker.callbacks_run) == walker.callbacks_owed, "a callback was lost, or ran twice"
    return sum(walker.steps for walker in walkers)


def run_here(seed, thread_count, seconds):
    faulthandler.enable()
    faulthandler.dump_traceback_later(seconds + SECONDS_UNTIL_IT_IS_A_HANG, exit=True)
    warnings.showwarning = lambda message, *_: give_up(f"warning: {message}")
    threading.excepthook = sys.unraisablehook = lambda failure: give_up(
        "".join(traceback.format_exception(failure.exc_type, failure.exc_value, failure.exc_traceback))
    )
    sys.setswitchinterval(1e-4)
    kernel = oro.Program(SOURCE).kernel("scramble")
    kernel[1, 1](oro.zeros(1, np.uint32), oro.zeros(1, np.uint32), 0)
    oro.device().primary_context.synchronize()
    before = oro.live_handles()
    steps = walk_together(seed, thread_count, seconds, kernel)
    gc.collect()
    oro.device().primary_context.synchronize()
    assert oro.live_handles() == before, f"{before} at the start, and {oro.live_handles()} at the end"
    assert not misuse(), misuse()
    print(f"{steps} steps")


def run_in_processes(seeds, thread_count, seconds, jobs):
    def run(seed):
        options = [f"--seed={seed}", f"--threads={thread_count}", f"--seconds={seconds}"]
        done = subprocess.run(
            [sys.executable, __file__, *options],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        outcome = f"FAILED with status {done.returncode}\n{done.stderr}" if done.returncode else done.stdout
        print(f"seed {seed}: {outcome.rstrip()}", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(jobs) as pool:
        passed = sum(pool.map(run, seeds))
    print(f"{passed} of {len(seeds)} seeds passed on {oro.device()}, {oro.device().name}")
    return passed == len(seeds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--seeds", type=int, default=1, help="how many seeds")
    parser.add_argument("--seconds", type=float, default=2, help="for each seed")
    parser.add_argument("--threads", type=int, default=4, help="for each seed")
    parser.add_argument("--jobs", type=int, default=1, help="how many seeds run at once")
    given = parser.parse_args()
    if given.seeds == 1:
        run_here(given.seed, given.threads, given.seconds)
    elif not run_in_processes(
        range(given.seed, given.seed + given.seeds), given.threads, given.seconds, given.jobs
    ):
        sys.exit(1)


if __name__ == "__main__":
    main()
