"""A wrong argument is refused by kernel, position, expected and given, and nothing is launched."""

import re

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM, recorded_launches
from support.layers import ASYNCHRONOUS, RUNS_KERNELS, STANDINS
from support.objects import make_virtual_memory

CHECKED = oro.Program("""
struct Pair { int first, second; };
namespace app {
__global__ void mark(int* flag, float* out, const float* in, short count, float scale, bool on, int2 size,
                     Pair pair, float4* quads) { *flag = 1; }
}""")
NAMES = ("out", "in", "count", "scale", "on", "size", "pair", "quads")


def floats(shape=8):
    return oro.zeros(shape, np.float32)


def read_only():
    array = np.zeros(1024, np.float32)
    array.flags.writeable = False
    return array


def launch(changes, flag, stream=None):
    valid = dict(zip(NAMES, (None, None, 1, 1.0, True, (1, 2), bytes(8), None), strict=True))
    CHECKED.kernel("app::mark")[1, 1, stream](flag, *{**valid, **changes}.values())


def assert_refused(name, value, error, given):
    position = NAMES.index(name) + 1
    expected = re.escape(CHECKED.kernel("app::mark").parameters[position].type)
    message = f"kernel 'app::mark', argument {position + 1}: expected {expected}, got .*{given}"
    flag = oro.zeros(1, np.int32)
    with recorded_launches() as launches, pytest.raises(error, match=message):
        launch({name: value}, flag)
    assert launches == []
    assert flag.numpy()[0] == 0


def assert_taken(name, value):
    flag = oro.zeros(1, np.int32)
    with recorded_launches() as launches:
        launch({name: value}, flag)
    assert (flag.numpy()[0] if RUNS_KERNELS else len(launches)) == 1


