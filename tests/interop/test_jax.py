"""Kernels under JAX's transformations, on its CPU platform and, on the gpu layer, on its GPU."""

import dataclasses
import gc
import importlib
import runpy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import orochi_py as oro
from support.layers import LAYER, missing_layer
from support.process import ROOT, run_python

pytestmark = pytest.mark.layers("cpu", "gpu")

SOURCE = """
#define I (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void scale(float* out, const float* x, float a, int n) { if (I < n) out[I] = a * x[I]; }
__global__ void axpy(float* y, const float* x, float a, int n) { if (I < n) y[I] += a * x[I]; }
__global__ void mixed(int* first, const float* x, float* second, int* third) {
    first[I] = 1, second[I] += x[I], third[I] = 3;
}
__global__ void transpose(orochi::view<float, 2> out, orochi::view<const float, 2> x) {
    out(threadIdx.x, threadIdx.y) = x(threadIdx.y, threadIdx.x);
}
struct Line { const float* x; float2 slope_and_offset; bool is_on; };
__global__ void line(float* out, Line l, const float* unused, long long big) {
    const bool is_right = l.is_on && !unused && big == -(1LL << 60);
    out[I] = is_right ? l.x[I] * l.slope_and_offset.x + l.slope_and_offset.y : 0;
}
template <class T> __global__ void assign(T* out, const T* x) { out[I] = x[I]; }
__global__ void reverse(float* x) {
    extern __shared__ float tile[];
    tile[I] = x[I];
    __syncthreads();
    x[I] = tile[blockDim.x - 1 - I];
}
"""
PROGRAM = oro.Program(SOURCE)
X = np.arange(4, dtype=np.float32)


@pytest.fixture(scope="module", params=["cpu", "gpu"] if LAYER == "gpu" else ["cpu"])
def jax(request):
    try:
        import jax
    except ImportError:
        missing_layer("JAX is not installed")
    if request.param == "gpu" and jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU support")
    with jax.default_device(jax.devices(request.param)[0]):
        yield jax


def scale(x, a=2.0):
    return oro.jax.launch(
        PROGRAM.kernel("scale").over(x.size), oro.jax.Output(x.shape, x.dtype), x, a, x.size
    )


def axpy(y, x):
    return oro.jax.launch(PROGRAM.kernel("axpy").over(x.size), oro.jax.InOut(y), x, 2, x.size)


@pytest.mark.parametrize("shape", [(), (0, 3), (4,), (30, 70)])
def test_it_runs_eagerly_and_between_xlas_own_work(jax, shape):
    x = np.random.default_rng(0).integers(9, size=shape).astype(np.float32)
    np.testing.assert_array_equal(scale(jax.numpy.asarray(x)), 2 * x)
    function = jax.jit(lambda x: scale(scale(x.T + 1), 3).T - 1)
    for step in range(5):
        np.testing.assert_array_equal(function(x + step), 6 * (x + step + 1) - 1)


def test_the_public_names(jax):
    assert importlib.import_module("orochi_py.jax").__all__ == ["InOut", "Output", "launch"]


def test_results_come_in_order_and_an_in_out_leaves_its_array_alone(jax):
    def run(y):
        out = oro.jax.Output(4, int)
        return oro.jax.launch(PROGRAM.kernel("mixed")[1, 4], out, y, oro.jax.InOut(y), out)

    y = jax.numpy.asarray(X)
    for function in (run, jax.jit(run)):
        results = function(y)
        assert isinstance(results, tuple)
        assert [one.tolist() for one in results] == [[1] * 4, [0, 2, 4, 6], [3] * 4]
        assert y.tolist() == X.tolist()


def test_a_donated_in_out_is_changed_in_place(jax):
    y = jax.numpy.ones(4) * 1
    address = y.unsafe_buffer_pointer()
    result = jax.jit(axpy, donate_argnums=0)(y, X)
    assert (result.tolist(), result.unsafe_buffer_pointer()) == ([1, 3, 5, 7], address)


