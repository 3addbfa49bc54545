"""Markers and fixtures that let one suite run on every layer."""

import gc
import os
import tempfile

import hypothesis
import pytest

import orochi_py as oro
from support.layers import IS_CHECKED, LAYER, RUNS_KERNELS, STANDINS
from support.standin import misuse, standin

if LAYER == "cpu":
    os.environ["OROCHI_BACKEND"] = "cpu"
if "OROCHI_CACHE_DIR" not in os.environ:
    CACHE = tempfile.TemporaryDirectory(prefix="orochi-test-cache-")
    os.environ["OROCHI_CACHE_DIR"] = CACHE.name

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_report_header():
    return f"test layer: {LAYER}"


def pytest_collection_modifyitems(config, items):
    """Drops what another layer runs, so that a skip always means that something is lacking."""

    def is_for_this_layer(item):
        if item.get_closest_marker("runs_kernels") and not RUNS_KERNELS:
            return False
        if item.get_closest_marker("reuses_memory") and IS_CHECKED:
            return False
        return all(LAYER in marker.args for marker in item.iter_markers("layers"))

    config.hook.pytest_deselected(items=[item for item in items if not is_for_this_layer(item)])
    items[:] = filter(is_for_this_layer, items)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for feature in marker.args:
            if not oro.device().supports(feature):
                pytest.skip(f"{oro.device()} lacks {feature}")


@pytest.fixture(scope="session")
def cuda():
    """The controls of the stand-in libcuda, and as `.lib` the driver itself. Mark the test with its layer."""
    assert LAYER == "cuda-standin"
    return standin()


@pytest.fixture(autouse=True)
def standin_saw_no_misuse():
    """Every test also checks that the stand-in saw no use after free, wrong context or unknown call."""
    if LAYER in STANDINS:
        oro.backend()  # A test may begin by calling the driver itself.
    if LAYER == "hip-standin":
        standin().survive_faults()
    yield
    if LAYER == "cuda-standin":
        standin().clear_faults()
        standin().release_all()
    found = misuse()
    if found:
        standin().clear_violations()
    assert not found


@pytest.fixture
def no_leak():
    """Fails the test if it leaves more driver objects behind than it found. Primary contexts are kept."""

    def settle():
        # The cpu device too, so that a test may be the first to use it.
        for device in (*oro.backend().devices, oro.device("cpu:0")):
            device.primary_context.synchronize()

    settle()
    gc.collect()
    before = oro.live_handles()
    yield
    gc.collect()
    settle()
    after = oro.live_handles()
    # A test may be the first to load a shared Program's module, which stays with that Program.
    assert {kind: count for kind, count in after.items() if kind != "module" and count > before[kind]} == {}
