"""The transfer engine, forced on in a process of its own whatever the number of cores."""

import pytest

from support.layers import ASYNCHRONOUS
from support.process import run_python

pytestmark = pytest.mark.layers(*ASYNCHRONOUS)

PRELUDE = """
from functools import partial
import numpy as np
from orochi_py._core import _staging_bytes
from support.endpoints import noise, same_bytes
from support.isolation import on_threads
from support.stalls import stalled

MIB = 1 << 20
device = oro.device()
values = noise(38 * MIB)

def round_trip(size, host_offset=0, device_offset=0, context=None, stream=None):
    buffer = oro.zeros(size + 16, np.uint8, context=context)
    part, inside = values[host_offset : host_offset + size], slice(device_offset, device_offset + size)
    oro.copy(buffer[inside], part, stream=stream)
    back = np.zeros(size + 16, np.uint8)
    oro.copy(back[host_offset : host_offset + size], buffer[inside], stream=stream)
    buffer.synchronize()
    assert np.array_equal(back[host_offset : host_offset + size], part), (size, host_offset, device_offset)
    assert not back[:host_offset].any() and not back[host_offset + size :].any()
    assert not buffer[:device_offset].numpy().any() and not buffer[inside.stop :].numpy().any()
"""


def run(code, threads=3):
    run_python(PRELUDE + code, OROCHI_COPY_THREADS=threads)


def test_large_copies_pass_through_bounded_slots():
    run("""
round_trip(100_000)
oro.copy(oro.empty(8 * MIB, np.uint8), oro.zeros(8 * MIB, np.uint8, kind="pinned"))
assert _staging_bytes(device) == 0
round_trip(37 * MIB + 13, 3, 5)
held = _staging_bytes(device)
assert 0 < held <= 64 * MIB
for size, host_offset, device_offset in [(2 * MIB, 0, 0), (2 * MIB + 1, 1, 0), (5 * MIB - 1, 0, 7)]:
    round_trip(size, host_offset, device_offset)
    round_trip(size, device_offset, host_offset, stream=oro.Stream())

grid = values[: 6 * MIB].view(np.float64).reshape(768, -1)
assert same_bytes(oro.to_device(grid.T)[::-1, ::2].numpy(), grid.T[::-1, ::2])

contexts = [None, device.create_context(), None, oro.backend().devices[-1].primary_context]
on_threads(*(partial(round_trip, 3 * MIB + i, i, 2 * i, context) for i, context in enumerate(contexts)))
assert _staging_bytes(device) == held

if device.supports("separate_contexts"):
    round_trip(3 * MIB, context=contexts[1])
    contexts[1].close()
    assert _staging_bytes(device) == 0
round_trip(3 * MIB)
assert _staging_bytes(device) == held

buffer, stream = oro.zeros(3 * MIB, np.uint8), oro.Stream()
with stalled(stream):
    buffer.fill(7, stream=stream)
    assert (buffer.numpy() == 7).all()
with stalled(stream):
    buffer.fill(8, stream=stream)
    oro.copy(buffer, values[: 3 * MIB])
assert same_bytes(buffer.numpy(), values[: 3 * MIB])
""")


def test_no_threads_means_the_drivers_own_copy():
    run("round_trip(5 * MIB); assert _staging_bytes(device) == 0", threads=0)


@pytest.mark.layers("cuda-standin")
def test_the_engine_recovers_from_failures():
    run("""
import pytest
from support.standin import standin
cuda = standin()
cuda.fail_call("cuMemHostAlloc", 2)
round_trip(3 * MIB)
assert cuda.fired()
buffer = oro.empty(9 * MIB, np.uint8)
for copy in (lambda: oro.copy(buffer, values[: 9 * MIB]), buffer.numpy):
    cuda.fail_call("cuEventRecord", 999, nth=5)
    with pytest.raises(oro.DriverError):
        copy()
    round_trip(3 * MIB + 1)
assert not cuda.violations()
""")
