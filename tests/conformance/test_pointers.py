"""pointer_info, each rung of resolve_pointer, and each check of require_stream_ordered."""

import ctypes

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import in_own_process, on_own_thread
from support.objects import make_virtual_memory
from support.other_library import RawCuda, RawHip, on_cuda, on_hip, with_two_devices
from support.vendor import caches_plain_allocations

Kind = oro.MemoryKind
SIZE = 1 << 16
HOST = np.zeros(SIZE, "u1")
pools = pytest.mark.needs("memory_pools")
KINDS = [
    pytest.param({}, Kind.DEVICE, id="pool", marks=pools),
    pytest.param({"pooled": False}, Kind.DEVICE, id="plain"),
    pytest.param({"kind": "pinned"}, Kind.PINNED, id="pinned"),
    pytest.param({"kind": "managed"}, Kind.MANAGED, id="managed", marks=pytest.mark.needs("managed_memory")),
]


@pytest.mark.parametrize(("options", "kind"), KINDS)
def test_each_kind_of_memory_is_described_from_an_address_inside_it(options, kind):
    with oro.device().primary_context as context:
        buffer = oro.empty(SIZE, "u1", **options)
        inside = buffer.ptr + 100
        info = oro.pointer_info(inside)
        assert (info.kind, info.device, info.base, info.size) == (kind, context.device, buffer.ptr, SIZE)
        assert info.context is (context if options or caches_plain_allocations() else None)
        assert info.device_address == buffer.device_ptr + 100
        assert info.host_address == (None if kind is Kind.DEVICE else inside)
        assert info.is_managed is (kind is Kind.MANAGED)
        assert info.is_stream_ordered is (not options)
        same = [buffer[100:], np.uint64(inside)]
        assert {oro.pointer_info(p, backend=oro.backend()) for p in same} == {info}
        assert info != oro.pointer_info(buffer) and str(kind) in repr(info)


@pytest.mark.parametrize(("options", "kind"), KINDS)
@on_own_thread
def test_a_thread_with_no_context_can_ask_and_still_has_none(options, kind):
    buffer, before = oro.empty(SIZE, "u1", **options), oro.current_context()
    info = oro.pointer_info(buffer.ptr)
    assert (info.kind, info.device, info.size) == (kind, oro.device(), SIZE)
    assert oro.current_context() is before


@pytest.mark.parametrize(("options", "kind"), KINDS)
def test_a_freed_address_is_unregistered(options, kind):
    with oro.empty(SIZE, "u1", **options) as buffer:
        address = buffer.ptr
        assert oro.pointer_info(address).kind is kind
    oro.device().primary_context.synchronize()
    assert oro.pointer_info(address).kind is Kind.UNREGISTERED
    with pytest.raises(oro.ClosedError):
        oro.pointer_info(buffer)


@pytest.mark.parametrize("p", [0, 1, 2**64 - 1, HOST, np.array([5]), b"bytes"], ids=lambda p: repr(p)[:20])
def test_what_the_driver_does_not_know_is_unregistered(p):
    info = oro.pointer_info(p)
    assert (info.kind, info.is_managed, info.is_stream_ordered) == (Kind.UNREGISTERED, False, False)
    assert {info.device, info.context, info.base, info.size, info.device_address, info.host_address} == {None}


@pytest.mark.parametrize(
    ("p", "error"),
    [(-1, ValueError), (2**64, OverflowError), (1.0, TypeError), (True, TypeError), (None, TypeError)],
)
def test_what_is_not_a_pointer_is_refused(p, error):
    for function in (oro.pointer_info, oro.resolve_pointer, oro.require_stream_ordered):
        with pytest.raises(error):
            function(p)


@pytest.mark.needs("host_register")
def test_registered_memory_is_pinned_until_it_is_closed():
    host = np.zeros(SIZE, "u1")
    with oro.register_host(host) as registered:
        info = oro.pointer_info(host[8:])
        assert (info.kind, info.host_address) == (Kind.PINNED, host.ctypes.data + 8)
        assert info.base <= host.ctypes.data and info.size >= SIZE
        assert oro.resolve_pointer(host[8:]) == (registered.context, registered.device_ptr + 8)
    assert oro.pointer_info(host).kind is Kind.UNREGISTERED


@on_cuda
@in_own_process
def test_asking_creates_no_context():
    assert oro.pointer_info(HOST).kind is Kind.UNREGISTERED
    assert oro.current_context() is None
    raw = RawCuda()
    raw.create()
    address = raw.allocate(SIZE)
    handle = raw.pop()
    assert oro.pointer_info(address).context.handle == handle
    assert not raw.primary_is_active() and raw.current() is None


@on_own_thread
def test_resolve_prefers_the_pointers_own_context():
    owner = oro.backend().devices[-1].create_context()
    buffer = oro.empty(SIZE, "u1", context=owner, pooled=False)
    assert oro.resolve_pointer(buffer.ptr + 3) == (owner, buffer.ptr + 3)
    with oro.device().primary_context:
        resolved = oro.resolve_pointer(buffer[3:], strict=True)
    assert resolved.context is owner and resolved.address == buffer.ptr + 3


@pytest.mark.needs("memory_pools", "virtual_memory")
@on_own_thread
def test_memory_with_no_context_resolves_to_the_current_one_else_the_primary():
    device = oro.backend().devices[-1]
    primary, other = device.primary_context, device.create_context()
    for memory in (
        oro.empty(SIZE, "u1", pool=oro.MemoryPool(primary)),
        make_virtual_memory(reserved=1 << 23, context=primary),
    ):
        address = memory.ptr + 5
        assert oro.pointer_info(address).context is None
        assert oro.resolve_pointer(address) == (primary, address)
        with other:
            assert oro.resolve_pointer(address) == (other, address)


