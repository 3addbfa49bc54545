"""What the algorithms give, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orochi_py as oro
from orochi_py import algorithms
from support.layers import LAYER, missing_layer

pytestmark = pytest.mark.runs_kernels

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMBERS = [*INTEGERS, "float16", "float32", "float64"]
SMALL_FLOATS = ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz"]
UFUNCS = {"sum": np.add, "min": np.minimum, "max": np.maximum}
# A tile is a multiple of 256 elements, and on the host a run is up to 65,536. The interpreter is slow.
EDGES = {
    "cpu": [65_536, 131_072],
    "hip-standin": [1024, 2048, 3072, 4096],
    "gpu": [*range(256, 33_000, 256), 1 << 20],
}.get(LAYER, [1])
EXAMPLES = {"cpu": 12, "gpu": 100}.get(LAYER, 5)
SEVERAL_TILES = {"hip-standin": 9001}.get(LAYER, 200_001)

lengths = st.integers(0, 130) | st.builds(int.__add__, st.sampled_from(EDGES), st.integers(-1, 1))
patterns = st.sampled_from(["random", "few", "sorted", "reversed", "constant", "small"])
seeds = st.integers(0, 2**32)


def dtype_named(name):
    if name in NUMBERS:
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        missing_layer("ml_dtypes is not installed")
    return np.dtype(getattr(ml_dtypes, name))


def any_bits(dtype, length, pattern="random", seed=0):
    """Floats include NaN of both signs, the infinities and both zeros."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    values = np.frombuffer(random.bytes(length * dtype.itemsize), dtype).copy()
    if dtype.kind == "f":
        special = random.random(length) < 0.2
        values[special] = random.choice([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf], special.sum())
    if pattern in ("few", "constant") and length:
        return random.choice(values[: 7 if pattern == "few" else 1], length)
    if pattern == "small":
        return random.integers(0, 100, length).astype(dtype)
    return {"sorted": np.sort, "reversed": lambda x: np.sort(x)[::-1].copy()}.get(pattern, np.copy)(values)


def summable(dtype, length, seed=0):
    """Floats whose sums are exact in a float32, in any order."""
    if np.dtype(dtype).kind in "iu":
        return any_bits(dtype, length, seed=seed)
    return (np.random.default_rng(seed).integers(-8, 9, length) / 4).astype(dtype)


def stable_order(keys, descending=False):
    if not descending:
        return np.argsort(keys, kind="stable")
    return len(keys) - 1 - np.argsort(keys[::-1], kind="stable")[::-1]


def assert_same_bits(buffer, expected):
    assert (buffer.dtype, buffer.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(*(np.frombuffer(x.tobytes(), np.uint8) for x in (buffer.numpy(), expected)))


def accumulated(x, op):
    wide = x.dtype if x.dtype.kind in "iu" else np.float64
    with np.errstate(all="ignore"):
        return UFUNCS[op].accumulate(x.astype(wide), dtype=wide).astype(x.dtype)


@pytest.mark.parametrize("dtype", NUMBERS)
@settings(max_examples=EXAMPLES)
@given(length=lengths, pattern=patterns, seed=seeds, descending=st.booleans())
def test_sort_gives_numpys_stable_order_and_keeps_every_bit(dtype, length, pattern, seed, descending):
    keys = any_bits(dtype, length, pattern, seed)
    on_device = oro.to_device(keys)
    assert_same_bits(algorithms.sort(on_device, descending=descending), keys[stable_order(keys, descending)])
    assert_same_bits(on_device, keys)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "uint64"])
@pytest.mark.parametrize(("pattern", "descending"), [("random", True), ("few", False), ("small", True)])
def test_argsort_is_stable_across_tiles(dtype, pattern, descending):
    keys = any_bits(dtype, SEVERAL_TILES, pattern)
    order = algorithms.argsort(oro.to_device(keys), descending=descending)
    assert_same_bits(order, stable_order(keys, descending))


