"""Classic CUDA warp code, unchanged, under warp_size=32; and code for any width, at every width there is."""

import functools

import numpy as np
import pytest

import orochi_py as oro
from support.process import run_python

pytestmark = pytest.mark.runs_kernels

LANES = np.arange(32)


def bits(flags):
    return sum(1 << int(lane) for lane in np.flatnonzero(flags))


def each_lane(function):
    return lambda v, w: [function(v, lane) for lane in range(len(v))]


# The body leaves its result in v. The function gives the same of one warp's values, and the warp's number.
CLASSICS = {
    "sum_down": (
        "for (int d = 16; d; d /= 2) v += __shfl_down_sync(0xffffffff, v, d); if (lane) v = 0;",
        lambda v, w: v.sum() * (LANES == 0),
    ),
    "sum_from_warp_size": (
        "for (int d = warpSize / 2; d; d /= 2) v += __shfl_down_sync(0xffffffff, v, d); if (lane) v = 0;",
        lambda v, w: v.sum() * (LANES == 0),
    ),
    "block_sum": (
        """__shared__ int parts[32];
        for (int d = 16; d; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);
        if (lane == 0) parts[warp] = v;
        __syncthreads();
        v = parts[t / warpSize];""",
        lambda v, w: v.sum(),
    ),
    "scan": (
        "for (int d = 1; d < 32; d *= 2) { int n = __shfl_up_sync(~0u, v, d); if (lane >= d) v += n; }",
        lambda v, w: v.cumsum(),
    ),
    "exchange": (
        "__shared__ int s[256]; s[t] = v; __syncwarp(); v = s[t ^ 31];",
        lambda v, w: v[::-1],
    ),
    "broadcast": ("v = __shfl_sync(0xffffffff, v, 0);", lambda v, w: v[0]),
    "rotate": ("v = __shfl_sync(0xffffffff, v, lane + 1);", lambda v, w: np.roll(v, -1)),
    "rotate_back": ("v = __shfl_sync(0xffffffff, v, lane - 3);", lambda v, w: np.roll(v, 3)),
    "wide_value": (
        "v = __shfl_sync(0xffffffff, (long long)v << 32 | lane, 31 - lane) >> 32;",
        lambda v, w: v[::-1],
    ),
    "compaction": (
        "unsigned votes = __ballot_sync(0xffffffff, v & 1); v = __popc(votes & ((1u << lane) - 1));",
        lambda v, w: np.cumsum(v & 1) - (v & 1),
    ),
    "ballot_is_unsigned": ("auto votes = __ballot_sync(~0u, 1); v = sizeof votes;", lambda v, w: 4),
    "aggregated_atomic": (
        """__shared__ int counts[8];
        if (lane == 0) counts[warp] = 100;
        __syncthreads();
        if (v & 1) {
            unsigned active = __activemask();
            int leader = __ffs(active) - 1, start;
            if (lane == leader) start = atomicAdd(counts + warp, __popc(active));
            v = __shfl_sync(active, start, leader) + __popc(active & ((1u << lane) - 1));
        }""",
        lambda v, w: np.where(v & 1, 99 + np.cumsum(v & 1), v),
    ),
    "any_and_all": (
        "v = 2 * !!__any_sync(0xffffffff, t == 40) + !!__all_sync(0xffffffff, t != 7);",
        lambda v, w: 2 * (w == 1) + (w != 0),
    ),
    "match_any": (
        "v = __match_any_sync(0xffffffff, v % 5);",
        each_lane(lambda v, i: bits(v % 5 == v[i] % 5)),
    ),
    "match_all": (
        "int same; v = __match_all_sync(0xffffffff, warp == 1 ? v : warp, &same) ^ !!same;",
        lambda v, w: 0 if w == 1 else 2**32 - 2,
    ),
    "reduce": ("v = __reduce_add_sync(0xffffffff, v);", lambda v, w: v.sum()),
    "reduce_by_key": (
        "v = __reduce_max_sync(__match_any_sync(0xffffffff, v % 3), v);",
        each_lane(lambda v, i: v[v % 3 == v[i] % 3].max()),
    ),
    "partial_mask": (
        """unsigned mask = __ballot_sync(0xffffffff, lane < 20);
        if (lane < 20) v = __reduce_add_sync(mask, v) + __shfl_sync(mask, v, 19) + __ballot_sync(mask, 1);""",
        lambda v, w: np.where(LANES < 20, v[:20].sum() + v[19] + 2**20 - 1, v),
    ),
    "warps_loop_apart": (
        "for (int i = 0; i < 2 * warp + 1; ++i) v = __shfl_sync(0xffffffff, v, lane + 1);",
        lambda v, w: np.roll(v, -2 * w - 1),
    ),
    "warps_branch_apart": (
        "if (warp & 1) v = __ballot_sync(0xffffffff, v & 1); else v = __reduce_min_sync(0xffffffff, v);",
        lambda v, w: bits(v & 1) if w & 1 else v.min(),
    ),
    "warp_has_left": (
        "if (warp == 0) { out[blockIdx.x * size + t] = 0; return; } v = __activemask();",
        lambda v, w: 2**32 - 1 if w else 0,
    ),
    "own_warp_size": (
        "const int warpSize = 8; v = __shfl_sync(0xffffffff, v, 0, warpSize);",
        lambda v, w: v[LANES & ~7],
    ),
}
CLASSIC = oro.Program(
    "".join(
        f"""__global__ void {name}(unsigned* out, const int* in) {{
            int t = threadIdx.x + blockDim.x * threadIdx.y, size = blockDim.x * blockDim.y;
            int lane = t % 32, warp = t / 32, v = in[blockIdx.x * size + t];
            {body}
            out[blockIdx.x * size + t] = v;
        }}"""
        for name, (body, _) in CLASSICS.items()
    ),
    warp_size=32,
)


