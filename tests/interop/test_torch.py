"""Real torch tensors, both ways: on the CPU with the cpu back end, and on a GPU."""

import gc
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support.layers import LAYER

pytestmark = pytest.mark.layers("cpu", "gpu")  # torch has no tensors on a stand-in.

DEVICE = "cuda" if LAYER == "gpu" else "cpu"
DTYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


@pytest.fixture(params=["table", "__dlpack__"])
def offer(request, torch):
    """Gives a tensor as it is, or as one of a torch that has no exchange table."""

    class Tableless(torch.Tensor):
        __dlpack_c_exchange_api__ = None
        __torch_function__ = torch._C._disabled_torch_function_impl

    def without_table(tensor):
        # as_subclass would resolve a lazy tensor.
        tensor.__class__ = Tableless
        return tensor

    return without_table if request.param == "__dlpack__" else lambda tensor: tensor


def count_to(torch, n):
    return torch.arange(n, dtype=torch.float32, device=DEVICE)


def test_a_launch_writes_in_place_at_an_offset(torch, kernels, offer):
    whole, ones = count_to(torch, 8), torch.ones(3, device=DEVICE)
    kernels.add[1, 32](offer(whole[2:5]), offer(ones), 3)
    assert whole.tolist() == [0, 1, 3, 4, 5, 5, 6, 7]


def test_a_launch_mixes_tensors_and_buffers(torch, kernels, offer):
    tensor, buffer = count_to(torch, 3), oro.to_device(np.full(3, 10, np.float32))
    kernels.add[1, 32](buffer, offer(tensor), 3)
    kernels.add[1, 32](offer(tensor), buffer, 3)
    assert (buffer.numpy().tolist(), tensor.tolist()) == ([10, 11, 12], [10, 12, 14])


def test_tensors_that_require_grad_are_taken(torch, kernels, offer):
    leaf = count_to(torch, 3).requires_grad_()
    out = torch.zeros(3, device=DEVICE)
    for source in (2 * leaf, torch.nn.Parameter(count_to(torch, 3)), leaf):
        kernels.add[1, 32](out, offer(source), 3)
    assert out.tolist() == [0, 4, 8]
    assert oro.asbuffer(leaf).numpy().tolist() == [0, 1, 2]


def test_lazy_tensors_are_refused_until_resolved(torch, kernels, offer):
    values = torch.tensor([1 + 2j], device=DEVICE)
    out = torch.zeros(1, device=DEVICE)
    conjugated, negated = offer(values.conj()), offer(values.conj().imag)
    assert conjugated.is_conj() and negated.is_neg()
    for call in (
        lambda: kernels.conjugate[1, 1](conjugated, 1),
        lambda: kernels.assign[1, 1](out, negated, 1),
        lambda: oro.asbuffer(conjugated),
        lambda: oro.copy(out, negated),
        lambda: oro.to_device(negated),
    ):
        with pytest.raises(ValueError, match="resolve_neg"):
            call()
    kernels.assign[1, 1](out, negated.resolve_neg(), 1)
    assert out.tolist() == [-2]


@pytest.mark.parametrize(
    ("kernel", "dtype", "before", "after"),
    [
        ("invert", "bool", [True, False], [False, True]),
        ("twice_half", "float16", [1.5, -3], [3, -6]),
        ("twice_bfloat", "bfloat16", [1.5, -3], [3, -6]),
        ("conjugate", "complex64", [1 + 2j, -3j], [1 - 2j, 3j]),
    ],
)
def test_kernels_take_the_less_usual_dtypes(torch, kernels, offer, kernel, dtype, before, after):
    tensor = torch.tensor(before, dtype=getattr(torch, dtype), device=DEVICE)
    getattr(kernels, kernel)[1, 32](offer(tensor), 2)
    assert tensor.tolist() == after


def test_unfit_tensors_are_refused(torch, kernels, offer):
    square = torch.zeros(2, 2, device=DEVICE)
    with pytest.raises(TypeError, match=r"argument 1.*bfloat16"):
        kernels.twice_half[1, 1](offer(square.bfloat16()), 4)
    with pytest.raises(ValueError, match=r"argument 2.*not contiguous"):
        kernels.assign[1, 1](square, offer(square.T), 4)
    with pytest.raises(ValueError, match="not contiguous"):
        kernels.assign[1, 1](square, offer(square[0, :1].expand(4)), 4)


def test_tensors_without_memory_are_refused(torch, kernels):
    out = torch.zeros(2, device=DEVICE)
    for tensor in (torch.zeros(2, device="meta"), torch.ones(2, device=DEVICE).to_sparse()):
        with pytest.raises((BufferError, RuntimeError)):
            kernels.assign[1, 1](out, tensor, 2)


def test_empty_tensors_and_scalars(torch, kernels, offer):
    empty = offer(torch.empty(0, 3, device=DEVICE))
    kernels.assign[1, 1](empty, empty, 0)
    assert oro.asbuffer(empty).numpy().shape == (0, 3)
    assert torch.from_dlpack(oro.empty((0, 3), np.float32)).shape == (0, 3)
    scalar = torch.tensor(2.0, device=DEVICE)
    kernels.add[1, 1](offer(scalar), scalar, 1)
    assert torch.from_dlpack(oro.asbuffer(scalar)).tolist() == 4


@pytest.mark.parametrize("name", DTYPES.split())
def test_a_round_trip_keeps_memory_dtype_and_strides(torch, offer, name):
    tensor = torch.arange(24, device=DEVICE).to(getattr(torch, name)).reshape(4, 6)[1:, ::2].T
    back = torch.from_dlpack(oro.asbuffer(offer(tensor)))
    assert (back.data_ptr(), back.stride(), back.dtype) == (tensor.data_ptr(), tensor.stride(), tensor.dtype)
    assert torch.equal(torch.from_dlpack(oro.to_device(tensor)), back)


def test_copy_takes_tensors_at_either_end(torch, offer):
    source, target = count_to(torch, 6).reshape(2, 3), torch.zeros(3, 2, device=DEVICE)
    oro.copy(offer(target.T), offer(source))
    host = torch.zeros(3, 2)
    oro.copy(host, target)
    assert host.tolist() == source.T.tolist()


def test_a_view_keeps_the_tensors_memory(torch):
    tensor = count_to(torch, 1000)
    view = oro.asbuffer(tensor)
    del tensor
    others = [torch.zeros(1000, device=DEVICE) for _ in range(4)]
    assert view.ptr not in [other.data_ptr() for other in others]
    assert view.numpy()[-1] == 999


def test_a_finished_launch_lets_the_tensor_go(torch, kernels):
    tensor, stream = count_to(torch, 3), oro.Stream()
    alive = weakref.ref(tensor)
    kernels.add[1, 32, stream](tensor, tensor, 3)
    del tensor
    stream.synchronize()
    assert alive() is None


def test_a_tensor_keeps_a_closed_buffers_memory(torch, no_leak):
    with oro.to_device(np.arange(4, dtype=np.float32)) as buffer:
        tensor = torch.from_dlpack(buffer)
        assert (tensor.data_ptr(), tensor.device.type) == (buffer.ptr, DEVICE)
        tensor += 1
        assert buffer.numpy().tolist() == [1, 2, 3, 4]
    del buffer
    gc.collect()
    assert oro.zeros(4, np.float32).ptr != tensor.data_ptr()
    assert tensor.tolist() == [1, 2, 3, 4]