@pytest.mark.parametrize("value", ["bool", "V3", "int32", "V6", "float64", "3f4,", "V15", "complex128"])
@settings(max_examples=EXAMPLES)
@given(length=lengths, pattern=patterns, seed=seeds, descending=st.booleans())
def test_values_of_any_size_follow_their_keys(value, length, pattern, seed, descending):
    keys = any_bits("int32", length, pattern, seed)
    values = any_bits(value, length, seed=seed + 1)
    order = stable_order(keys, descending)
    got = algorithms.sort_pairs(oro.to_device(keys), oro.to_device(values), descending=descending)
    assert_same_bits(got[0], keys[order])
    assert_same_bits(got[1], values[order])


@pytest.mark.parametrize("name", [*SMALL_FLOATS, "float8_e8m0fnu"])
def test_every_small_float_sorts_by_its_value(name):
    keys = any_bits(dtype_named(name), 3000)
    with np.errstate(invalid="ignore"):
        order = stable_order(keys.astype(np.float32))
    assert_same_bits(algorithms.sort(oro.to_device(keys)), keys[order])


@pytest.mark.parametrize(
    ("dtype", "op"),
    [(dtype, "sum") for dtype in NUMBERS]
    + [(dtype, ("min", "max")[at % 2]) for at, dtype in enumerate(NUMBERS)]
    + [("float32", "min"), ("int64", "min")],
)
@settings(max_examples=EXAMPLES)
@given(length=lengths, pattern=patterns, seed=seeds)
def test_scan_and_reduce(dtype, op, length, pattern, seed):
    x = summable(dtype, length, seed) if op == "sum" else any_bits(dtype, length, pattern, seed)
    expected, on_device = accumulated(x, op), oro.to_device(x)
    np.testing.assert_array_equal(algorithms.scan(on_device, op).numpy(), expected, strict=True)

    limits = (-np.inf, np.inf) if x.dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    shifted = np.append(np.array([{"sum": 0, "max": limits[0], "min": limits[1]}[op]], dtype), expected)
    got = algorithms.scan(on_device, op, exclusive=True)
    np.testing.assert_array_equal(got.numpy(), shifted[:-1], strict=True)
    if length or op == "sum":
        np.testing.assert_array_equal(algorithms.reduce(on_device, op).numpy(), shifted[-1], strict=True)


