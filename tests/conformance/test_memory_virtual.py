"""Virtual memory: growing in place, and who may touch it."""

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import noise, same_bytes
from support.layers import STANDINS
from support.objects import make_virtual_memory


@pytest.mark.needs("virtual_memory")
def test_virtual_memory_grows_in_place(no_leak):
    step = oro.VirtualMemory(1).granularity
    memory = oro.VirtualMemory(3 * step + 1)
    start = memory.ptr
    assert (memory.reserved, memory.mapped) == (4 * step, 0)
    memory.grow(1)
    first = memory.buffer(step, np.uint8)
    first.fill(7)
    memory.grow(2 * step + 1)
    memory.grow(5)
    assert (memory.ptr, first.ptr, memory.mapped) == (start, start, 3 * step)

    values = noise(64, np.float64)
    across = memory.buffer(64, np.float64, offset=step - 256)
    oro.copy(across, values)
    assert same_bytes(across.numpy(), values)
    across[::2].fill(1.25)
    values[::2] = 1.25
    memory.close()
    assert same_bytes(across.numpy(), values)
    assert (first[:-256].numpy() == 7).all()
    with pytest.raises(oro.ClosedError):
        memory.grow(1)


@pytest.mark.needs("virtual_memory")
def test_virtual_memory_refuses_what_is_not_there():
    memory = oro.VirtualMemory(1)
    with pytest.raises(ValueError, match="call grow"):
        memory.buffer(1, np.uint8)
    with pytest.raises(ValueError, match="reserved"):
        memory.grow(memory.reserved + 1)
    memory.grow(1)
    with pytest.raises(ValueError, match="reach past"):
        memory.buffer(2, np.uint8, offset=memory.mapped - 1)
    for nbytes in (0, -1, 2**64 - 1, 2**64):
        with pytest.raises((ValueError, OverflowError)):
            oro.VirtualMemory(nbytes)


@pytest.mark.needs("virtual_memory")
def test_access_to_virtual_memory_holds_for_old_and_new_views():
    memory = make_virtual_memory(1)
    old = memory.buffer(4, np.uint8)
    old.fill(3)
    memory.set_access(oro.device(), "read")
    for view in (old, memory.buffer(4, np.uint8)):
        assert view.numpy().tolist() == [3] * 4
        with pytest.raises(ValueError, match="read-only"):
            view.fill(4)
        with pytest.raises(ValueError, match="read-only"):
            oro.copy(view, np.zeros(4, np.uint8))
    memory.set_access(oro.device(), oro.Access.NONE)
    for use in (old.numpy, lambda: memory.buffer(4, np.uint8)):
        with pytest.raises(ValueError, match="denied access"):
            use()
    memory.set_access(oro.device())
    old[1:].fill(5)
    assert old.numpy().tolist() == [3, 5, 5, 5]


@pytest.mark.layers(*STANDINS)
def test_virtual_memory_is_opened_to_peers_only():
    memory = oro.VirtualMemory(1)
    memory.set_access(oro.device(1))
    memory.grow(1)
    memory.buffer(4, np.uint8).fill(3)
    assert oro.to_device(memory.buffer(4, np.uint8), context=oro.device(1).primary_context).numpy()[0] == 3
    with pytest.raises(oro.UnsupportedError, match="peer"):
        memory.set_access(oro.device("cpu:0"))


@pytest.mark.needs("virtual_memory")
@pytest.mark.parametrize(("access", "complaint"), [("read", "read-only"), ("none", "denied access")])
def test_an_export_promises_no_access_that_was_taken_back(access, complaint):
    memory = make_virtual_memory(1)
    old = memory.buffer(4, np.uint8)
    memory.set_access(oro.device(), access)
    with pytest.raises(ValueError, match=complaint):
        old.__dlpack__(max_version=(1, 0))
    memory.set_access(oro.device(), "read")
    memory.buffer(4, np.uint8).__dlpack__(max_version=(1, 0))