@pytest.mark.parametrize(
    ("name", "value", "error", "given"),
    [
        ("count", 2.0, TypeError, "float 2"),
        ("count", np.float32(2), TypeError, "float 2"),
        ("count", None, TypeError, "None"),
        ("count", "3", TypeError, "str"),
        ("count", np.str_("3"), TypeError, "str"),
        ("count", np.timedelta64(3, "s"), TypeError, "timedelta64"),
        ("count", b"ab", TypeError, "2 bytes"),
        ("count", np.array(3), TypeError, "array of int64"),
        ("count", 32768, OverflowError, "32768"),
        ("count", np.int64(-32769), OverflowError, "-32769"),
        ("scale", 1j, TypeError, "complex"),
        ("scale", [1.0], TypeError, "sequence"),
        ("scale", object(), TypeError, "object"),
        ("scale", 1e39, OverflowError, r"1e\+39"),
        ("scale", 10**400, OverflowError, "integer"),
        ("on", 2, OverflowError, "integer 2"),
        ("on", 1.0, TypeError, "float 1"),
        ("size", 1, TypeError, "sequence of 2 numbers"),
        ("size", (1, 2, 3), TypeError, "sequence of 3"),
        ("size", (1, 2.5), TypeError, "float 2.5"),
        ("size", (1, "2"), TypeError, "str"),
        ("size", (1, 2**31), OverflowError, "2147483648"),
        ("pair", bytes(7), TypeError, "7 bytes.*size 8"),
        ("pair", np.zeros(1, "i4,i4,i4")[0], TypeError, "12 bytes.*size 8"),
        ("pair", np.datetime64("2020-01-01"), TypeError, "datetime64"),
        ("pair", np.array([(None,)], [("held", object)])[0], TypeError, "void"),
        ("pair", (1, 2, 3), TypeError, "each of its 2 fields"),
        ("out", 1.0, TypeError, "float 1"),
        ("out", True, TypeError, "bool"),
        ("out", [1.0, 2.0], TypeError, "sequence"),
        ("out", -8, OverflowError, "-8"),
        ("out", 2**64, OverflowError, "64 bits"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_values(name, value, error, given):
    assert_refused(name, value, error, given)


@pytest.mark.parametrize(
    ("name", "make", "error", "given"),
    [
        ("out", lambda: oro.zeros(8, np.float64), TypeError, "array of float64"),
        ("in", lambda: oro.zeros(8, np.int32), TypeError, "array of int32"),
        ("scale", floats, TypeError, "array of float32"),
        ("quads", lambda: floats(6), TypeError, "whole vectors"),
        ("out", lambda: floats()[::2], ValueError, "not contiguous"),
        ("in", lambda: floats()[::-1], ValueError, "not contiguous"),
        ("in", lambda: floats((4, 4))[:, :2], ValueError, "not contiguous"),
        ("quads", lambda: floats()[1:5], ValueError, "aligned to 16"),
        ("out", read_only, ValueError, "read-only"),
    ],
)
def test_arrays(name, make, error, given):
    assert_refused(name, make(), error, given)


@pytest.mark.parametrize(("dtype", "reason"), [(object, "Python objects"), (">f4", "byte order")])
def test_an_array_that_no_kernel_can_take(dtype, reason):
    with pytest.raises(TypeError, match=f"kernel 'app::mark', argument 3: .*{reason}"):
        launch({"in": np.zeros(8, dtype)}, None)


def test_a_strided_view_goes_by_its_address():
    view = floats()[::2]
    assert_taken("out", view.ptr)


@pytest.mark.parametrize("count", [0, 3, 5, 40])
def test_a_wrong_count(count):
    message = rf"kernel 'axpy' takes 4 arguments \(float ?\*, .*, float, int\), got {count}"
    with recorded_launches() as launches, pytest.raises(TypeError, match=message):
        PROGRAM.kernel("axpy")[1, 1](*[None] * count)
    assert launches == []


def test_keywords_and_a_missing_shape():
    tally = PROGRAM.kernel("tally")
    with pytest.raises(TypeError, match="by position"):
        tally[1, 1](amount=1)
    with pytest.raises(TypeError, match=r"tally\[grid, block\]"):
        tally(1)


@pytest.mark.layers(*ASYNCHRONOUS)
def test_pageable_memory_is_refused_on_a_gpu():
    assert_refused("in", np.zeros(8, np.float32), ValueError, "pageable.*to_device")


@pytest.mark.layers("cpu")
def test_pageable_memory_is_used_in_place_on_cpu():
    y = np.ones(4, np.float32)
    PROGRAM.kernel("axpy")[1, 4](y, np.arange(4, dtype=np.float32), 2, 4)
    assert y.tolist() == [1, 3, 5, 7]
    assert_taken("in", read_only())


def test_a_host_array_in_pinned_memory_is_taken():
    assert_taken("in", np.asarray(oro.zeros(8, np.float32, kind="pinned"))[2:])


@pytest.mark.layers(*STANDINS)
@pytest.mark.parametrize("other", [1, "cpu:0"])
def test_memory_of_another_device(other):
    context = oro.device(other).primary_context
    elsewhere = oro.zeros(8, np.float32, context=context)
    assert_refused("in", elsewhere, ValueError, r"memory of \w+:\d, but the launch is on \w+:0")


@pytest.mark.layers(*STANDINS)
def test_a_stream_of_another_device():
    stream = oro.Stream(oro.device(1).primary_context)
    with pytest.raises(ValueError, match=r"argument 1.*memory of \w+:0, but the launch is on \w+:1"):
        launch({}, oro.zeros(1, np.int32), stream)


def test_closed_objects():
    buffer, stream = floats(), oro.Stream()
    kept = PROGRAM.kernel("nothing")[1, 1, stream]
    buffer.close()
    stream.close()
    with recorded_launches() as launches:
        with pytest.raises(oro.ClosedError):
            PROGRAM.kernel("axpy")[1, 1](buffer, None, 1, 0)
        with pytest.raises(oro.ClosedError):
            kept()
    assert launches == []


@pytest.mark.needs("virtual_memory")
def test_access_that_was_taken_back_after_the_buffer_was_made():
    source = "__global__ void look(const int*) {}\n__global__ void touch(int*) {}"
    look, touch = (oro.Program(source).kernel(name)[1, 1] for name in ("look", "touch"))
    memory = make_virtual_memory()
    buffer = memory.buffer(1, np.int32)
    look(buffer)
    touch(buffer)
    memory.set_access(oro.device(), "read")
    look(buffer)
    with pytest.raises(ValueError, match=r"argument 1: .* read-only"):
        touch(buffer)
    memory.set_access(oro.device(), "none")
    with pytest.raises(ValueError, match=r"argument 1: .* denied access"):
        look(buffer)
    memory.set_access(oro.device(), "read_write")
    touch(buffer)
