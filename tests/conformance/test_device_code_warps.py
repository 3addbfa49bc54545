"""Shuffles, votes and atomics, checked against NumPy."""

import numpy as np
import pytest

import orochi_py as oro

pytestmark = pytest.mark.runs_kernels

INTEGERS = {"int": np.int32, "unsigned": np.uint32, "unsigned long long": np.uint64}
REALS = {"float": np.float32, "double": np.float64, "__half": np.float16}
SHUFFLED = {"int": np.int32, "double": np.float64, "__half": np.float16}

PROGRAM = oro.Program(
    """
constexpr orochi::lane_mask full = OROCHI_FULL_MASK;

template <class T>
__global__ void shuffles(T* out, const T* in, int operand, int width) {
    int t = threadIdx.x + blockDim.x * threadIdx.y;
    out[4 * t] = __shfl_sync(full, in[t], operand, width);
    out[4 * t + 1] = __shfl_up_sync(full, in[t], operand, width);
    out[4 * t + 2] = __shfl_down_sync(full, in[t], operand, width);
    out[4 * t + 3] = __shfl_xor_sync(full, in[t], operand, width);
}

__global__ void votes(unsigned* out, const int* in) {
    unsigned* row = out + 7 * threadIdx.x;
    int value = in[threadIdx.x], same;
    row[0] = __ballot_sync(full, value);
    row[1] = __any_sync(full, value) != 0;
    row[2] = __all_sync(full, value) != 0;
    row[3] = __match_any_sync(full, value);
    row[4] = __match_all_sync(full, value, &same);
    row[5] = same != 0;
    row[6] = __activemask();
}

__global__ void reductions(int* out, const int* in) {
    int value = in[threadIdx.x];
    int results[] = {__reduce_add_sync(full, value), __reduce_min_sync(full, value),
                     __reduce_max_sync(full, value), (int)__reduce_max_sync(full, (unsigned)value),
                     (int)__reduce_and_sync(full, value), (int)__reduce_or_sync(full, value),
                     (int)__reduce_xor_sync(full, value)};
    if (threadIdx.x == 17) memcpy(out, results, sizeof results);
}

__global__ void halves_apart(int* out) {
    int t = threadIdx.x;
    if (t % 2) {
        out[t] = __shfl_sync(0xaaaaaaaa, t, 5);
    } else {
        out[t] = __popc(__ballot_sync(0x55555555, t < 10));
    }
}

__global__ void after_exits(unsigned* out, int end) {
    if (threadIdx.x >= end) return;
    out[threadIdx.x] = __ballot_sync(full, 1);
}

__global__ void neighbours(int* out) {
    __shared__ int values[64];
    values[threadIdx.x] = threadIdx.x;
    __syncwarp();
    out[threadIdx.x] = values[threadIdx.x ^ 31];
}

template <class T>
__global__ void integer_atomics(T* out, const T* in) {
    T value = in[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(out, value);
    atomicMin(out + 1, value);
    atomicMax(out + 2, value);
    atomicAnd(out + 3, value | 6);
    atomicOr(out + 4, value & ~T(6));
    atomicXor(out + 5, value);
    atomicAdd(out + 7, atomicExch(out + 6, value));
    if (threadIdx.x == 0) {
        for (T seen = 0, found; (found = atomicCAS(out + 8, seen, seen + 3)) != seen;) seen = found;
    }
}

template <class T>
__global__ void real_atomics(T* bins) { atomicAdd(bins + threadIdx.x, T(0.5f)); }

__global__ void counters(unsigned* out) {
    __shared__ unsigned in_block;
    if (threadIdx.x == 0) in_block = 0;
    __syncthreads();
    atomicInc(out, 6);
    atomicDec(out + 1, 6);
    atomicAdd(&in_block, 2);
    __syncthreads();
    if (threadIdx.x == 0) atomicSub(out + 2, in_block);
}

__global__ void last_block_sums(int* total, volatile int* parts, unsigned* done) {
    parts[blockIdx.x] = blockIdx.x;
    __threadfence();
    if (atomicAdd(done, 1) != gridDim.x - 1) return;
    for (int i = 0; i < gridDim.x; ++i) *total += parts[i];
}
""",
    instantiate=[
        f"{kernel}<{name}>"
        for kernel, types in [("shuffles", SHUFFLED), ("integer_atomics", INTEGERS), ("real_atomics", REALS)]
        for name in types
    ],
    warp_size=32,
)


def mask_of(lanes):
    return sum(1 << int(lane) for lane in np.flatnonzero(lanes))


