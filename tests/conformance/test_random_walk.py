"""A short run of tests/walk.py."""

import sys

from support.process import TESTS, run_command


def test_threads_walk_at_random_and_agree_with_numpy():
    steps, _ = run_command(sys.executable, TESTS / "walk.py", "--seconds=2", "--threads=4").stdout.split()
    assert int(steps) > 0
