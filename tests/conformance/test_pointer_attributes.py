"""Pointer and range attributes: one vocabulary and full widths, whatever the vendor writes."""

import pytest

import orochi_py as oro
from support.isolation import on_own_thread
from support.other_library import with_two_devices
from support.vendor import caches_plain_allocations

P, R, Kind = oro.PointerAttribute, oro.RangeAttribute, oro.MemoryKind
SIZE = 1 << 16
UNSUPPORTED_ON_HIP = {
    P.P2P_TOKENS,
    P.IS_LEGACY_IPC_CAPABLE,
    P.ALLOWED_HANDLE_TYPES,
    P.IS_GPU_DIRECT_RDMA_CAPABLE,
}
FLAGS = {P.SYNC_MEMOPS, P.MAPPED} | {member for member in P if member.name.startswith("IS_")}
TYPES = {P.CONTEXT: oro.Context, P.MEMORY_TYPE: Kind, P.P2P_TOKENS: tuple, P.ACCESS_FLAGS: oro.Access}
TYPES |= dict.fromkeys(FLAGS, bool)
managed = pytest.mark.needs("managed_advice")


@pytest.fixture(params=[{}, {"pooled": False}, {"kind": "pinned"}, {"kind": "managed"}], ids=str)
def buffer(request):
    return oro.empty(SIZE, "u1", **request.param)


def test_every_attribute_is_typed_or_does_not_apply(buffer):
    for attribute in P:
        try:
            value = oro.pointer_attribute(buffer, attribute)
        except oro.UnsupportedError:
            assert oro.backend().name == "hip" and attribute in UNSUPPORTED_ON_HIP
            continue
        assert value is None or type(value) is TYPES.get(attribute, int), attribute


@on_own_thread
def test_attributes_agree_with_pointer_info_even_on_a_thread_with_no_context(buffer):
    inside, before = buffer.ptr + 64, oro.current_context()
    info = oro.pointer_info(inside)
    is_from_a_pool = info.is_stream_ordered and not caches_plain_allocations()
    expected = {
        P.CONTEXT: info.context,
        P.MEMORY_TYPE: buffer.kind,
        P.DEVICE_POINTER: buffer.device_ptr + 64,
        P.HOST_POINTER: info.host_address,
        P.IS_MANAGED: info.is_managed,
        P.DEVICE_ORDINAL: 0,
        P.RANGE_START_ADDR: buffer.ptr,
        P.RANGE_SIZE: SIZE,
        P.ACCESS_FLAGS: oro.Access.READ_WRITE,
        P.MEMPOOL_HANDLE: buffer.context.memory_pool.handle if is_from_a_pool else None,
    }
    assert dict(zip(expected, oro.pointer_attributes(inside, expected), strict=True)) == expected
    assert {each: oro.pointer_attribute(inside, each.name) for each in expected} == expected
    assert oro.current_context() is before


@with_two_devices
def test_a_current_context_that_cannot_reach_the_memory_is_told_so():
    pool = oro.MemoryPool(oro.device(1).primary_context)
    buffer = oro.empty(SIZE, "u1", pool=pool)
    with oro.device(0).primary_context:
        asked = [P.DEVICE_ORDINAL, P.DEVICE_POINTER, P.ACCESS_FLAGS]
        assert oro.pointer_attributes(buffer, asked) == [1, None, oro.Access.NONE]


def test_buffer_ids_tell_allocations_apart():
    first, second = (oro.empty(SIZE, "u1", pooled=False) for _ in range(2))
    ids = [oro.pointer_attribute(p, P.BUFFER_ID) for p in (first, first[9:], second)]
    assert ids[0] == ids[1] != ids[2]


def test_five_gib_reads_as_five_gib():
    size = 5 << 30
    if oro.device().primary_context.memory_info().free < size:
        pytest.skip("the device has under 5 GiB free")
    with oro.empty(size, "u1", pooled=False) as buffer:
        last = buffer.ptr + size - 1
        assert oro.pointer_info(last).size == size
        assert oro.pointer_attributes(last, [P.RANGE_SIZE, P.RANGE_START_ADDR]) == [size, buffer.ptr]


@on_own_thread
def test_sync_memops_is_set():
    buffer = oro.empty(SIZE, "u1", pooled=False)
    for value in (True, 0):
        oro.set_pointer_attribute(buffer, P.SYNC_MEMOPS, value)
        assert oro.pointer_attribute(buffer, P.SYNC_MEMOPS) is bool(value)
    with pytest.raises(ValueError, match="true or false"):
        oro.set_pointer_attribute(buffer, P.SYNC_MEMOPS, 2)
    with pytest.raises(ValueError, match="only pointer attribute that can be set"):
        oro.set_pointer_attribute(buffer, P.RANGE_SIZE, 1)


def test_an_attribute_may_be_given_by_a_number_that_we_do_not_know():
    buffer = oro.empty(SIZE, "u1")
    assert oro.pointer_attributes(buffer, [12, 9999]) == [SIZE, None]
    for wrong, error in (("size", ValueError), (R.READ_MOSTLY, TypeError), (1.0, TypeError)):
        with pytest.raises(error):
            oro.pointer_attribute(buffer, wrong)


def test_an_unknown_pointer_is_an_error_in_a_batch_too():
    for call in (
        lambda: oro.pointer_attribute(64, P.MEMORY_TYPE),
        lambda: oro.pointer_attributes(64, [P.ACCESS_FLAGS]),
        lambda: oro.set_pointer_attribute(64, P.SYNC_MEMOPS, True),
        lambda: oro.range_attributes(64, 1, [R.READ_MOSTLY]),
    ):
        with pytest.raises(oro.InvalidPointerError, match="0x40"):
            call()


@pytest.mark.layers("hip-standin")
def test_a_batch_hides_no_failure():
    with pytest.raises(oro.UnsupportedError, match="pointer attribute 5"):
        oro.pointer_attributes(oro.empty(8, "u1"), [P.RANGE_SIZE, P.P2P_TOKENS])


@managed
@on_own_thread
def test_range_attributes_follow_advice_and_prefetches():
    device, buffer = oro.device(), oro.empty(SIZE, "u1", kind="managed")
    assert oro.range_attributes(buffer, SIZE, R) == [False, None, [], None]
    buffer.advise("set_preferred_location", device)
    buffer.advise("set_accessed_by", device)
    buffer.prefetch(device)
    buffer.advise("set_read_mostly")
    buffer.synchronize()
    assert oro.range_attributes(buffer.ptr, SIZE, R) == [True, device, [device], device]
    buffer.advise("set_preferred_location", None)
    assert oro.range_attribute(buffer, SIZE, R.PREFERRED_LOCATION) == "host"


@managed
def test_a_range_must_be_managed_and_within_its_allocation():
    buffer = oro.empty(SIZE, "u1", kind="managed")
    for p, nbytes in ((buffer, 0), (buffer, SIZE + 1), (buffer[1:], SIZE), (buffer, 2**64 - 1), (buffer, -1)):
        with pytest.raises(ValueError):
            oro.range_attribute(p, nbytes, R.READ_MOSTLY)
    with pytest.raises(oro.InvalidPointerError, match="not managed"):
        oro.range_attribute(oro.empty(8, "u1"), 8, R.READ_MOSTLY)