def test_scan_loops_and_branches(jax):
    rows = np.arange(20, dtype=np.float32).reshape(5, 4)
    total, doubled = jax.jit(lambda rows: jax.lax.scan(lambda y, x: (axpy(y, x), scale(x)), X, rows))(rows)
    np.testing.assert_array_equal(total, X + 2 * rows.sum(0))
    np.testing.assert_array_equal(doubled, 2 * rows)
    grown = jax.lax.while_loop(
        lambda x: x[1] < 100, lambda x: jax.lax.cond(x[1] < 4, scale, lambda x: scale(x, 5), x), X
    )
    np.testing.assert_array_equal(grown, 100 * X)


@pytest.mark.parametrize("axes", [(0, 0), (None, 0), (1, None)])
def test_vmap(jax, axes):
    batch = np.arange(16, dtype=np.float32).reshape(4, 4)
    arguments = [X if axis is None else batch for axis in axes]
    expected = jax.vmap(lambda y, x: y + 2 * x, axes)(*arguments)
    np.testing.assert_array_equal(jax.jit(jax.vmap(axpy, axes))(*arguments), expected)
    np.testing.assert_array_equal(jax.vmap(jax.vmap(scale))(batch), 2 * batch)


def test_the_example_has_the_right_gradients(jax, capsys):
    runpy.run_path(str(ROOT / "examples" / "jax_op.py"))["main"]()
    assert "gradients match" in capsys.readouterr().out


def test_views_structs_and_shared_memory(jax):
    @dataclasses.dataclass
    class Line:
        x: object
        slope_and_offset: tuple
        is_on: bool

    @jax.jit
    def run(matrix, x):
        launch, output = oro.jax.launch, oro.jax.Output
        return (
            launch(PROGRAM.kernel("transpose")[1, (3, 2)], output((3, 2), float), matrix),
            launch(
                PROGRAM.kernel("line")[1, 4],
                output(4, float),
                Line(x, (np.float32(3), 1), True),
                None,
                -(2**60),
            ),
            launch(PROGRAM.kernel("reverse")[1, 4, None, 16], oro.jax.InOut(x)),
        )

    matrix = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert [one.tolist() for one in run(matrix, X)] == [matrix.T.tolist(), [1, 4, 7, 10], [3, 2, 1, 0]]


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "complex64"])
def test_element_types(jax, dtype):
    x = jax.numpy.asarray(X).astype(dtype)
    result = oro.jax.launch(PROGRAM.kernel("assign", x.dtype)[1, 4], oro.jax.Output(4, dtype), x)
    assert (result.dtype, result.tolist()) == (x.dtype, x.tolist())


def test_a_function_outlives_its_program_and_sees_its_variables(jax):
    source = "__device__ float bias; __global__ void shift(float* x) { x[threadIdx.x] += bias; }"
    program = oro.Program(source)
    function = jax.jit(lambda x: oro.jax.launch(program.kernel("shift")[1, 4], oro.jax.InOut(x)) + 1)
    with oro.asbuffer(function(X)).context or oro.device("cpu:0").primary_context:
        bias = program.symbol("bias", np.float32)
    for value in (10, 20):
        bias.fill(value)
        assert function(X).tolist() == (X + value + 1).tolist()
    program = bias = None
    gc.collect()
    assert function(X).tolist() == (X + 21).tolist()


