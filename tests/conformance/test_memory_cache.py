"""The caching allocator: what it reuses and when, what it gives back, and what it counts."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import orochi_py as oro
from support.layers import ASYNCHRONOUS
from support.process import run_python
from support.stalls import held, stalled

pytestmark = pytest.mark.needs("memory_pools")
MIB = 1 << 20


@pytest.fixture(autouse=True)
def empty_cache():
    oro.empty_cache()


def address_of(buffer):
    return oro.pointer_info(buffer).base


@pytest.mark.parametrize("kind", ["device", "pinned"])
@pytest.mark.reuses_memory
def test_a_freed_block_serves_a_like_size(kind):
    first = address_of(oro.empty(100_000, "u1", kind=kind))
    other, second = oro.empty(300_000, "u1", kind=kind), oro.empty(99_999, "u1", kind=kind)
    assert address_of(second) == first != address_of(other)


@pytest.mark.layers("cuda-standin")
@pytest.mark.parametrize("kind", ["device", "pinned"])
def test_reuse_asks_the_driver_for_no_memory(cuda, kind):
    oro.empty(4096, "u1", kind=kind)
    cuda.clear_records()
    oro.empty(4096, "u1", kind=kind)
    assert not [call for call in cuda.call_counts() if call.startswith(("cuMem", "cuEvent"))]


@pytest.mark.parametrize("kind", ["device", "pinned"])
def test_a_pointer_is_described_as_it_was_asked_for(kind):
    buffers = [oro.empty(1000 + 7 * i, "u1", kind=kind) for i in range(900 if kind == "device" else 9)]
    freed = [buffer.ptr for buffer in buffers[::2]]
    del buffers[::2]
    for _ in range(2):
        assert all(oro.pointer_info(each.ptr + 999).size == each.nbytes for each in buffers)
        assert {oro.pointer_info(address).kind for address in freed} == {oro.MemoryKind.UNREGISTERED}
        oro.empty_cache()
        freed = freed if oro.backend().name != "hip" else [1]  # HIP's pool knows its own idle memory.


@pytest.mark.layers(*ASYNCHRONOUS)
@pytest.mark.parametrize("kind", ["device", "pinned"])
@pytest.mark.parametrize("is_made_there", [False, True])
def test_a_block_with_work_on_it_goes_to_no_other_stream(kind, is_made_there):
    busy, other = oro.Stream(), oro.Stream()
    spare = [oro.empty(4096, "u1", kind=kind, stream=stream) for stream in (None, other)]
    buffer = oro.empty(4096, "u1", kind=kind, stream=busy if is_made_there else None)
    address = address_of(buffer)
    with stalled(busy, seconds=1):
        buffer.fill(1, stream=busy)
        del buffer, spare
        taken = [oro.empty(4096, "u1", kind=kind, stream=stream) for stream in (None, other)]
        assert busy.done or address not in map(address_of, taken)
    oro.device().primary_context.synchronize()
    assert address in map(address_of, [oro.empty(4096, "u1", kind=kind) for _ in range(3)])


@pytest.mark.layers(*ASYNCHRONOUS)
def test_a_stream_gets_its_own_block_back_at_once_and_others_wait_for_it():
    stream = oro.Stream()
    buffer = oro.zeros(1000, np.int32, stream=stream)
    address = address_of(buffer)
    with held(stream):
        buffer.fill(1, stream=stream)
        del buffer
        again = oro.empty(1000, np.int32, stream=stream)
        assert address_of(again) == address
        again.fill(2)
    assert set(again.numpy()) == {2}


@pytest.mark.needs("graphs")
def test_a_graphs_temporaries_are_given_to_nobody_else():
    stream, out = oro.Stream(), oro.zeros(1000, np.int32)
    with stream.capture() as graph:
        oro.copy(out, oro.full(1000, 7, np.int32, stream=stream), stream=stream)
    others = [oro.zeros(1000, np.int32, stream=each) for each in (None, stream, None, stream)]
    graph.launch(stream)
    assert set(out.numpy()) == {7}
    assert not any(each.numpy().any() for each in others)


@pytest.mark.reuses_memory
def test_the_counts_of_a_new_process():
    run_python("""
        assert oro.memory_stats() == (0, 0, 0, 0)
        kept, dropped, plain = oro.empty(1000, "u1"), oro.empty(5000, "u1"), oro.empty(64, "u1", pooled=False)
        pinned = oro.empty(1 << 20, "u1", kind="pinned")
        del dropped
        assert oro.memory_stats() == (1064, 6064, 1024 + 5120 + 64, 1024 + 5120 + 64)
        oro.empty_cache()
        assert oro.memory_stats().reserved == 1024 + 64
        del kept, plain
        oro.empty_cache()
        assert oro.memory_stats() == (0, 6064, 0, 6208)
    """)


@pytest.mark.needs("separate_contexts")
def test_each_context_has_its_own_counts():
    context, before = oro.device().create_context(), oro.memory_stats()
    with oro.empty(1000, "u1", context=context):
        assert (oro.memory_stats(context).used, oro.memory_stats()) == (1000, before)
    assert oro.memory_stats(context) == (0, 1000, 0, 1000)


@pytest.mark.reuses_memory
def test_idle_memory_is_bounded_whichever_threads_free_it():
    run_python("""
        from concurrent.futures import ThreadPoolExecutor
        oro.device().primary_context.memory_pool.release_threshold = 8 << 20
        buffers = [oro.empty((1 << 20) + (i << 17), "u1") for i in range(24)]
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(oro.Buffer.close, buffers))
        oro.empty(9 << 20, "u1")
        assert 0 < oro.memory_stats().reserved <= 8 << 20
    """)


@pytest.mark.reuses_memory
def test_one_thread_may_allocate_what_another_frees():
    before = oro.memory_stats()
    with ThreadPoolExecutor(1) as pool:
        for _ in range(50):
            pool.submit(oro.empty(MIB, "u1").close).result()
    after = oro.memory_stats()
    assert (after.used, after.reserved) == (before.used, before.reserved + MIB)


@pytest.mark.layers("cuda-standin")
@pytest.mark.parametrize("options", ["", "pooled=False", "context=oro.device().create_context()"])
def test_idle_blocks_go_when_the_device_is_full(options):
    run_python(f"""
        from support.standin import standin
        oro.empty(50 << 20, "u1")
        standin().set_memory_size(100 << 20)
        assert oro.memory_stats().reserved == 50 << 20
        kept = oro.empty(80 << 20, "u1", {options})
    """)
