"""Every kind and option of allocation."""

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import noise, same_bytes
from support.launches import PROGRAM

OPTIONS = [
    {},
    {"pooled": False},
    {"pitched": True},
    {"kind": "pinned"},
    {"kind": "pinned", "portable": True},
    {"kind": "pinned", "write_combined": True},
    {"kind": "pinned", "portable": True, "write_combined": True},
    {"kind": "managed"},
    {"kind": "managed", "attach": "host"},
]


@pytest.mark.parametrize("with_stream", [False, True])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_each_kind_is_what_was_asked_for(options, with_stream):
    stream = oro.Stream() if with_stream else None
    kind = oro.MemoryKind[options.get("kind", "device").upper()]
    values = noise((5, 7), np.float64)
    buffer = oro.to_device(values, stream=stream, **options)
    assert (buffer.shape, buffer.dtype, buffer.nbytes, buffer.kind) == ((5, 7), np.float64, 280, kind)
    assert (buffer.device, buffer.context) == (oro.device(), oro.device().primary_context)
    assert oro.pointer_info(buffer.ptr).kind == kind
    assert same_bytes(buffer.numpy(), values)
    buffer.close()
    assert oro.zeros((5, 7), np.float64, stream=stream, **options).numpy().tobytes() == bytes(280)


@pytest.mark.parametrize("shape", [0, (3, 0), (), (1, 1)])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_smallest_shapes(options, shape):
    buffer = oro.zeros(shape, np.int16, **options)
    buffer.fill(3)
    assert same_bytes(buffer.numpy(), np.full(shape, 3, np.int16))


@pytest.mark.runs_kernels
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_kernel_reaches_each_kind(options):
    buffer = oro.zeros((1, 32), np.uint8, **options)
    if options.get("attach") == "host":
        buffer.attach(scope="global")  # Until then it is the host's alone.
    PROGRAM.kernel("increment")[1, 32](buffer)
    assert buffer.numpy().tolist() == [[1] * 32]


def test_each_kind_is_freed(no_leak):
    for options in OPTIONS:
        oro.zeros((2, 3), np.uint8, **options)
        oro.zeros((2, 3), np.uint8, stream=oro.Stream(), **options)
        oro.empty(0, np.uint8, **options)


def test_the_kind_may_be_the_enum():
    assert oro.empty(1, "u1", kind=oro.MemoryKind.PINNED).kind == oro.MemoryKind.PINNED


@pytest.mark.needs("memory_pools")
def test_device_memory_is_stream_ordered_unless_told_otherwise():
    assert oro.pointer_info(oro.empty(8, "u1")).is_stream_ordered
    assert not oro.pointer_info(oro.empty(8, "u1", pooled=False)).is_stream_ordered


def test_pitched_rows_are_aligned():
    buffer = oro.empty((3, 5, 7), np.float32, pitched=True)
    slices, pitch, element = buffer.strides
    assert (slices, pitch % 64, buffer.ptr % 64, element) == (5 * pitch, 0, 0, 4)
    assert not buffer.is_contiguous


def test_memory_goes_where_the_context_or_the_stream_says():
    context = oro.device().create_context()
    assert oro.empty(1, "u1", context=context).context is context
    assert oro.zeros(1, "u1", stream=oro.Stream(context)).context is context
    with context:
        buffer = oro.to_device(np.arange(3))
    assert buffer.context is context


@pytest.mark.needs("separate_contexts")
def test_a_closed_contexts_buffers_can_be_copied_out(no_leak):
    context = oro.device().create_context()
    buffer = oro.to_device(np.arange(200), context=context)
    context.close()
    oro.copy(buffer[1:], buffer[:-1])
    assert buffer[::-1].numpy().tolist() == [*range(198, -1, -1), 0]
    with pytest.raises(oro.ClosedError):
        oro.empty(1, "u1", context=context)


@pytest.mark.parametrize("dtype", ["?", "e", "g", "G", "m8[ms]", "U2", "V5", "u1,u8", "bfloat16"])
def test_a_dtype_comes_back_as_it_went_in(dtype):
    buffer = oro.zeros(3, dtype)
    assert buffer.numpy().dtype == buffer.dtype == (buffer.dtype if dtype == "bfloat16" else np.dtype(dtype))
    assert oro.to_device(buffer.numpy()).dtype == buffer.dtype
