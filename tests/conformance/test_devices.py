"""Back ends and devices: one object for each, their attributes and their features."""

import re

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import in_own_process, on_new_thread
from support.other_library import with_two_devices
from support.vendor import caches_plain_allocations

A = oro.DeviceAttribute


def test_a_back_end_and_a_device_are_one_object_however_they_are_named():
    backend, device = oro.backend(), oro.device()
    assert oro.backend(backend.name) is oro.backend(f" {backend.name.upper()} ") is backend
    assert device is backend.devices[0] is oro.devices()[0] is on_new_thread(oro.device)
    for name in (0, np.int8(0), backend.name, f"{backend.name}:0", str(device), device):
        assert oro.device(name) is device


def test_a_device_describes_itself():
    for ordinal, device in enumerate(oro.backend().devices):
        assert (device.backend, device.ordinal) == (oro.backend(), ordinal)
        assert re.fullmatch(r"sm_\d+|gfx[0-9a-f]+|cpu", device.arch)
        assert device.name and device.name in repr(device)
        assert device.warp_size in (32, 64)
        assert device.total_memory >= 2**28
    assert re.match(r"\d+\.\d+", oro.backend().driver_version)


@pytest.mark.parametrize("ordinal", [-1, 1000, 2**32])
def test_an_ordinal_out_of_range_says_how_many_devices_there_are(ordinal):
    backend = oro.backend()
    for which in (ordinal, f"{backend.name}:{ordinal}"):
        with pytest.raises(IndexError, match=f"no device {ordinal}.* has {len(backend.devices)} device"):
            oro.device(which)


@pytest.mark.parametrize(
    ("which", "error"),
    [
        ("cpu:", ValueError),
        ("cpu:x", ValueError),
        ("cpu:0:0", ValueError),
        ("metal:0", oro.BackendUnavailableError),
        (2**64, OverflowError),
        (0.0, TypeError),
        (True, TypeError),
        (None, TypeError),
    ],
)
def test_what_names_no_device_is_refused(which, error):
    with pytest.raises(error):
        oro.device(which)


@pytest.mark.parametrize("name", ["metal", "cpu\0", "\udcff"])
def test_an_unknown_back_end_lists_the_choices(name):
    with pytest.raises(oro.BackendUnavailableError, match=r"auto, cuda.*hip.*cpu"):
        oro.backend(name)


def test_every_attribute_has_its_type():
    members = list(A)
    for attribute in members:
        is_flag = members.index(attribute) >= members.index(A.INTEGRATED)
        assert type(oro.device().attribute(attribute)) is (bool if is_flag else int), attribute


def test_attributes_mean_the_same_on_every_vendor():
    device = oro.device()
    assert device.attribute(A.WARP_SIZE) == device.attribute("warp_size") == device.warp_size
    assert device.attribute(A.MAX_THREADS_PER_BLOCK) == device.attribute(A.MAX_BLOCK_DIM_X) == 1024
    assert device.attribute(A.MAX_GRID_DIM_X) == 2**31 - 1
    assert 48 * 1024 <= device.attribute(A.MAX_SHARED_MEMORY_PER_BLOCK) <= 2**20
    assert 1 <= device.attribute(A.MULTIPROCESSOR_COUNT) <= 4096
    assert device.attribute(A.MANAGED_MEMORY) == device.supports(oro.Feature.MANAGED_MEMORY)


def test_a_vendors_own_number_is_not_an_attribute_or_a_feature():
    with pytest.raises(TypeError, match="DeviceAttribute"):
        oro.device().attribute(10)
    with pytest.raises(TypeError, match="Feature"):
        oro.device().supports(A.WARP_SIZE)
    with pytest.raises(ValueError, match="memory_pools"):
        oro.device().supports("teleportation")


def test_features_follow_the_vendor():
    device = oro.device()
    assert all(type(device.supports(feature)) is bool for feature in oro.Feature)
    for feature in ("separate_contexts", "cache_config", "pool_pointer_query"):
        assert device.supports(feature) == (device.backend.name != "hip")


def test_a_device_is_not_its_own_peer():
    device = oro.device()
    assert not device.can_access_peer(device)
    assert not device.can_access_peer("cpu")
    with pytest.raises(ValueError, match="own peer"):
        device.primary_context.enable_peer_access(device.primary_context)


@with_two_devices
@in_own_process
def test_peer_access_makes_memory_reachable_and_may_be_repeated():
    first, second = (device.primary_context for device in oro.backend().devices)
    buffers = [oro.empty(8, "u1", context=second, pooled=pooled) for pooled in (True, False)]
    assert first.device.can_access_peer(second.device)
    stays_open = oro.backend().name == "hip" and not caches_plain_allocations()  # As HIP's pools do.
    first.make_current()
    for change, reached in (
        (first.disable_peer_access, [False, False]),
        (first.enable_peer_access, [True, True]),
        (first.disable_peer_access, [stays_open, False]),
    ):
        change(second)
        change(second)
        assert [oro.pointer_info(buffer).device_address == buffer.ptr for buffer in buffers] == reached


@pytest.mark.layers("cuda-standin")
def test_devices_that_are_not_peers_are_refused(cuda):
    first, second = (device.primary_context for device in oro.backend().devices)
    refused = pytest.raises(oro.UnsupportedError, match="cuda:0 has no peer access to cuda:1")
    with cuda.without_peer_access(), refused:
        first.enable_peer_access(second)


@pytest.mark.layers("hip-standin")
@in_own_process
def test_two_vendors_work_in_one_process():
    amd, nvidia = oro.device("hip:1").primary_context, oro.device("cuda:1").primary_context
    with amd:
        on_amd = oro.to_device(np.arange(5))
        with nvidia:
            on_nvidia = oro.to_device(np.arange(5) * 2)
            assert (oro.current_context(), oro.current_context("hip")) == (nvidia, amd)
        assert (oro.current_context(), oro.current_context("cuda")) == (amd, None)
    for buffer, context in ((on_amd, amd), (on_nvidia, nvidia)):
        assert buffer.context is oro.resolve_pointer(buffer.ptr).context is context
        assert oro.Context.from_handle(context.handle) is context
    assert oro.pointer_info(on_nvidia.ptr, backend="hip").kind is oro.MemoryKind.UNREGISTERED
    assert list(on_amd.numpy() + on_nvidia.numpy()) == [0, 3, 6, 9, 12]
    with pytest.raises(oro.UnsupportedError, match="peer"):
        amd.enable_peer_access(nvidia)
