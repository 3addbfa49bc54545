"""A struct is given field by field, and each field is converted and checked as a parameter is."""

import collections
import ctypes
import dataclasses
import struct

import numpy as np
import pytest

import orochi_py as oro
from support.launches import recorded_launches
from support.layers import RUNS_KERNELS

SOURCE = """
struct Point { float x, y; __device__ Point(float x, float y) : x(x), y(y) {} };
enum Mode : short { off, on };
namespace sim {
template <class T> struct Span { T* __restrict__ data; int count; };
}
typedef struct { char tag; double weight; short counts[2][2]; } Mixed;
struct Scene {
    sim::Span<float> out;
    orochi::view<const int, 1> ids;
    Point corners[2];
    float3 tint;
    Mode mode = on;
    __device__ bool is_on() const { return mode == on; }
    const __half scale;
};
struct Spaced { char a; alignas(16) char b; char c; };
#pragma pack(push, 1)
struct Packed { char a; int b; };
#pragma pack(pop)
struct Bits { unsigned low : 4, high : 28; };
class Hidden { int secret; public: __device__ int tell() const { return secret; } };
struct Holder { union { int i; float f; } either; Hidden hidden; int last; };

__global__ void scene(Scene s) {
    float all[] = {(float)s.out.count, (float)s.ids(1), s.corners[0].y, s.corners[1].x, s.tint.z,
                   (float)s.is_on(), (float)s.scale};
    for (int i = 0; i < 7; ++i) s.out.data[i] = all[i];
}
__global__ void mixed(double* out, Mixed m) { *out = m.tag + m.weight + 100 * m.counts[1][0]; }
__global__ void odd(int* out, Spaced s, Packed p, Bits b, Holder h) {
    out[0] = s.a + 10 * s.b + 100 * s.c, out[1] = p.b, out[2] = b.high, out[3] = h.hidden.tell() + h.last;
}
__global__ void through(Mixed* m) { m->weight = 2; }
"""
PROGRAM = oro.Program(SOURCE)
MIXED = np.dtype([("tag", "i1"), ("weight", "f8"), ("counts", "i2", (2, 2))], align=True)
Span = collections.namedtuple("Span", "data count")


@dataclasses.dataclass
class Mixed:
    tag: int
    weight: float
    counts: object


class CMixed(ctypes.Structure):
    _fields_ = (("tag", ctypes.c_byte), ("weight", ctypes.c_double), ("counts", ctypes.c_short * 2 * 2))


def scene(**changes):
    fields = {
        "out": Span(oro.zeros(7, np.float32), 3),
        "ids": oro.to_device(np.int32([4, 5, 6, 7]))[::-2],
        "corners": [(0, 1.5), (2.5, 0)],
        "tint": (0, 0, np.float32(9)),
        "mode": 1,
        "scale": 0.25,
    }
    return tuple((fields | changes).values())


@pytest.mark.runs_kernels
@pytest.mark.parametrize("saved", [False, True])
def test_every_kind_of_field_arrives(saved, tmp_path):
    program, given = PROGRAM, scene()
    if saved:
        program.save(tmp_path / "saved")
        program = oro.Program.load(tmp_path / "saved")
    program.kernel("scene")[1, 1, oro.Stream()](given)
    assert given[0].data.numpy().tolist() == [3, 5, 1.5, 2.5, 9, 1, 0.25]


@pytest.mark.runs_kernels
@pytest.mark.parametrize(
    "value",
    [
        (1, 0.5, ((0, 0), (3, 0))),
        Mixed(1, 0.5, [[0, 0], [3, 0]]),
        CMixed(1, 0.5, ((0, 0), (3, 0))),
        np.array((1, 0.5, [[0, 0], [3, 0]]), MIXED)[()],
        struct.pack("bd4h", 1, 0.5, 0, 0, 3, 0),
    ],
    ids=lambda value: type(value).__name__,
)
def test_each_way_to_give_a_struct(value):
    out = oro.zeros(1, np.float64)
    PROGRAM.kernel("mixed")[1, 1](out, value)
    assert out.numpy()[0] == 301.5