@pytest.mark.parametrize("name", SHUFFLED)
@pytest.mark.parametrize(("operand", "width"), [(0, 32), (1, 32), (19, 32), (3, 8), (9, 8)])
def test_shuffles(name, operand, width):
    values = (np.arange(96) * 3 - 40).astype(SHUFFLED[name])
    out = oro.zeros((96, 4), values.dtype)
    PROGRAM.kernel(f"shuffles<{name}>")[1, (12, 8)](out, oro.to_device(values), operand, width)
    t = np.arange(96)
    start = t - t % width
    sources = [
        start + operand % width,
        np.where(t - operand >= start, t - operand, t),
        np.where(t + operand < start + width, t + operand, t),
        np.where(t ^ operand < start + width, t ^ operand, t),
    ]
    np.testing.assert_array_equal(out.numpy(), values[np.stack(sources, axis=1)])


def test_votes_and_matches():
    warps = np.array([[0] * 32, [7] * 32, np.arange(32) % 3], np.int32)
    out = oro.zeros((96, 7), np.uint32)
    PROGRAM.kernel("votes")[1, 96](out, oro.to_device(warps))
    full = 2**32 - 1
    expected = [
        [mask_of(warp), warp.any(), warp.all(), mask_of(warp == value), full * same, same, full]
        for warp in warps
        for same in [len(set(warp)) == 1]
        for value in warp
    ]
    assert out.numpy().tolist() == expected


def test_warp_reductions():
    values = np.random.default_rng(1).integers(-999, 999, 32, dtype=np.int32) * 4 + 1
    out = oro.zeros(7, np.int32)
    PROGRAM.kernel("reductions")[1, 32](out, oro.to_device(values))
    bitwise = [op.reduce(values) for op in (np.bitwise_and, np.bitwise_or, np.bitwise_xor)]
    assert out.numpy().tolist() == [
        values.sum(),
        values.min(),
        values.max(),
        values[values < 0].max(),
        *bitwise,
    ]


def test_disjoint_masks_do_not_wait_for_each_other():
    out = oro.zeros(32, np.int32)
    PROGRAM.kernel("halves_apart")[1, 32](out)
    assert out.numpy().tolist() == [5] * 32


@pytest.mark.parametrize("block", [40, 64])
def test_missing_and_exited_lanes_are_not_waited_for(block):
    out = oro.zeros(40, np.uint32)
    PROGRAM.kernel("after_exits")[1, block](out, 40)
    assert out.numpy().tolist() == [2**32 - 1] * 32 + [255] * 8


def test_syncwarp_orders_shared_memory():
    out = oro.zeros(64, np.int32)
    PROGRAM.kernel("neighbours")[1, 64](out)
    np.testing.assert_array_equal(out.numpy(), np.arange(64) ^ 31)


@pytest.mark.parametrize("name", INTEGERS)
def test_integer_atomics(name):
    dtype = INTEGERS[name]
    limits = np.iinfo(dtype)
    values = np.random.default_rng(2).integers(limits.min, limits.max, 1000 * 256, dtype=dtype)
    out = oro.to_device(np.array([0, limits.max, limits.min, limits.max, 0, 0, 0, 0, 0], dtype))
    PROGRAM.kernel(f"integer_atomics<{name}>")[1000, 256](out, oro.to_device(values))
    got = out.numpy()
    total = values.sum(dtype=dtype)
    assert got[:6].tolist() == [
        total,
        values.min(),
        values.max(),
        6,
        ~dtype(6),
        np.bitwise_xor.reduce(values),
    ]
    assert got[6:8].sum(dtype=dtype) == total, "each value is either exchanged out or left in"
    assert got[8] == 3000


@pytest.mark.parametrize("name", REALS)
def test_real_atomics(name):
    bins = oro.zeros(128, REALS[name])
    PROGRAM.kernel(f"real_atomics<{name}>")[2000, 128](bins)
    assert bins.numpy().tolist() == [1000] * 128


def test_wrapping_counters_and_shared_atomics():
    out = oro.zeros(3, np.uint32)
    PROGRAM.kernel("counters")[300, 100](out)
    assert out.numpy().tolist() == [30000 % 7, -30000 % 7, 2**32 - 60000]


def test_a_fence_publishes_to_the_last_block():
    total = oro.zeros(1, np.int32)
    PROGRAM.kernel("last_block_sums")[50000, 1](total, oro.zeros(50000, np.int32), oro.zeros(1, np.uint32))
    assert total.numpy().tolist() == [sum(range(50000))]
