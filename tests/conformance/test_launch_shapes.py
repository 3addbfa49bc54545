"""Grids, blocks and shared memory: what is passed on, what is refused, and what a kernel says of itself."""

import math

import numpy as np
import pytest

import orochi_py as oro
from orochi_py import DeviceAttribute, KernelAttribute
from support.launches import recorded_launches
from support.layers import ASYNCHRONOUS, LAYER, RUNS_KERNELS
from support.standin import standin

SHAPES = oro.Program("""
extern "C" __global__ void shape(unsigned* out) {
    unsigned sizes[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
    if (out) for (int i = 0; i < 6; ++i) out[i] = sizes[i];
}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void traps() { __trap(); }
extern "C" __global__ void reverse(int* values, int n) {
    extern __shared__ int staged[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = values[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) values[i] = staged[n - 1 - i];
}
__global__ void with_tile(int* values) {
    __shared__ int tile[256];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[255 - threadIdx.x];
}
__global__ void pass_along(int* values) {
    if (threadIdx.x == 0) values[blockIdx.x] = blockIdx.x;
    orochi::grid_sync();
    if (threadIdx.x == 0) values[gridDim.x + blockIdx.x] = values[(blockIdx.x + 1) % gridDim.x];
}
""")


def limit(name):
    return oro.device().attribute(DeviceAttribute[name])


def three(size):
    return (*map(int, np.atleast_1d(size)), 1, 1)[:3]


def assert_refused(message, launcher, *arguments):
    with recorded_launches() as launches, pytest.raises(ValueError, match=message):
        launcher(*arguments)
    assert launches == []


@pytest.mark.parametrize(
    ("grid", "block"), [(5, 33), ((2, 3), (4, 5)), ((2, 3, 4), [5, 6, 7]), (np.int64(3), (np.uint8(9),))]
)
def test_the_shape_arrives(grid, block):
    out = oro.zeros(6, np.uint32)
    launcher = SHAPES.kernel("shape")[grid, block]
    grid, block = three(grid), three(block)
    assert (launcher.grid, launcher.block) == (grid, block)
    with recorded_launches() as launches:
        launcher(out)
    if RUNS_KERNELS:
        assert tuple(out.numpy()) == grid + block
    elif LAYER == "cuda-standin":
        assert [launch[:5] for launch in launches] == [("shape", grid, block, 0, 0)]
    else:
        assert [launch[:4] for launch in launches] == [("shape", tuple(np.multiply(grid, block)), block, 0)]


@pytest.mark.layers("cuda-standin")
def test_the_stream_and_its_context_arrive():
    stream = oro.Stream(oro.device(1).primary_context)
    with recorded_launches() as launches:
        SHAPES.kernel("shape").launcher(1, 1, stream=stream, shared_bytes=12)(None)
    assert [launch[3:7] for launch in launches] == [(12, stream.handle, stream.context.handle, False)]


@pytest.mark.parametrize(
    ("key", "error"),
    [
        (1, TypeError),
        ((1,), TypeError),
        ((1, 1, None, 0, 0), TypeError),
        ((1.0, 1), TypeError),
        ((1, None), TypeError),
        ((1, "1"), TypeError),
        ((1, 1, "stream"), TypeError),
        ((1, 1, 1024), TypeError),  # CUDA C++ has the shared size third.
        ((1, 1, None, 1.5), TypeError),
        ((0, 1), ValueError),
        ((1, (1, 0)), ValueError),
        ((-1, 1), ValueError),
        ((2**32 + 1, 1), ValueError),
        (((), 1), ValueError),
        (((1, 1, 1, 1), 1), ValueError),
        ((2**70, 1), (ValueError, OverflowError)),
        ((1, 1, None, -1), (ValueError, OverflowError)),
    ],
    ids=str,
)
def test_a_malformed_shape(key, error):
    with pytest.raises(error):
        SHAPES.kernel("shape")[key]


@pytest.mark.parametrize("axis", "XYZ")
@pytest.mark.parametrize("part", ["GRID", "BLOCK"])
def test_a_size_above_the_limit_names_it(part, axis):
    name = f"MAX_{part}_DIM_{axis}"
    size = [limit(name) + 1 if each == axis else 1 for each in "XYZ"]
    launcher = SHAPES.kernel("shape")[(size, 1) if part == "GRID" else (1, size)]
    assert_refused(f"kernel 'shape'.* {limit(name) + 1} .*limit of {limit(name)} .*{name}", launcher, None)


