"""Strided copies and fills that are large enough for the library's own kernels, against NumPy."""

import math

import numpy as np
import pytest

import orochi_py as oro
from support.launches import recorded_launches
from support.layers import LAYER
from support.process import run_python

ALL, BACK, EVEN = slice(None), slice(None, None, -1), slice(None, None, 2)
# On cpu, kernels take over from a million runs.
SCALE = 400 if LAYER == "cpu" else 1
VIEWS = {
    "transposed": ("f4", (70 * SCALE, 67), lambda a: a.T),
    "transposed bytes, reversed": ("u1", (65, 130 * SCALE), lambda a: a[::-1, ::-1].T),
    "batches": ("c16", (3 * SCALE, 37, 41), lambda a: a.transpose(0, 2, 1)[:, 1:]),
    "channels first": ("f4", (40 * SCALE, 33, 3), lambda a: a.transpose(2, 0, 1)),
    "channels last": ("i2", (4, 40 * SCALE, 33), lambda a: a.transpose(1, 2, 0)),
    "every other column": ("f8", (50 * SCALE, 111), lambda a: a[:, ::2]),
    "reversed rows": ("f4", (3000 * SCALE, 4), lambda a: a[::-1]),
    "records of 12 bytes": ("i4,i4,i4", (60 * SCALE, 50), lambda a: a.T),
    "eight axes": ("V3", (3, 3, 3, 3, 3, 3, 3, 6 * SCALE), lambda a: a[(BACK, ALL) * 3 + (BACK, EVEN)]),
}


def sample(dtype, shape):
    count = math.prod(shape) * np.dtype(dtype).itemsize
    return np.random.default_rng(5).integers(0, 256, count, np.uint8).view(dtype).reshape(shape)


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_is_read_written_and_filled(name):
    dtype, shape, view = VIEWS[name]
    host = sample(dtype, shape)
    device = oro.to_device(host)
    dense = view(device).copy()
    assert dense.numpy().tobytes() == view(host).tobytes()

    written, expected = oro.zeros(shape, dtype), np.zeros(shape, dtype)
    oro.copy(view(written), dense, stream=oro.Stream())
    view(expected)[...] = view(host)
    assert written.numpy().tobytes() == expected.tobytes()

    value = np.frombuffer(bytes(range(1, host.itemsize + 1)), dtype)[0]
    view(device).fill(value)
    view(host)[...] = value
    assert device.numpy().tobytes() == host.tobytes()


def test_overlapping_ends_give_numpys_result():
    host = sample("i4", (1100, 1100) if LAYER == "cpu" else (70, 70))
    device = oro.to_device(host)
    oro.copy(device, device.T)
    assert (device.numpy() == host.T).all()


@pytest.mark.parametrize("kind", [None, "pinned"])
@pytest.mark.parametrize("view", [lambda a: a.T, lambda a: a[::-1, 1:].T], ids=["dense", "with gaps"])
def test_the_device_rearranges_what_goes_up_and_down(kind, view):
    values = sample("c16", (140, 130))
    host = oro.to_device(values, kind=kind) if kind else values.copy()
    device = oro.to_device(view(host))
    assert device.numpy().tobytes() == view(values).tobytes()
    back = oro.zeros_like(values, kind=kind) if kind else np.zeros_like(values)
    oro.copy(view(back), device)
    assert view(np.asarray(back)).tobytes() == view(values).tobytes()


@pytest.mark.needs("graphs")
@pytest.mark.runs_kernels
def test_a_transposition_is_one_node_of_a_graph():
    host, stream = sample("f4", (90, 80)), oro.Stream()
    source, out = oro.zeros_like(host), oro.zeros_like(host.T)
    with stream.capture() as graph:
        oro.copy(out[::-1], source.T[:, ::-1], stream=stream)
    oro.copy(source, host)
    graph.launch(stream)
    assert out.numpy().tobytes() == host.T[::-1, ::-1].tobytes()


@pytest.mark.layers("hip-standin")
def test_a_transposition_is_one_launch():
    source, out = oro.zeros((90, 80), "f4"), oro.zeros((80, 90), "f4")
    with recorded_launches() as launches:
        oro.copy(out, source.T)
    assert ["tiles" in launch.name for launch in launches] == [True]


@pytest.mark.layers("gpu")
def test_offsets_beyond_32_bits():
    large = oro.zeros((5, 1 << 30), "u1")
    large[:, 1::2].fill(3)
    large[4, -4:].fill(9)
    assert (
        large[::-1, -2000:].T.copy().numpy()[-6:].tolist()
        == [[0] * 5, [3] * 5] + [[9] + [0] * 4, [9] + [3] * 4] * 2
    )


def test_no_compiler_is_needed(tmp_path):
    missing = dict.fromkeys(
        ["OROCHI_NVRTC_LIBRARY", "OROCHI_HIPRTC_LIBRARY", "OROCHI_CXX"], tmp_path / "none"
    )
    run_python(
        f"""
        import numpy as np
        host = np.arange({1100 if LAYER == "cpu" else 300} ** 2, dtype="f4").reshape(-1, 100)
        device = oro.to_device(host.T)
        assert (device.T.copy().numpy() == host).all()
        device[::50].view("f8").fill(0.1)
        assert (device[::50].view("f8").numpy() == 0.1).all()
        assert oro.cache_info().compilations == 0
        """,
        **missing,
    )


def test_the_kernels_are_not_among_the_live_handles():
    code = f"""
        source = oro.zeros((70 * {SCALE}, 67), "f4")
        source.T.copy().numpy()
        print(oro.live_handles()["module"])"""
    assert run_python(code).stdout.split() == ["0"]