@pytest.mark.parametrize("block", [(32,), (96,), (16, 8)], ids=str)
@pytest.mark.parametrize("name", CLASSICS)
def test_classic_kernels(name, block):
    values = np.random.default_rng(0).integers(0, 1000, (2, np.prod(block) // 32, 32), np.int32)
    out = oro.zeros(values.shape, np.uint32)
    CLASSIC.kernel(name)[2, block](out, oro.to_device(values))
    expected = [[np.broadcast_to(CLASSICS[name][1](v, w), 32) for w, v in enumerate(each)] for each in values]
    np.testing.assert_array_equal(out.numpy(), expected)


ANY_WIDTH = """
__global__ void any_width(unsigned long long* out, const int* in) {
    constexpr orochi::lane_mask full = OROCHI_FULL_MASK;
    static_assert(sizeof full * 8 == OROCHI_WARP_SIZE, "");
    const int v = in[threadIdx.x], lane = threadIdx.x % warpSize;
    unsigned long long* row = out + 7 * threadIdx.x;
    row[0] = warpSize;
    row[1] = __ballot_sync(full, v & 1);
    row[2] = __shfl_sync(full, v, lane + 37);
    row[3] = __reduce_add_sync(full, v);
    row[4] = __match_any_sync(full, v % 3);
    const orochi::lane_mask odd = __ballot_sync(full, v & 1);
    if (v & 1) {
        row[5] = __shfl_sync(odd, v, 63 - __clzll(odd));
        row[6] = __reduce_min_sync(odd, v);
    }
}"""


@functools.cache
def any_width(asked):
    return oro.Program(ANY_WIDTH, warp_size=asked).kernel("any_width")


@pytest.mark.parametrize("asked", [None, 32, 64])
def test_code_for_any_width(asked):
    values, out = np.random.default_rng(1).integers(0, 1000, 192, np.int32), oro.zeros((192, 7), np.uint64)
    if asked == 64 and oro.backend().name == "cuda":
        with pytest.raises(oro.UnsupportedError, match="warp_size=64"):
            any_width(asked)[1, 192](out, oro.to_device(values))
        return
    any_width(asked)[1, 192](out, oro.to_device(values))
    width = asked or oro.device().warp_size
    assert out.numpy().tolist() == [
        [width, bits(v & 1), v[(i + 37) % width], v.sum(), bits(v % 3 == v[i] % 3)]
        + ([odd[-1], odd.min()] if v[i] & 1 else [0, 0])
        for v in values.reshape(-1, width)
        for odd in [v[v & 1 == 1]]
        for i in range(width)
    ]


@pytest.mark.layers("cpu")
def test_the_cpu_device_can_have_64_lanes():
    code = """
        import numpy as np
        source = "__global__ void k(int* out) { *out = __reduce_add_sync(OROCHI_FULL_MASK, 1); }"
        print(oro.device().warp_size, end="")
        for asked in (None, 32, 64):
            out = np.zeros(1, np.int32)
            oro.Program(source, warp_size=asked).kernel("k")[1, 128](out)
            print("", out[0], end="")
    """
    assert run_python(code, OROCHI_CPU_WARP_SIZE=64).stdout == "64 64 32 64"
    assert run_python(code, OROCHI_CPU_WARP_SIZE=32).stdout == "32 32 32 64"
    assert "OROCHI_CPU_WARP_SIZE is '48'" in run_python(code, OROCHI_CPU_WARP_SIZE=48, check=False).stderr


@pytest.mark.layers("cpu")
def test_a_saved_cpu_program_keeps_the_width_that_it_was_built_for(tmp_path):
    source = "__global__ void k(int* out) { *out = __reduce_add_sync(OROCHI_FULL_MASK, 1); }"
    oro.Program(source, warp_size=32).save(tmp_path / "k.orochi", ["cpu"])
    code = f"""
        import numpy as np
        out = np.zeros(1, np.int32)
        oro.Program.load({str(tmp_path / "k.orochi")!r}).kernel("k")[1, 128](out)
        print(out[0])
    """
    assert run_python(code, OROCHI_CPU_WARP_SIZE=64).stdout == "32\n"