def test_too_many_threads_in_a_block():
    assert_refused("2048 threads.*1024.*MAX_THREADS_PER_BLOCK", SHAPES.kernel("shape")[1, (64, 32)], None)


@pytest.mark.layers(*ASYNCHRONOUS)
def test_a_kernels_own_bound():
    bounded = SHAPES.kernel("bounded")
    assert bounded.attribute(KernelAttribute.MAX_THREADS_PER_BLOCK) == 128
    assert bounded.suggest_block().block <= 128
    assert_refused("129 threads.*128.*__launch_bounds__", bounded[1, 129])


@pytest.mark.layers("hip-standin")
def test_hip_counts_a_dimensions_threads_in_32_bits():
    traps = SHAPES.kernel("traps")  # So that the interpreter stops at the first of these threads.
    assert_refused(f"{2**32} threads in x.*{2**32 - 1}", traps[2**24, 256])
    with recorded_launches() as launches:
        traps[2**24 - 1, 256]()
    assert launches[0].grid == (2**32 - 256, 1, 1)
    assert ["s_trap" in complaint for complaint in standin().violations()] == [True]
    standin().clear_violations()


def test_all_shared_memory_needs_no_extra_step():
    size = limit("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")
    values = oro.to_device(np.arange(size // 4, dtype=np.int32))
    with recorded_launches() as launches:
        SHAPES.kernel("reverse")[1, 64, None, size](values, size // 4)
    if RUNS_KERNELS:
        np.testing.assert_array_equal(values.numpy(), np.arange(size // 4)[::-1])
    else:
        assert [launch[3] for launch in launches] == [size]


@pytest.mark.parametrize("excess", [1, 2**32, 2**40])
def test_too_much_shared_memory(excess):
    most = limit("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")
    launcher = SHAPES.kernel("with_tile")[1, 256, None, most - 1024 + excess]
    assert_refused(f"1024 of static.*limit of {most} .*MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", launcher, None)


def test_attributes():
    kernel = SHAPES.kernel("with_tile")
    values = {attribute: kernel.attribute(attribute) for attribute in KernelAttribute}
    assert values[KernelAttribute.STATIC_SHARED_BYTES] == 1024
    assert 256 <= values[KernelAttribute.MAX_THREADS_PER_BLOCK] <= limit("MAX_THREADS_PER_BLOCK")
    most = limit("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN") - 1024
    kernel.set_attribute(KernelAttribute.MAX_DYNAMIC_SHARED_BYTES, most)
    assert kernel.attribute(KernelAttribute.MAX_DYNAMIC_SHARED_BYTES) == most


def test_the_carveout():
    kernel, carveout = SHAPES.kernel("bounded"), KernelAttribute.PREFERRED_SHARED_CARVEOUT
    kernel.set_attribute(carveout, 50)
    if oro.backend().name != "hip":  # AMD's shared memory is not carved out of a cache.
        assert kernel.attribute(carveout) == 50


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REGISTERS", 1),
        ("PREFERRED_SHARED_CARVEOUT", 101),
        ("MAX_DYNAMIC_SHARED_BYTES", -1),
        ("MAX_DYNAMIC_SHARED_BYTES", 2**30),
    ],
)
def test_attributes_that_cannot_be_set(name, value):
    with pytest.raises(ValueError):
        SHAPES.kernel("shape").set_attribute(KernelAttribute[name], value)


def test_occupancy_falls_as_a_block_takes_more():
    kernel = SHAPES.kernel("reverse")
    small, large = kernel.occupancy(64), kernel.occupancy(1024)
    assert small > large >= 1
    assert small * 64 <= limit("MAX_THREADS_PER_MULTIPROCESSOR")
    assert 1 <= kernel.occupancy(64, limit("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")) < small
    for block, shared in [(0, 0), (2048, 0), (64, 2**40)]:
        with pytest.raises(ValueError, match="kernel 'reverse'"):
            kernel.occupancy(block, shared)


def test_the_suggested_block_fills_the_device():
    kernel = SHAPES.kernel("shape")
    grid, block = kernel.suggest_block()
    assert block % oro.device().warp_size == 0
    assert grid == kernel.occupancy(block) * limit("MULTIPROCESSOR_COUNT")
    kernel[grid, block](None)


@pytest.mark.needs("cooperative_launch")
def test_a_cooperative_launch_takes_the_blocks_that_can_run_at_once():
    kernel = SHAPES.kernel("pass_along")
    blocks = kernel.occupancy(128) * limit("MULTIPROCESSOR_COUNT")
    values = oro.zeros((2, blocks), np.int32)
    too_many = kernel.launcher(blocks + 1, 128, cooperative=True)
    assert_refused(f"cooperative grid of {blocks + 1} blocks.*limit of {blocks}", too_many, values)
    with recorded_launches() as launches:
        kernel.launcher(blocks, 128, cooperative=True)(values)
    if RUNS_KERNELS:
        np.testing.assert_array_equal(values.numpy()[1], np.roll(np.arange(blocks), -1))
    elif LAYER == "cuda-standin":
        assert [(launch.grid[0], launch.cooperative) for launch in launches] == [(blocks, True)]
    else:
        assert [math.prod(launch.grid) for launch in launches] == [blocks * 128]


COVERING = oro.Program("""
__device__ void mark(orochi::view<int, 3> v) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    if (z < v.shape(0) && y < v.shape(1) && x < v.shape(2)) v(z, y, x) += 1;
}
__global__ void any(orochi::view<int, 3> v) { mark(v); }
__global__ void __launch_bounds__(96) small(orochi::view<int, 3> v) { mark(v); }
__global__ void cluster_size(int* out) {
#if OROCHI_CUDA && __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*out));
#endif
}""")


@pytest.mark.runs_kernels
@pytest.mark.parametrize("name", ["any", "small"])
@pytest.mark.parametrize("shape", [1, 257, (33, 9), (1, 300), (3, 2, 70)])
def test_over_covers_its_shape_once(name, shape):
    marks = oro.zeros((*np.atleast_1d(shape), 1, 1)[2::-1], np.int32)
    COVERING.kernel(name).over(shape)(marks)
    assert (marks.numpy() == 1).all()


def test_over_chooses_a_block_that_the_device_allows():
    kernel = COVERING.kernel("any")
    for shape in [(5, 1, 1), (10**9, 1, 1), (2, 10**7, 1), (40, 1, 4 * 10**6), (700, 900, 3)]:
        launcher = kernel.over(shape)
        assert np.prod(launcher.block) in (64, 128, 256)
        assert max(launcher.grid[1:]) <= 65535
        assert launcher.grid == tuple(
            -(-size // each) for size, each in zip(shape, launcher.block, strict=True)
        )
    assert kernel.over((100, 7), block=(10, 2)).grid == (10, 4, 1)
    for shape, block in [(-1, None), ((), None), ((1, 1, 1, 1), None), (5, 0), (2**62, None)]:
        with pytest.raises(ValueError, match=r"shape|block"):
            kernel.over(shape, block=block)


def test_over_nothing_checks_its_arguments_and_launches_nothing():
    launch, marks = COVERING.kernel("any").over((4, 0)), oro.zeros((1, 1, 1), np.int32)
    with recorded_launches() as launches:
        launch(marks)
    assert not launches
    assert marks.numpy().sum() == 0
    with pytest.raises(TypeError, match="argument 1"):
        launch(marks.view(np.float32))


def test_clusters_run_where_the_device_has_them():
    kernel, out = COVERING.kernel("cluster_size"), oro.zeros(1, np.int32)
    if not oro.device().supports("clusters"):
        with pytest.raises(oro.UnsupportedError, match="clusters"):
            kernel.launcher(4, 32, cluster=2)(out)
        return
    kernel.launcher((4, 2), 32, cluster=(2, 2))(out)
    assert out.numpy()[0] == (4 if RUNS_KERNELS else 0)
    for grid, cluster, message in [(5, 2, "does not divide"), (32, 32, "limit of 8"), (4, 0, "empty")]:
        with pytest.raises(ValueError, match=message):
            kernel.launcher(grid, 32, cluster=cluster)(out)