@with_two_devices
@on_own_thread
def test_a_context_of_another_device_is_taken_only_if_it_reaches_the_memory():
    here, there = (device.primary_context for device in oro.backend().devices)
    pool, mapped = oro.MemoryPool(there), make_virtual_memory(reserved=1 << 23, context=there)
    pooled = oro.empty(SIZE, "u1", pool=pool)
    with here:
        for address, source in ((pooled.ptr, pool), (mapped.ptr, mapped)):
            assert oro.resolve_pointer(address) == (there, address)
            source.set_access(here.device, "read_write")
            assert oro.resolve_pointer(address) == (here, address)


@pytest.mark.layers("cuda-standin")
def test_a_device_address_that_differs_is_a_success():
    for buffer in (oro.empty(SIZE, "u1", kind="pinned", write_combined=True), oro.register_host(HOST.copy())):
        assert buffer.device_ptr != buffer.ptr
        assert oro.resolve_pointer(buffer.ptr + 9, strict=True) == (buffer.context, buffer.device_ptr + 9)


@on_own_thread
def test_an_unknown_pointer_resolves_to_the_current_context_unless_strict():
    if oro.backend().name != "hip":
        with pytest.raises(oro.InvalidPointerError, match="no context is current"):
            oro.resolve_pointer(HOST)
    with oro.device().primary_context as context:
        assert oro.resolve_pointer(HOST) == (context, HOST.ctypes.data)
        with pytest.raises(oro.InvalidPointerError, match=f"{HOST.ctypes.data:#x}"):
            oro.resolve_pointer(HOST, strict=True)


@pytest.mark.layers("cuda-standin")
def test_any_other_driver_error_surfaces(cuda):
    with oro.device().primary_context:
        cuda.fail_call("cuPointerGetAttributes", 999)
        with pytest.raises(oro.DriverError) as caught:
            oro.resolve_pointer(HOST)
    assert (caught.value.code, caught.value.name) == (999, "CUDA_ERROR_UNKNOWN")


@pytest.mark.layers("cuda-standin")
@on_own_thread
def test_the_primary_context_is_retained_once_however_often_it_is_asked(cuda):
    buffer = oro.empty(SIZE, "u1", context=oro.device(1).create_context())
    for _ in range(100):
        assert oro.resolve_pointer(buffer.ptr).context is oro.device(1).primary_context
    assert cuda.primary_retains(1) == 1


@pools
@on_own_thread
def test_pool_memory_is_stream_ordered():
    buffer = oro.empty(SIZE, "u1")
    assert oro.require_stream_ordered(buffer.ptr + 1) == buffer.ptr + 1
    assert oro.require_stream_ordered(buffer[2:], buffer.context) == buffer.ptr + 2


@pytest.mark.needs("managed_memory", "virtual_memory")
def test_the_check_that_failed_is_named():
    mapped = make_virtual_memory(reserved=1 << 23)
    for p, reason in (
        (HOST, "not memory that the driver knows"),
        (oro.empty(8, "u1", kind="pinned"), "not device memory: it is pinned"),
        (oro.empty(8, "u1", kind="managed"), "not device memory: it is managed"),
        (oro.empty(8, "u1", pooled=False), "not from a stream-ordered pool"),
        (mapped.ptr, "not from a stream-ordered pool"),
    ):
        with pytest.raises(oro.InvalidPointerError, match=reason):
            oro.require_stream_ordered(p)


@with_two_devices
def test_pool_memory_of_another_device_is_refused_even_if_it_is_reachable():
    here, there = (device.primary_context for device in oro.backend().devices)
    pool = oro.MemoryPool(there)
    pool.set_access(here.device, "read_write")
    with pytest.raises(oro.InvalidPointerError, match=f"is on {there.device}, not on the device of"):
        oro.require_stream_ordered(oro.empty(8, "u1", pool=pool), here)


@pytest.mark.layers("cuda-standin")
def test_pool_memory_that_its_own_device_cannot_reach_is_refused(cuda):
    pool = oro.MemoryPool()
    buffer = oro.empty(8, "u1", pool=pool)
    assert cuda.lib.cuda_standin_seal_pool(ctypes.c_void_p(pool.handle)) == 0
    with pytest.raises(oro.InvalidPointerError, match="is not reachable from"):
        oro.require_stream_ordered(buffer)
    with pytest.raises(oro.InvalidPointerError, match="cannot be reached from"):
        oro.resolve_pointer(buffer)


@pytest.mark.layers("hip-standin")
def test_hip_cannot_take_back_access_to_a_pool():
    pool = oro.MemoryPool()
    for access in ("none", "read_write"):
        pool.set_access(oro.device(1), access)
    with pytest.raises(oro.UnsupportedError, match="hipMemPoolSetAccess"):
        pool.set_access(oro.device(1), "none")


@on_cuda
def test_cuda_knows_a_foreign_pool_pointer():
    raw = RawCuda()
    with oro.device().primary_context:
        address = raw.get("cuMemAllocAsync", SIZE, 0)
        assert oro.require_stream_ordered(address) == address
        raw.call("cuMemFreeAsync", address, 0)


@on_hip
def test_hip_cannot_tell_whether_a_foreign_pointer_is_from_a_pool():
    raw = RawHip()
    address = raw.allocate(SIZE)
    info = oro.pointer_info(address)
    assert (info.kind, info.size, info.is_stream_ordered) == (Kind.DEVICE, SIZE, None)
    with pytest.raises(oro.UnsupportedError, match="cannot tell"):
        oro.require_stream_ordered(address)
    raw.free(address)
