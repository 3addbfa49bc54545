"""A buffer and an event shared with another process."""

import pickle

import numpy as np
import pytest

import orochi_py as oro
from support.process import run_python

CHILD = """
import pickle, numpy as np
shared_view, shared_whole, shared_event = pickle.loads({handles!r})
stream = oro.Stream()
stream.wait(shared_event.open())
with shared_view.open() as view, shared_whole.open() as whole:
    assert (view.shape, view.dtype, view.kind) == ((2, 2), np.int32, oro.MemoryKind.DEVICE)
    assert view.numpy().tolist() == [[9, 11], [5, 7]], view.numpy()
    view.fill(-1, stream=stream)
    stream.synchronize()
    assert whole[2, 1].numpy() == -1
assert oro.live_handles()["buffer"] == 0
"""


@pytest.mark.needs("ipc")
def test_another_process_reads_and_writes_a_shared_view():
    values = np.arange(12, dtype=np.int32).reshape(3, 4)
    neighbour = oro.zeros(12, np.int32, pooled=False)  # So that the buffer is not the first of its block.
    buffer, event = oro.to_device(values, pooled=False), oro.Event(interprocess=True)
    oro.Stream().record(event)
    handles = buffer[:0:-1, 1::2].share(), buffer.share(), event.share()
    run_python(CHILD.format(handles=pickle.dumps(handles)))
    values[1:, 1::2] = -1
    assert buffer.numpy().tolist() == values.tolist()
    assert not neighbour.numpy().any()


@pytest.mark.needs("ipc")
def test_a_handle_is_not_for_its_own_process():
    buffer, event = oro.zeros(4, np.int32, pooled=False), oro.Event(interprocess=True)
    for shared in (buffer.share(), event.share()):
        with pytest.raises(ValueError, match="other processes"):
            pickle.loads(pickle.dumps(shared)).open()


@pytest.mark.needs("ipc", "memory_pools")
def test_what_cannot_be_shared_says_how_to_make_it():
    for options in ({}, {"kind": "pinned"}, {"kind": "managed"}):
        with pytest.raises(ValueError, match="pooled=False"):
            oro.zeros(4, np.int32, **options).share()
    with pytest.raises(ValueError, match="interprocess=True"):
        oro.Event().share()


def test_the_cpu_back_end_shares_nothing():
    device = oro.device("cpu:0")
    assert not device.supports("ipc")
    with pytest.raises(oro.UnsupportedError, match=r"(?i)ipc"):
        oro.zeros(4, np.int32, pooled=False, context=device.primary_context).share()


@pytest.mark.layers("hip-standin")
@pytest.mark.parametrize("partitions", ["1", "same-uuid"])
def test_a_shared_buffer_opens_on_its_own_partition(partitions):
    code = """
        import pickle
        from support.process import run_python
        buffer = oro.zeros(4, "int32", pooled=False, context=oro.device(1).primary_context)
        handle = pickle.dumps(buffer.share())
        print(run_python(f"import pickle; print(pickle.loads({handle}).open().device)").stdout)"""
    assert run_python(code, HSA_STANDIN_PARTITIONS=partitions).stdout.strip() == "hip:1"
