"""Work on one piece of memory through several objects, and what may not end under it."""

import time

import numpy as np
import pytest

import orochi_py as oro
from support.layers import STANDINS
from support.process import run_python
from support.stalls import held, stalled

has_queues = pytest.mark.layers(*STANDINS, "gpu")


def alias_of(buffer, owner=None):
    return oro.Buffer.from_pointer(buffer.ptr, buffer.shape, buffer.dtype, owner)


@pytest.mark.parametrize("writes_through_alias", [True, False])
@pytest.mark.parametrize("kind", ["device", "pinned"])
def test_a_read_waits_for_work_on_any_alias(kind, writes_through_alias):
    buffer, ones, stream = (
        oro.zeros(64, np.int32, kind=kind),
        oro.to_device(np.ones(64, np.int32)),
        oro.Stream(),
    )
    alias = alias_of(buffer)
    written, read = (alias, buffer) if writes_through_alias else (buffer, alias)
    with stalled(stream):
        oro.copy(written, ones, stream=stream)
        assert read[8:].numpy().all()


def test_work_from_before_the_alias_was_made_is_waited_for():
    buffer, stream = oro.zeros(64, np.int32), oro.Stream()
    with stalled(stream):
        buffer.fill(1, stream)
        assert alias_of(buffer).numpy().all()


@has_queues
def test_memory_is_not_reused_under_work_on_an_alias():
    buffer, stream = oro.zeros(64, np.int32), oro.Stream()
    with stalled(stream):
        alias_of(buffer).fill(7, stream)
        del buffer
        bystanders = [oro.zeros(64, np.int32) for _ in range(8)]
    stream.synchronize()
    assert not any(other.numpy().any() for other in bystanders)


@has_queues
@pytest.mark.needs("host_register")
def test_a_registration_outlasts_a_copy_that_was_given_the_array():
    array, ones, stream = np.zeros(1 << 16, np.int32), oro.to_device(np.ones(1 << 16, np.int32)), oro.Stream()
    with oro.register_host(array, portable=True, context=oro.device().create_context()):
        stream.add_callback(lambda: time.sleep(0.1))
        oro.copy(array, ones, stream=stream)
    assert array.all()


@pytest.mark.needs("virtual_memory", "graphs")
@pytest.mark.parametrize("access", ["none", "read"])
def test_a_graph_is_refused_while_its_memory_is_denied(access):
    memory, stream = oro.VirtualMemory(1 << 22), oro.Stream()
    memory.grow(4096)
    values = memory.buffer(1024, np.int32)
    with stream.capture() as graph:
        values.fill(7, stream)
    memory.set_access(oro.device(), access)
    with pytest.raises(ValueError, match=r"denied|read-only"):
        graph.launch(stream)
    memory.set_access(oro.device(), "read_write")
    graph.launch(stream)
    assert (values.numpy() == 7).all()


@has_queues
@pytest.mark.needs("virtual_memory")
def test_access_is_taken_back_only_after_queued_work():
    memory, stream = oro.VirtualMemory(1 << 22), oro.Stream()
    memory.grow(4096)
    with stalled(stream):
        memory.buffer(1024, np.int32).fill(7, stream)
        memory.set_access(oro.device(), "read")
        assert stream.done


@pytest.mark.layers("cuda-standin")
def test_memory_shown_through_the_array_interface_is_not_freed_under_the_consumers_work():
    buffer, other, theirs = oro.zeros(4, np.int32), oro.zeros(4, np.int32), oro.Stream()
    assert buffer.__cuda_array_interface__
    with stalled(theirs):
        other.fill(1, theirs)
        del buffer
        assert theirs.done


@has_queues
def test_a_view_of_other_bytes_waits_for_nothing():
    buffer, stream = oro.zeros(64, np.int32), oro.Stream()
    first, second = alias_of(buffer[:32]), alias_of(buffer[32:])
    second.numpy()
    with held(stream):
        first.fill(1, stream)
        second.synchronize()
        assert not stream.done


@pytest.mark.layers("cuda-standin")
def test_without_concurrent_access_the_host_waits_for_every_kernel():
    code = """
        import numpy as np
        from support.launches import PROGRAM
        from support.stalls import stalled
        managed, stream = oro.zeros(4, np.int32, kind="managed"), oro.Stream()
        with stalled(stream, 0.2):
            PROGRAM.kernel("nothing")[1, 1, stream]()
            np.asarray(managed)
            print(stream.done)"""
    assert run_python(code, CUDA_STANDIN_EXCLUSIVE_MANAGED=1).stdout == "True\n"
