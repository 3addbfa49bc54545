"""A launcher that has run before and one that never has give the same result or error, for any arguments."""

import functools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orochi_py as oro
from support.launches import recorded_launches
from support.layers import RUNS_KERNELS

# Each kernel's parameters, with arguments that suit them.
KERNELS = {
    "usual": [("float*", "floats"), ("const float*", "floats"), ("float", 2.0), ("int", 3)],
    "wide": [("double", 1.0), ("long long", 1), ("unsigned", 1), ("unsigned long long", 1)],
    "narrow": [("bool", True), ("signed char", 1), ("unsigned short", 1), ("__half", 1.0)],
    "composite": [("float2", (1, 2)), ("Pair", bytes(8)), ("void*", None), ("const float4*", "floats")],
}
SOURCE = "struct Pair { float a; int b; };\n" + "".join(
    f"__global__ void {name}(unsigned char* out"
    + "".join(f", {kind} p{i}" for i, (kind, _) in enumerate(rows))
    + ") {"
    + "".join(f"memcpy(out + {8 * i}, &p{i}, sizeof p{i});" for i in range(len(rows)))
    + "}\n"
    for name, rows in KERNELS.items()
)
EDGES = [sign * 2**bits + step for bits in (7, 8, 16, 31, 32, 63, 64) for sign in (1, -1) for step in (-1, 0)]
VALUES = [
    *(None, True, False, 0, 1, -1, 0.1, -0.0, 7e4, 1e39, math.inf, math.nan, 1 - 2j, 10**400),
    *(np.True_, np.int8(-3), np.uint64(2**63), np.float16(2), np.float32(0.1), np.complex64(1j)),
    *((1, 2), [1.5, np.float32(2)], (1, 2, 3), (1, "2"), bytes(range(8)), bytes(3), Ellipsis),
    np.array([(1.5, 2)], [("a", "f4"), ("b", "i4")])[0],
]
MEMORY = [
    *("floats", "ints", "strided", "misaligned", "read_only"),
    *("empty", "closed", "pinned", "pageable", "texture"),
]


@pytest.fixture(scope="module")
def memory():
    floats, closed = oro.zeros(8, np.float32), oro.zeros(8, np.float32)
    closed.close()
    has_textures = oro.device().supports("textures")
    return {
        "floats": floats,
        "ints": floats.view(np.int32),
        "strided": floats[::2],
        "misaligned": floats.view(np.uint8)[1:17].view(np.float32),
        "read_only": oro.Buffer.from_pointer(floats.ptr, 8, np.float32, floats, read_only=True),
        "empty": floats[:0],
        "closed": closed,
        "pinned": oro.zeros(8, np.float32, kind="pinned"),
        "pageable": np.zeros(8, np.float32),
        "texture": oro.Texture(oro.TextureArray(4, np.float32)) if has_textures else None,
    }


@functools.cache
def warm_kernel(name):
    return oro.Program(SOURCE).kernel(name)


def outcome(launcher, out, arguments):
    out.fill(0)
    try:
        with recorded_launches() as launches:
            launcher(out, *arguments)
    except (TypeError, ValueError, OverflowError, oro.OrochiError) as error:
        assert not out.numpy().any()
        return type(error), str(error)
    if RUNS_KERNELS:
        return out.numpy().tobytes()
    # Without the padding between the parameters, which nobody writes.
    (launch,), offset, values = launches, 0, []
    for parameter in launcher.kernel.parameters:
        offset += -offset % parameter.alignment
        values.append(launch.arguments[offset : offset + parameter.size])
        offset += parameter.size
    return values


@pytest.mark.parametrize("name", KERNELS)
@settings(max_examples=60)
@given(
    changes=st.dictionaries(
        st.integers(0, 3), st.one_of(*map(st.sampled_from, (VALUES, EDGES, MEMORY))), max_size=2
    ),
    count=st.sampled_from([4] * 10 + [3, 5]),
    block=st.sampled_from([1] * 10 + [4096]),
    names_a_stream=st.booleans(),
)
def test_a_warm_launcher_and_a_new_one_agree(memory, name, changes, count, block, names_a_stream):
    def resolved(values):
        return [memory[value] if isinstance(value, str) else value for value in values]

    suitable = [value for _, value in KERNELS[name]]
    arguments = resolved([changes.get(i, value) for i, value in enumerate(suitable)] + [0])[:count]
    out, stream = oro.zeros(32, np.uint8), oro.Stream() if names_a_stream else None
    warm = warm_kernel(name)
    warm[1, 1, stream](out, *resolved(suitable))
    # Unpickling gives a program of its own, which has loaded and planned nothing.
    new = pickle.loads(pickle.dumps(warm))
    assert outcome(warm[1, block, stream], out, arguments) == outcome(new[1, block, stream], out, arguments)