@pytest.mark.parametrize("op", ["sum", "min"])
def test_a_nan_spreads_from_where_it_is(op):
    x = summable("float32", SEVERAL_TILES)
    x[SEVERAL_TILES // 2] = np.nan
    np.testing.assert_array_equal(algorithms.scan(oro.to_device(x), op).numpy(), accumulated(x, op))
    assert np.isnan(algorithms.reduce(oro.to_device(x), op).item())


def test_zeros_have_numpys_signs():
    x = np.array([-0.0, -0.0], np.float32)
    assert_same_bits(algorithms.scan(oro.to_device(x)), np.cumsum(x))
    assert_same_bits(algorithms.scan(oro.to_device(x), exclusive=True)[:1], np.zeros(1, np.float32))


@pytest.mark.parametrize("name", ["float16", *SMALL_FLOATS])
def test_sums_of_small_floats_are_rounded_once(name):
    dtype = dtype_named(name)
    every = np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    pairs = np.random.default_rng(0).choice(every, (40, 2))
    pairs[:4] = every[[[1, 2], [1, len(every) // 2 + 1], [3, 3], [len(every) // 2 - 2] * 2]]
    for pair in pairs:
        with np.errstate(all="ignore"):
            expected = accumulated(pair, "sum").astype(np.float64)
            got = algorithms.scan(oro.to_device(pair)).numpy().astype(np.float64)
        np.testing.assert_array_equal(got, expected)


def test_a_sum_has_the_same_bits_wherever_its_elements_lie():
    x = np.random.default_rng(0).standard_normal(SEVERAL_TILES, np.float32)
    views = [oro.to_device(x), oro.to_device(np.append(x[:1], x))[1:], oro.to_device(np.repeat(x, 2))[::2]]
    (total,) = {algorithms.reduce(view).item() for view in views * 2}
    assert total == pytest.approx(x.sum(dtype=np.float64), abs=1e-3)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "float64"])
@settings(max_examples=2 * EXAMPLES)
@given(length=lengths, share=st.sampled_from([0, 0.01, 0.5, 1]), seed=seeds)
def test_select_keeps_the_order_and_leaves_the_rest_of_out(dtype, length, share, seed):
    x, flags = any_bits(dtype, length, seed=seed), np.random.default_rng(seed).random(length) < share
    out = oro.full(length, 7, dtype)
    # NumPy takes any byte but 0 for true.
    on_device = oro.to_device((flags * np.uint8(seed % 255 + 1)).view(bool))
    _, count = algorithms.select(oro.to_device(x), on_device, out=(out, None))
    assert_same_bits(count, np.array(flags.sum(), np.int64))
    assert_same_bits(out, np.append(x[flags], np.full(length - flags.sum(), 7, dtype)))


def laid_out(values, how):
    """The same elements, in device memory of another layout."""
    length, size = len(values), values.itemsize
    if how == "odd bytes":
        view = oro.zeros(length * size + 1, np.uint8)[1:].view(values.dtype)
    else:
        wide = oro.zeros(3 * length + 1, values.dtype)
        view = {"offset": wide[1:], "every third": wide[1::3], "reversed": wide[::-1]}[how][:length]
    oro.copy(view, values)
    return view


@pytest.mark.parametrize("how", ["offset", "every third", "reversed", "odd bytes"])
@pytest.mark.parametrize("in_place", [False, True])
def test_any_layout_goes_in_and_out(how, in_place):
    x = any_bits("int32", SEVERAL_TILES // 2)
    flags, order = x % 3 == 0, stable_order(x)

    def ends(values=x):
        source = laid_out(values, how)
        return source, source if in_place else laid_out(np.zeros_like(values), how)

    source, out = ends()
    assert algorithms.reduce(source, out=laid_out(x[:1], how)[0]).item() == x.sum(dtype=np.int32)
    assert algorithms.scan(source, out=out) is out
    assert_same_bits(out, x.cumsum(dtype=np.int32))
    (keys, keys_out), (values, values_out) = ends(), ends(x / 2)
    algorithms.sort_pairs(keys, values, out=(keys_out, values_out))
    assert_same_bits(keys_out, x[order])
    assert_same_bits(values_out, x[order] / 2)
    source, out = ends(x.astype(np.uint64))
    positions = out.view(np.int64)
    assert_same_bits(algorithms.argsort(source, out=positions), stable_order(x.astype(np.uint64)))
    source, out = ends(x.astype(np.int8))
    assert_same_bits(algorithms.sort(source, out=out), np.sort(x.astype(np.int8)))
    source, out = ends()
    _, count = algorithms.select(source, laid_out(flags, how), out=(out, None))
    assert_same_bits(out[: count.item()], x[flags])


def test_one_column_of_a_table_goes_into_the_next():
    x = any_bits("int32", 600).reshape(-1, 2)
    table = oro.to_device(x)
    algorithms.sort(table[:, 0], out=table[:, 1])
    np.testing.assert_array_equal(table.numpy(), np.stack([x[:, 0], np.sort(x[:, 0])], axis=1))


@pytest.mark.parametrize("kind", ["pinned", "managed"])
def test_other_kinds_of_memory(kind):
    x = any_bits("int32", 500)
    out = oro.empty(500, np.int32, kind=kind)
    assert_same_bits(algorithms.sort(oro.to_device(x, kind=kind), out=out), np.sort(x))


@pytest.mark.layers("cpu")
def test_numpy_arrays_go_in_and_out_on_the_host():
    x, out = any_bits("int32", 500), np.empty(500, np.int32)
    assert algorithms.sort(x, out=out) is out
    np.testing.assert_array_equal(out, np.sort(x))
    assert algorithms.reduce(np.broadcast_to(np.int32(3), 1000)).item() == 3000


@pytest.mark.needs("graphs")
def test_a_graph_replays_them_on_new_data(no_leak):
    x, flags, stream = (
        oro.empty(SEVERAL_TILES // 2, np.int32),
        oro.empty(SEVERAL_TILES // 2, bool),
        oro.Stream(),
    )
    with stream.capture() as graph:
        running = algorithms.scan(algorithms.sort(x, stream=stream), stream=stream)
        chosen, count = algorithms.select(running, flags, stream=stream)
        total = algorithms.reduce(running, stream=stream)
    for seed in range(2):
        values = any_bits("int32", x.size, seed=seed)
        oro.copy(x, values)
        oro.copy(flags, values > 0)
        bystanders = [oro.full(x.size, 5, np.int32) for _ in range(4)]
        graph.launch(stream)
        expected = np.sort(values).cumsum(dtype=np.int32)
        assert_same_bits(chosen[: count.item()], expected[values > 0])
        assert total.item() == expected.sum(dtype=np.int32)
        assert all((other.numpy() == 5).all() for other in bystanders)


@pytest.mark.layers("gpu", "hip-standin")
def test_the_sort_of_the_longest_arrays_is_right_on_a_short_one():
    """From 2^30 keys on, positions take 64 bits."""
    key, count = "Integer<unsigned char, unsigned>", 5000
    names = [f"count_digits<{key}, Count, 256, 4>", f"sort_pass<{key}, Position<Count>, Count, 256, 4, 1>"]
    source = "#include <orochi/algorithms/sort.h>\nusing namespace orochi::algorithms;"
    counting, moving = map(oro.Program(source, instantiate=names).kernel, names)
    keys = any_bits("uint8", count)
    on_device, order, table = oro.to_device(keys), oro.empty(count, np.int64), oro.zeros(7 * 256, np.uint64)
    counting[2, 256](on_device, 1, count, False, table)
    moving[5, 256, None, 9 * 1024](on_device, 1, None, 0, None, 0, order, 8, count, 0, False, table)
    assert_same_bits(order, stable_order(keys))


@pytest.mark.layers("gpu")
def test_thousands_of_tiles_at_once():
    x = any_bits("int64", 20_000_003)
    on_device = oro.to_device(x)
    assert_same_bits(algorithms.scan(on_device), x.cumsum())
    assert_same_bits(algorithms.sort(on_device), np.sort(x))
    chosen, count = algorithms.select(on_device, oro.to_device(x > 0))
    assert_same_bits(chosen[: count.item()], x[x > 0])


@pytest.mark.layers("gpu")
def test_more_elements_than_32_bits_count():
    rows, period = (1 << 24) + 3, np.arange(256, dtype=np.uint8)[::-1]
    if oro.device().total_memory < 24 << 30:
        pytest.skip("it takes 24 GiB")
    x = oro.empty((rows, 256), np.uint8)
    oro.copy(x[0], period)
    for done in (1 << power for power in range(25)):
        oro.copy(x[done : 2 * done], x[: min(done, rows - done)])
    x = x.reshape(-1)
    assert algorithms.reduce(x).item() == rows * int(period.sum()) % 256
    assert_same_bits(algorithms.scan(x)[-256:], period.cumsum(dtype=np.uint8))
    keys = algorithms.sort(x).reshape(256, rows)
    for column in (0, rows // 2, -1):
        assert_same_bits(keys[:, column], period[::-1])
    chosen, count = algorithms.select(x, oro.full(x.size, True, bool))
    assert count.item() == x.size
    assert_same_bits(chosen[-256:], period)
