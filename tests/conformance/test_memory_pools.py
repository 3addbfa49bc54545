"""Memory pools, and running out of memory."""

import pickle

import numpy as np
import pytest

import orochi_py as oro
from support.layers import ASYNCHRONOUS, STANDINS
from support.objects import make_virtual_memory
from support.process import run_python

MIB = 1 << 20


@pytest.mark.needs("memory_pools")
def test_usage_follows_allocations(no_leak):
    pool = oro.MemoryPool()
    assert pool.usage().used == 0
    buffer = oro.zeros(MIB, np.uint8, pool=pool)
    usage = pool.usage()
    assert MIB <= usage.used <= usage.reserved <= usage.reserved_peak
    buffer.close()
    pool.trim()
    usage = pool.usage()
    assert (usage.used, usage.reserved) == (0, 0)
    assert usage.used_peak >= MIB


@pytest.mark.needs("memory_pools")
def test_the_threshold_is_bounded_by_default_and_can_be_set():
    assert oro.device().primary_context.memory_pool.release_threshold == 256 * MIB
    assert oro.MemoryPool().release_threshold == 256 * MIB
    pool = oro.MemoryPool(release_threshold=0)
    assert pool.release_threshold == 0
    pool.release_threshold = 2**64 - 1
    assert pool.release_threshold == 2**64 - 1
    with pytest.raises((ValueError, OverflowError), match="release_threshold"):
        pool.release_threshold = -1


@pytest.mark.needs("memory_pools")
@pytest.mark.layers(*ASYNCHRONOUS)
def test_idle_memory_is_kept_below_the_threshold_until_trimmed():
    pool = oro.MemoryPool()
    oro.empty(4 * MIB, np.uint8, pool=pool).close()
    pool.context.synchronize()
    assert pool.usage().reserved >= 4 * MIB
    if pool.context.backend.name == "cuda":  # HIP gives back all that is idle in the wait before a trim.
        pool.trim(keep=2**40)
        assert pool.usage().reserved >= 4 * MIB
    pool.trim()
    assert pool.usage().reserved == 0


@pytest.mark.needs("memory_pools")
def test_idle_memory_above_the_default_bound_goes_back():
    context = oro.device().primary_context
    context.memory_pool.trim()
    before = context.memory_pool.usage().reserved
    oro.empty(600 * MIB, np.uint8).close()
    context.synchronize()
    assert context.memory_pool.usage().reserved <= max(before, 256 * MIB) + 64 * MIB


@pytest.mark.needs("memory_pools")
def test_a_buffer_outlives_its_closed_pool(no_leak):
    with oro.MemoryPool() as pool:
        buffer = oro.to_device(np.arange(4), pool=pool)
    assert buffer.numpy().tolist() == [0, 1, 2, 3]
    for use in (pool.usage, pool.trim, lambda: oro.empty(1, "u1", pool=pool)):
        with pytest.raises(oro.ClosedError):
            use()


@pytest.mark.needs("memory_pools")
def test_closing_the_handle_of_a_contexts_own_pool_leaves_the_pool():
    context = oro.device().primary_context
    context.memory_pool.close()
    assert oro.zeros(2, "u1", pool=context.memory_pool).numpy().tolist() == [0, 0]


@pytest.mark.needs("memory_pools", "separate_contexts")
def test_a_pool_places_its_buffers():
    context = oro.device().create_context()
    pool = oro.MemoryPool(context)
    assert oro.empty(1, "u1", pool=pool).context is context
    with pytest.raises(ValueError, match="disagree"):
        oro.empty(1, "u1", pool=pool, stream=oro.Stream())


@pytest.mark.layers(*STANDINS)
def test_a_pool_is_opened_to_peers_only():
    pool = oro.MemoryPool()
    pool.set_access(oro.device(1))
    with pytest.raises(oro.UnsupportedError, match="peer"):
        pool.set_access(oro.device("cpu:0"))


@pytest.mark.parametrize("options", [{}, {"pooled": False}, {"pitched": True}], ids=str)
def test_too_much_memory_is_an_error_that_leaves_the_device_usable(options, no_leak):
    with pytest.raises(oro.OutOfMemoryError, match="allocating") as caught:
        oro.empty((2 * oro.device().total_memory // MIB, MIB), np.uint8, **options)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), MemoryError)
    assert oro.zeros(2, "u1", **options).numpy().tolist() == [0, 0]


@pytest.fixture
def small_device(cuda):
    """Leaves 100 MiB free."""
    oro.device().primary_context.memory_pool.trim()
    cuda.set_memory_size(cuda.memory_used() + 100 * MIB)
    yield
    cuda.set_memory_size(oro.device().total_memory)


@pytest.mark.layers("cuda-standin")
@pytest.mark.parametrize(
    "allocate",
    [
        lambda: oro.empty(80 * MIB, "u1", pooled=False),
        lambda: oro.empty((80, MIB), "u1", pitched=True),
        lambda: oro.empty(80 * MIB, "u1", pool=oro.MemoryPool()),
        lambda: oro.TextureArray((8 << 10, 10 << 10), "u1"),
        lambda: make_virtual_memory(80 * MIB),
    ],
)
def test_out_of_memory_trims_the_pool_and_tries_again(small_device, allocate):
    pool = oro.device().primary_context.memory_pool
    before = pool.usage().reserved
    oro.empty(60 * MIB, "u1").close()
    assert pool.usage().reserved > before
    allocate()
    assert pool.usage().reserved == before


@pytest.mark.layers("cuda-standin")
def test_out_of_memory_tries_only_once_more(cuda, small_device):
    cuda.clear_records()
    with pytest.raises(oro.OutOfMemoryError):
        oro.empty(200 * MIB, "u1")
    assert cuda.call_count("cuMemAllocFromPoolAsync") == 2


@pytest.mark.layers("cuda-standin")
def test_pinned_memory_runs_out_too(cuda):
    oro.empty_cache()
    cuda.fail_call("cuMemHostAlloc", 2)
    with pytest.raises(oro.OutOfMemoryError, match="pinned"):
        oro.empty(512, "u1", kind="pinned")


@pytest.mark.layers("hip-standin")
def test_the_pool_survives_a_request_that_only_partly_fits():
    code = """
        import pytest
        kept = oro.to_device([1, 2, 3])
        free = oro.device().primary_context.memory_info().free
        filler = oro.VirtualMemory(free)
        filler.grow(free - (200 << 20))
        with pytest.raises(oro.OutOfMemoryError):
            oro.empty(400 << 20, "uint8")
        assert not oro.zeros(100 << 20, "uint8")[-9:].numpy().any()
        print(kept.numpy())"""
    assert run_python(code, HSA_STANDIN_MEMORY_MIB=1024).stdout == "[1 2 3]\n"


@pytest.mark.layers("hip-standin")
def test_pools_wait_for_the_end_of_another_librarys_global_capture():
    code = """
        import ctypes, os
        hip, graph = ctypes.CDLL(os.environ["OROCHI_HIP_LIBRARY"]), ctypes.c_void_p()
        stream, pool = oro.Stream(), oro.MemoryPool()
        assert hip.hipStreamBeginCapture(ctypes.c_void_p(stream.handle), 0) == 0
        first = oro.empty(4, "int32")
        del pool
        assert hip.hipStreamEndCapture(ctypes.c_void_p(stream.handle), ctypes.byref(graph)) == 0
        first.fill(3)
        print(first.numpy(), oro.live_handles()["pool"])"""
    result = run_python(code)
    assert (result.stdout, result.stderr) == ("[3 3 3 3] 0\n", "")
