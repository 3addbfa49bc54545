"""Runs a linter, and fails a test with what it said."""

import json
import subprocess

import pytest

from support.layers import missing_layer
from support.process import ROOT

TIDY_BUILD = ROOT / "build" / "tidy"


def compile_commands():
    database = TIDY_BUILD / "compile_commands.json"
    if not database.exists():
        missing_layer("there is no build/tidy: run `make lint`")
    return json.loads(database.read_text())


def complaints(*command):
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return (result.stdout + result.stderr or "it failed") if result.returncode != 0 else ""


def require_none(said):
    if said:
        pytest.fail(said, pytrace=False)
