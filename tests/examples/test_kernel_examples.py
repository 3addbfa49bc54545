"""The kernel examples against NumPy, and through both vendors' compilers."""

import io
import re
import runpy
import sys
import types
from xml.etree import ElementTree

import numpy as np
import pytest

import orochi_py as oro
from support.layers import missing_layer
from support.process import ROOT, run_command

pytestmark = pytest.mark.runs_kernels

EXAMPLES = ROOT / "examples"


def load(name):
    return types.SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{name}.py")))


def require(module):
    try:
        return __import__(module, fromlist=["_"])
    except ImportError:
        missing_layer(f"{module} is not installed")


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_reduction(random):
    total = load("reduction").total
    for size in (0, 1, 33, 257, 1_000_003):
        values = random.random(size, np.float32)
        assert total(values) == pytest.approx(values.sum(dtype=np.float64), rel=1e-12)


def test_matmul(random):
    matmul = load("matmul").matmul
    for m, k, n in [(1, 1, 1), (16, 32, 48), (67, 45, 19), (5, 0, 3)]:
        a, b = random.random((m, k), np.float32), random.random((n, k), np.float32).T
        np.testing.assert_allclose(matmul(a, b), a @ b, rtol=1e-5)
    with pytest.raises(ValueError, match="cannot multiply"):
        matmul(a, a)


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_scan(random, dtype):
    cumsum = load("scan").cumsum
    for size in (0, 1, 256, 257, 70_000):
        values = random.integers(-1000, 1000, size).astype(dtype)
        np.testing.assert_array_equal(cumsum(values), np.cumsum(values))


def test_histogram(random):
    histogram = load("histogram").histogram
    values = np.append(random.standard_normal(100_000), [-2, 2, np.nan, np.inf]).astype(np.float32)
    for bins in (1, 16, 16384):  # The last takes more shared memory than a CUDA kernel has by default.
        expected, _ = np.histogram(values.astype(np.float64), bins, (-2, 2))
        np.testing.assert_array_equal(histogram(values, bins, -2, 2), expected)


def test_mandelbrot():
    example = load("mandelbrot")
    c = -2.3 + 1.2j + np.arange(100) / 31 - 1j * np.arange(75)[:, None] / 31
    z, expected = np.zeros_like(c), np.zeros(c.shape, np.int32)
    for _ in range(example.LIMIT):
        inside = abs(z) <= 2
        z[inside] = z[inside] ** 2 + c[inside]
        expected += inside
    steps = example.escape_steps(100, 75, -2.3 + 1.2j, 1 / 31)
    # At the set's edge, fused multiply-adds change the count.
    assert (steps == expected).mean() > 0.995

    pixels = example.colour(steps)
    assert (pixels.any(axis=-1) == (steps < example.LIMIT)).all()
    decoded = require("PIL.Image").open(io.BytesIO(example.png(pixels)))
    np.testing.assert_array_equal(np.asarray(decoded), pixels)


def test_particles(tmp_path, monkeypatch, capsys):
    picture = tmp_path / "picture.svg"
    monkeypatch.setattr(sys, "argv", ["particles", str(picture), "--side", "24", "--steps", "12"])
    load("particles").main()  # It checks itself against NumPy.
    assert capsys.readouterr().out.startswith(oro.device().name)
    assert len(ElementTree.parse(picture).findall("{*}circle")) == 24 * 24


@pytest.mark.parametrize("name", ["reduction", "matmul", "scan", "histogram", "mandelbrot"])
def test_each_runs_as_a_script(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith(oro.device().name)


def test_dask_cluster(tmp_path):
    require("distributed")
    below = 520_001
    is_prime = np.arange(below) >= 2
    for divisor in range(2, int(below**0.5) + 1):
        is_prime[divisor * divisor :: divisor] = False
    script = EXAMPLES / "dask_cluster.py"
    output = run_command(sys.executable, script, "--below", below, "--workers", 2, cwd=tmp_path).stdout
    assert "100% Completed" in output
    assert output.endswith(f"\n{is_prime.sum()} primes below {below}, as a sieve finds\n")
    assert re.findall(rf"worker (\d) \(.*, {oro.device().arch}\) found", output) == ["0", "1"]


@pytest.mark.layers("cpu")
@pytest.mark.parametrize("target", ["sm_90", "gfx90a", "gfx942", "gfx1100"])
@pytest.mark.parametrize(
    "name", ["reduction", "matmul", "scan", "histogram", "mandelbrot", "particles", "dask_cluster"]
)
def test_each_compiles_cleanly_for_both_vendors(name, target):
    if name == "dask_cluster":
        require("distributed")
    program = load(name).PROGRAM
    try:
        assert program.compile(target) == ""
    except oro.BackendUnavailableError as error:
        missing_layer(str(error))
    assert program.kernel_names(target=target) == program.kernel_names() != []
