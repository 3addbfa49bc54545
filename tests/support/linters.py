"""Runs a linter, and fails a test with what it said."""

import subprocess

import pytest

from support.process import ROOT


def complaints(*command):
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return (result.stdout + result.stderr or "it failed") if result.returncode != 0 else ""


def require_none(said):
    if said:
        pytest.fail(said, pytrace=False)
