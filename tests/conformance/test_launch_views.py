"""`orochi::view` and `strided` take arrays of any strides, still checked and ordered."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orochi_py as oro

PROGRAM = oro.Program("""
using orochi::view;
struct Cell { short id; float heat; };
template <class T> __device__ T corner(view<const T, 2> v) { return v(v.shape(0) - 1, v.shape(1) - 1); }

__global__ void move(view<int, 3> out, const view<const int, 3> in) {
    long long x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    if (z < out.shape(0) && y < out.shape(1) && x < out.shape(2)) out(z, y, x) = in(z, y, x);
}
__global__ void facts(long long* out, view<float, 2> v) {
    long long all[] = {v.shape(0), v.shape(1), v.stride(0), v.stride(1), v.size(),
                       (long long)v.data(), (long long)corner<float>(v)};
    for (int i = 0; i < 7; ++i) out[i] = all[i];
}
__global__ void single(view<double, 0> v) { v() += v.size(); }
__global__ void pairs(view<float, 1> out, view<const float2, 1> in) {
    out(threadIdx.x) = in(threadIdx.x).x - in(threadIdx.x).y;
}
__global__ void cells(view<Cell, 1> v) { v(threadIdx.x).heat = v(threadIdx.x).id; }
__global__ void column(int* x, int stride) { x[(int)threadIdx.x * stride] += 1; }
""")
CELL = np.dtype([("id", "i2"), ("heat", "f4")], align=True)
STEPS = st.tuples(*[st.sampled_from([1, 2, -1, -3])] * 3)


def test_a_view_is_described():
    out, source = PROGRAM.kernel("move").parameters
    assert (out.kind, out.type, out.dtype, out.is_const) == ("view", "orochi::view<int, 3>", np.int32, False)
    assert (source.type, source.is_const) == ("orochi::view<const int, 3>", True)


@pytest.mark.runs_kernels
@settings(max_examples=25)
@given(STEPS, st.permutations(range(3)), st.booleans())
def test_any_strides_give_numpys_result(steps, axes, reverse_out):
    host = np.arange(4 * 5 * 7, dtype=np.int32).reshape(4, 5, 7)
    key = tuple(slice(None, None, step) for step in steps)
    source = oro.to_device(host)[key].transpose(axes)
    out = oro.zeros(source.shape, np.int32)
    out = out[::-1, :, ::-1] if reverse_out else out
    PROGRAM.kernel("move").over(source.shape[::-1])(out, source)
    np.testing.assert_array_equal(out.numpy(), host[key].transpose(axes))


@pytest.mark.runs_kernels
def test_a_zero_stride_repeats_a_read_only_array():
    row, out = oro.to_device(np.arange(3, dtype=np.int32)), oro.zeros((2, 2, 3), np.int32)
    repeated = oro.Buffer.from_pointer(row.ptr, (2, 2, 3), np.int32, row, strides=(0, 0, 4), read_only=True)
    PROGRAM.kernel("move").over((3, 2, 2))(out, repeated)
    assert out.numpy().tolist() == [[[0, 1, 2]] * 2] * 2
    with pytest.raises(ValueError, match=r"argument 1: .*read-only"):
        PROGRAM.kernel("move").over(1)(repeated, out)


@pytest.mark.runs_kernels
def test_a_view_tells_its_layout_after_saving(tmp_path):
    PROGRAM.save(tmp_path / "saved")
    facts = pickle.loads(pickle.dumps(oro.Program.load(tmp_path / "saved"))).kernel("facts")
    view = oro.to_device(np.arange(24, dtype=np.float32).reshape(4, 6))[::-1, 1::2]
    out = oro.zeros(7, np.int64)
    facts[1, 1](out, view)
    assert out.numpy().tolist() == [4, 3, -6, 2, 12, view.ptr, 5]


@pytest.mark.runs_kernels
def test_views_of_no_axes_of_vectors_and_of_structs():
    one = oro.to_device(np.array([1.0, 2.0]))
    PROGRAM.kernel("single")[1, 1](one[1])
    assert one.numpy().tolist() == [1, 3]

    rows, out = oro.to_device(np.float32([[5, 1], [0, 0], [9, 2]])), oro.zeros(2, np.float32)
    for source in (rows[::-2], rows.view(np.complex64)[::-2, 0]):
        out.fill(0)
        PROGRAM.kernel("pairs")[1, 2](out, source)
        assert out.numpy().tolist() == [7, 4]

    cells = oro.to_device(np.array([(1, 0), (2, 0), (3, 0)], CELL))
    PROGRAM.kernel("cells")[1, 2](cells[::2])
    assert cells.numpy()["heat"].tolist() == [1, 0, 3]


def test_what_a_view_refuses():
    floats, out = oro.zeros((4, 6), np.float32), oro.zeros(7, np.int64)
    odd = oro.Buffer.from_pointer(floats.ptr, (2, 2), np.float32, floats, strides=(6, 4))
    for wrong, error, cause in [
        (floats.view(np.int32), TypeError, "an array of int32"),
        (floats[0], TypeError, r"shape \(6,\); it takes 2 axes"),
        (floats.ptr, TypeError, "it takes an array"),
        (None, TypeError, "None"),
        (odd, ValueError, "stride of 6 bytes on axis 0"),
        (floats.view(np.uint8)[:, 1:5].view(np.float32), ValueError, "not aligned"),
    ]:
        with pytest.raises(
            error, match=f"kernel 'facts', argument 2: expected orochi::view<float, 2>.*{cause}"
        ):
            PROGRAM.kernel("facts")[1, 1](out, wrong)
    with pytest.raises(ValueError, match="last axis is not contiguous"):
        PROGRAM.kernel("pairs")[1, 1](floats[0], floats[:, ::3])
    with pytest.raises(TypeError, match="the last of 8 bytes"):
        PROGRAM.kernel("pairs")[1, 1](floats[0], floats)


def test_strided_is_checked_as_any_array_is():
    launch, table = PROGRAM.kernel("column")[1, 3], oro.zeros((3, 4), np.int32)
    with pytest.raises(ValueError, match=r"not contiguous.*strided\(array\)"):
        launch(table[:, 1], 4)
    with pytest.raises(TypeError, match=r"argument 1: expected int.*float32"):
        launch(oro.strided(table.view(np.float32)[:, 1]), 4)
    with pytest.raises(TypeError, match="an array"):
        oro.strided(table.ptr)


@pytest.mark.runs_kernels
def test_strided_is_ordered_after_other_streams():
    table, stream = oro.zeros((3, 4), np.int32), oro.Stream()
    PROGRAM.kernel("column")[1, 3, stream](oro.strided(table[::-1, 1]), -4)
    PROGRAM.kernel("column")[1, 4](oro.strided(table[0]), 1)
    assert table.numpy().tolist() == [[1, 2, 1, 1], [0, 1, 0, 0], [0, 1, 0, 0]]