def test_offsets_are_the_compilers_and_closed_structs_take_bytes():
    out, word = oro.zeros(4, np.int32), struct.Struct("i").pack
    PROGRAM.kernel("odd")[1, 1](out, (1, 2, 3), (1, -70000), word(5 << 4), (word(0), word(40), 2))
    assert not RUNS_KERNELS or out.numpy().tolist() == [321, -70000, 5, 42]
    with pytest.raises(TypeError, match=r"argument 4: .*fields are not known.*bytes of size 4"):
        PROGRAM.kernel("odd")[1, 1](out, (1, 2, 3), (1, 2), (0, 5), (word(0), word(0), 0))


@pytest.mark.runs_kernels
def test_fields_are_found_under_an_old_standard():
    source = "struct P { int a; float b; }; __global__ void k(float* out, P p) { *out = p.a * p.b; }"
    out = oro.zeros(1, np.float32)
    oro.Program(source, options=["-std=c++11"]).kernel("k")[1, 1](out, (3, 0.5))
    assert out.numpy()[0] == 1.5


def test_a_refusal_names_the_field():
    closed = oro.zeros(7, np.float32)
    closed.close()
    for changes, error, message in [
        (
            {"out": (oro.zeros(7, np.float64), 3)},
            TypeError,
            r"'out.data': expected float\*, got an array of float64",
        ),
        ({"out": (None, 2**31)}, OverflowError, "'out.count': expected int"),
        ({"out": (closed, 1)}, oro.ClosedError, "'out.data'"),
        ({"out": (None,)}, TypeError, "'out': .*each of its 2 fields"),
        ({"ids": None}, TypeError, "'ids': expected orochi::view<const int, 1>"),
        ({"corners": [(0, 0)]}, TypeError, r"'corners': expected Point\[2\].*2 elements"),
        (
            {"corners": [(0, 0), (0, "1")]},
            TypeError,
            "'corners.y': expected float, got an object of type str",
        ),
        ({"mode": 0.5}, TypeError, "'mode'"),
    ]:
        given = scene(**changes)
        with (
            recorded_launches() as launches,
            pytest.raises(error, match=f"kernel 'scene', argument 1, field {message}"),
        ):
            PROGRAM.kernel("scene")[1, 1](given)
        assert not launches


def test_a_record_must_agree_on_integers_and_floats():
    class Swapped(ctypes.Structure):
        _fields_ = (("tag", ctypes.c_byte), ("weight", ctypes.c_int64), ("counts", ctypes.c_short * 4))

    def record(*formats):
        return np.zeros((), np.dtype(",".join(formats), align=True))[()]

    launch, out = PROGRAM.kernel("mixed")[1, 1], oro.zeros(1, np.float64)
    for wrong, message in [
        (Swapped(), "'weight': expected double, got a record that has an integer"),
        (record("i1", "u8", "4i2"), "'weight': expected double, got a record that has an integer"),
        (record("i1", "f8", "2f4"), "'counts': expected short, got a record that has a float"),
        (record("i8", "2f4", "i8"), "'weight': expected double, got a record that has a float of 4"),
    ]:
        with pytest.raises(TypeError, match=f"argument 2, field {message}"):
            launch(out, wrong)
    launch(out, record("i8", "f8", "u8"))
    launch(out, np.void(bytes(24)))


def test_a_sequence_that_holds_itself_is_refused():
    endless = []
    endless += [endless] * 1000
    with pytest.raises(ValueError, match="argument 2: its sequences nest"):
        PROGRAM.kernel("mixed")[1, 1](None, endless)


@pytest.mark.layers("cpu")
@pytest.mark.filterwarnings("ignore:A builtin ctypes object")
def test_a_ctypes_structure_is_memory_for_a_pointer():
    value = CMixed()
    PROGRAM.kernel("through")[1, 1](value)
    assert value.weight == 2
