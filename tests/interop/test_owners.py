"""What keeps another library's memory alive, and when that can be collected."""

import gc
import weakref

import numpy as np
import pytest

import orochi_py as oro
from support.layers import LAYER, STANDINS
from support.stalls import held

pytestmark = pytest.mark.usefixtures("no_leak")


class Block:
    def __init__(self):
        self.memory = oro.zeros(16, np.int32)
        self.view = oro.Buffer.from_pointer(self.memory.ptr, 16, np.int32, owner=self)


class Array(np.ndarray):
    pass


class Bytes(bytearray):
    pass


def is_collected(reference):
    for _ in range(2):
        oro.device().primary_context.synchronize()
        gc.collect()
    return reference() is None


@pytest.mark.parametrize("make", [lambda: Array(4096, np.uint8), lambda: Bytes(4096)])
@pytest.mark.parametrize("take", [oro.asbuffer, oro.register_host])
def test_an_array_that_holds_its_own_views_is_collected(make, take):
    array = make()
    array.view = take(array)
    array.parts = [array.view[1:], array.view[::2]]
    array.view.fill(1)
    reference = weakref.ref(array)
    del array
    assert is_collected(reference)


def test_a_tensor_that_holds_its_own_view_is_collected(torch):
    tensor = torch.zeros(4, device="cuda" if LAYER == "gpu" else "cpu")
    tensor.view_of_ours = oro.asbuffer(tensor)
    reference = weakref.ref(tensor)
    del tensor
    assert is_collected(reference)


@pytest.mark.parametrize("keep", [lambda view: view[1:], lambda view: view.__dlpack__()])
def test_an_owner_in_a_cycle_stays_whole_while_anything_else_has_the_memory(keep):
    block = Block()
    kept, reference = keep(block.view), weakref.ref(block)
    del block
    assert not is_collected(reference)
    assert reference().memory.numpy().tolist() == [0] * 16
    del kept
    assert is_collected(reference)


@pytest.mark.layers(*STANDINS, "gpu")
def test_an_owner_in_a_cycle_stays_whole_until_the_work_has_run():
    block, stream = Block(), oro.Stream()
    reference = weakref.ref(block)
    with held(stream):
        block.view.fill(3, stream)
        del block
        gc.collect()
        assert not reference().memory.closed
    assert is_collected(reference)


@pytest.mark.parametrize("swap", [lambda old, new: old.set_(new), lambda old, new: setattr(old, "data", new)])
def test_a_view_keeps_the_storage_that_a_tensor_gives_up(torch, swap):
    device = "cuda" if LAYER == "gpu" else "cpu"
    tensors = [torch.full((1024,), 5.0, device=device) for _ in range(20)]
    views = [oro.asbuffer(tensor) for tensor in tensors]
    for tensor in tensors:
        swap(tensor, torch.zeros(8, device=device))
    bystanders = [torch.ones(1024, device=device) for _ in range(80)]
    assert not {view.ptr for view in views} & {other.data_ptr() for other in bystanders}
    assert all((view.numpy() == 5).all() for view in views)