def test_threads_share_a_function(jax):
    function, x = (
        jax.jit(lambda x, step: axpy(scale(x + step), x)),
        jax.device_put(X, jax.numpy.ones(1).device),
    )
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda step: function(x, step).tolist(), range(40)))
    assert results == [(4 * X + 2 * step).tolist() for step in range(40)]


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        ("launch(k[1, 4], out, x, 2.0)", TypeError, "4 arguments"),
        ("launch(k[1, 4], out, x.astype(int), 2.0, 4)", TypeError, "argument 2.*int32"),
        ("launch(k[1, 4], Output(4, 'f2'), x, 2.0, 4)", TypeError, "argument 1.*float16"),
        ("launch(k[1, 4], out, x, 2.0, 4.5)", TypeError, "argument 4"),
        ("launch(k[1, 4], out, x, 2.0, 2**70)", OverflowError, "argument 4"),
        ("launch(k[1, 4], out, x, x[0], 4)", TypeError, "argument 3.*static"),
        ("launch(k[1, 4], x, out, 2.0, 4)", ValueError, "argument 1.*read-only.*InOut"),
        ("launch(k[1, 4], out, 'x', 2.0, 4)", TypeError, "argument 2.*got str"),
        ("launch(k[1, 4], out, oro.zeros(4, 'f4'), 2.0, 4)", TypeError, "argument 2.*got Buffer"),
        ("launch(k[1, 4], out, jax.random.key(0), 2.0, 4)", TypeError, "key_data"),
        ("launch(k[1, 4], out, x.astype('int4'), 2.0, 4)", TypeError, "int4"),
        ("launch(k[1, 4], None, x, 2.0, 4)", ValueError, "needs an Output"),
        ("launch(k[1, 2048], out, x, 2.0, 4)", ValueError, "2048"),
        ("launch(k[1, 4, oro.Stream()], out, x, 2.0, 4)", ValueError, "XLA's own stream"),
        ("launch(k, out, x, 2.0, 4)", TypeError, "Launcher"),
        ("k[1, 4](None, x, 2.0, 4)", TypeError, "orochi_py.jax.launch"),
        ("Output(-1, float)", ValueError, "negative"),
        ("Output(2.5, float)", TypeError, "integer"),
        ("Output(4, np.float64)", TypeError, "jax_enable_x64"),
        ("InOut(2.0)", TypeError, "JAX array"),
    ],
)
def test_arguments_are_checked_when_traced(jax, call, error, text):
    names = {name: getattr(oro.jax, name) for name in ("launch", "Output", "InOut")}
    names.update(k=PROGRAM.kernel("scale"), out=oro.jax.Output(4, float), oro=oro, jax=jax, np=np)
    with pytest.raises(error, match=text):
        jax.eval_shape(lambda x: eval(call, names, {"x": x}), X)


def test_a_list_that_is_not_ours_is_an_error(jax):
    scale(X)
    for words in (np.zeros(3, np.int64), np.full(40, 10**6, np.int64), np.zeros(3, np.float32)):
        with pytest.raises(Exception, match=r"not traced in this process|launch alone"):
            jax.ffi.ffi_call("orochi_py_launch", jax.ShapeDtypeStruct((4,), np.float32))(
                launch=words
            ).tolist()


def test_an_eager_launch_reads_arrays_and_lets_them_be_donated(jax):
    out = oro.zeros(
        4, np.float32, context=oro.asbuffer(jax.numpy.ones(1)).context or oro.device("cpu:0").primary_context
    )
    grow = jax.jit(lambda x: x + 1, donate_argnums=0)
    x = grow(jax.numpy.zeros(4))
    for step in range(1, 4):
        for _ in range(2):
            PROGRAM.kernel("scale")[1, 4](out, x, 2.0, 4)
        assert out.numpy().tolist() == [2 * step] * 4
        out.context.synchronize()
        address, x, old = x.unsafe_buffer_pointer(), grow(x), x
        assert x.unsafe_buffer_pointer() == address
    with pytest.raises(ValueError, match="deleted"):
        PROGRAM.kernel("scale")[1, 4](out, old, 2.0, 4)


@pytest.mark.layers("cpu")
def test_several_devices_a_fault_and_no_import_before_use(jax):
    code = f"""
        import sys
        assert "jax" not in sys.modules
        import jax, numpy as np
        from jax.sharding import PartitionSpec
        program = oro.Program({SOURCE!r} + "__global__ void stray(float*) {{ *(volatile int*)8 = 1; }}")

        def scale(x):
            return oro.jax.launch(program.kernel("scale")[1, 2], oro.jax.Output(2, float), x, 2, 2)

        mesh, spec = jax.sharding.Mesh(jax.devices(), "i"), PartitionSpec("i")
        print(jax.jit(jax.shard_map(scale, mesh=mesh, in_specs=spec, out_specs=spec))(np.arange(4.0)))
        try:
            oro.jax.launch(program.kernel("stray")[1, 1], oro.jax.Output(1, float)).block_until_ready()
        except Exception as error:
            print(error)
    """
    said = run_python(code, JAX_NUM_CPU_DEVICES=2).stdout
    assert "[0. 2. 4. 6.]" in said and "stray" in said
