"""`full`, the `_like` functions, `copy` and `item`, and numbers as the small floats."""

import numpy as np
import pytest

import orochi_py as oro

FLOAT8 = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"]


@pytest.mark.parametrize("kind", ["device", "pinned", "managed"])
def test_full_and_copy(kind):
    buffer = oro.full((3, 4), 2.5, np.float64, kind=kind, stream=oro.Stream())
    buffer[1].fill(1)
    made = buffer.T[::2].copy()
    buffer.fill(0)
    assert (made.is_contiguous, made.kind, made.context) == (True, buffer.kind, buffer.context)
    assert made.numpy().tolist() == [[2.5, 1, 2.5]] * 2


def test_full_refuses_before_it_allocates():
    before = oro.memory_stats()
    with pytest.raises(OverflowError):
        oro.full(1 << 20, 300, np.uint8)
    assert oro.memory_stats() == before


def test_like_takes_any_array():
    for like in (np.ones((4, 6), np.int16).T[::2], oro.empty((4, 6), np.int16).T[::2]):
        for made in (oro.empty_like(like), oro.zeros_like(like)):
            assert (made.shape, made.dtype, made.is_contiguous) == ((3, 4), np.int16, True)
            assert made.kind is oro.MemoryKind.DEVICE
        assert not made.numpy().any()
    made = oro.zeros_like(like, np.float32, kind="pinned")
    assert (made.dtype, made.kind) == (np.float32, oro.MemoryKind.PINNED)


@pytest.mark.needs("separate_contexts")
def test_like_stays_in_the_arrays_context():
    context, primary = oro.device().create_context(), oro.device().primary_context
    like = oro.empty(4, np.int8, context=context)
    assert oro.zeros_like(like).context is like.copy().context is context
    assert oro.empty_like(like, context=primary).context is primary


@pytest.mark.parametrize("value", [False, True, 0, -7, 0.0, 2.5, 1 - 2j, np.float16(0.5), np.uint64(2**63)])
def test_one_element_is_a_number(value):
    expected = np.array(value).item()
    element = oro.to_device(np.array([[1, value]], np.array(value).dtype))[:, 1:]
    assert (element.item(), type(element.item()), bool(element[0, 0])) == (
        expected,
        type(expected),
        bool(value),
    )
    if not isinstance(value, complex):
        assert (int(element), float(element)) == (int(value), float(value))


def test_more_or_fewer_elements_are_no_number():
    for buffer in (oro.zeros(2, np.int32), oro.zeros(0, np.int32)):
        assert buffer
        with pytest.raises(ValueError, match="not one element"):
            buffer.item()
        with pytest.raises(TypeError, match="not one number"):
            int(buffer)


@pytest.mark.parametrize("name", FLOAT8)
def test_8_bit_floats_agree_with_torch(name):
    torch = pytest.importorskip("torch")
    dtype, bits = getattr(torch, name), oro.to_device(np.arange(256, dtype=np.uint8), kind="pinned")
    values = torch.arange(256, dtype=torch.uint8).view(dtype).double().numpy()
    np.testing.assert_array_equal([each.item() for each in bits.view(dtype)], values)
    finite = np.unique(values[np.isfinite(values)])
    between = [0.7 * finite[:-1] + 0.3 * finite[1:]] + (
        [] if "e8m0" in name else [(finite[:-1] + finite[1:]) / 2]
    )
    numbers = np.concatenate([finite, *between])
    numbers = numbers[numbers > 1e-37] if "e8m0" in name else numbers
    written = [oro.full(1, each, dtype, kind="pinned").view("u1").item() for each in numbers]
    assert written == torch.tensor(numbers).to(dtype).view(torch.uint8).tolist()
    with pytest.raises(OverflowError):
        oro.full(1, 2 * finite[-1], dtype)
