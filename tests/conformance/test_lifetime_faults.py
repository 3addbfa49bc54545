"""Each driver call of each operation fails in turn: a typed error, the context restored, nothing leaked."""

import ctypes
import itertools
import warnings

import numpy as np
import pytest

import orochi_py as oro
from support.isolation import on_own_thread
from support.other_library import RawCuda

pytestmark = pytest.mark.layers("cuda-standin")
SOURCE = "__device__ int total; __global__ void add(int* x) { total += *x; }"
PROGRAM = oro.Program(SOURCE)
HOST = np.arange(64, dtype="i4").reshape(8, 8)
UNKNOWN, OUT_OF_MEMORY = 999, 2


def device(context, **options):
    return oro.empty((8, 8), "i4", context=context, **options)


def elsewhere():
    return oro.device(1).create_context()


def nest(context):
    with context, elsewhere():
        oro.current_context()


def two_streams(context):
    first, second = oro.Stream(context), oro.Stream(context, priority=-1)
    buffer = device(context, stream=first)
    buffer.fill(1, stream=first)
    second.wait(first)
    buffer.fill(2, stream=second)
    return first.done, second.synchronize(), buffer.numpy()


def call_back(context):
    stream = oro.Stream(context)
    stream.add_callback(lambda: None)
    stream.synchronize()


def events(context):
    start, end = (oro.Event(context, timing=True).record() for _ in range(2))
    return end.done, end.elapsed_ms(start)


def graph(context):
    stream, buffer = oro.Stream(context), device(context)
    with stream.capture() as recorded:
        buffer.fill(1, stream=stream)
        PROGRAM.kernel("add")[1, 1, stream](buffer)
    recorded.launch(stream)


def module(context):
    with context:
        program = oro.Program(SOURCE)
        program.kernel("add").occupancy(32)
        program.symbol("total", "i4").numpy()


def texture(context):
    array = oro.TextureArray((8, 8), "i4", context=context)
    oro.copy(array, HOST)
    return oro.Texture(array), array.numpy()


def virtual_memory(context):
    memory = oro.VirtualMemory(1 << 23, context=context)
    memory.grow(1)
    memory.set_access(oro.device(1), "read")
    memory.grow(memory.mapped + 1)


def pool(context):
    own = oro.MemoryPool(context)
    device(context, pool=own)
    own.trim()
    own.usage()


def managed(context):
    buffer = device(context, kind="managed")
    buffer.advise("set_read_mostly")
    buffer.prefetch(context.device)
    oro.range_attributes(buffer, 4, oro.RangeAttribute)


def export(context):
    stream = oro.Stream(context)
    oro.zeros(8, "i4", context=context).__dlpack__(stream=stream.handle)


def settings(context):
    context.set_limit("stack_size", context.limit("stack_size"))
    context.flags, context.cache_config = context.flags, context.cache_config
    context.memory_info()
    context.synchronize()


OPERATIONS = {
    "create context": lambda context: elsewhere().close(),
    "nest": nest,
    "settings": settings,
    "peer access": lambda context: context.enable_peer_access(elsewhere()),
    "pointer info": lambda context: oro.pointer_info(device(context, pooled=False)),
    "resolve": lambda context: [oro.resolve_pointer(device(context, pooled=each)) for each in (True, False)],
    "stream ordered": lambda context: oro.require_stream_ordered(device(context), context),
    "attributes": lambda context: oro.pointer_attributes(device(context, pooled=False), [1, 2, 3, 16]),
    "set attribute": lambda context: oro.set_pointer_attribute(device(context, pooled=False), 6, True),
    "pooled": device,
    "plain": lambda context: device(context, pooled=False),
    "pitched": lambda context: oro.zeros((8, 8), "i4", context=context, pitched=True),
    "pinned": lambda context: device(context, kind="pinned", write_combined=True),
    "registered": lambda context: oro.register_host(HOST.copy(), context=context),
    "managed": managed,
    "pool": pool,
    "up and down": lambda context: oro.to_device(HOST, context=context).numpy(),
    "up on a stream": lambda context: oro.to_device(HOST, stream=oro.Stream(context)),
    "strided copy": lambda context: oro.copy(device(context)[::2, ::2], device(context).T[:4, :4]),
    "copy to a peer": lambda context: oro.copy(device(elsewhere()), device(context)),
    "fills": lambda context: (device(context).fill(7), device(context).view("i8")[::2].fill(2**40 + 1)),
    "streams": two_streams,
    "callback": call_back,
    "events": events,
    "graph": graph,
    "module": module,
    "launch": lambda context: PROGRAM.kernel("add")[1, 1, oro.Stream(context)](device(context)),
    "texture": texture,
    "virtual memory": virtual_memory,
    "dlpack": export,
    "array interface": lambda context: device(context).__cuda_array_interface__,
    "share": lambda context: (
        device(context, pooled=False).share(),
        oro.Event(context, interprocess=True).share(),
    ),
}


@pytest.mark.parametrize("code", [UNKNOWN, OUT_OF_MEMORY])
@pytest.mark.parametrize("name", OPERATIONS)
@on_own_thread
def test_a_fault_at_each_driver_call(cuda, name, code):
    raw, caller = RawCuda(), oro.device(1).primary_context
    caller.make_current()
    for each in oro.backend().devices:
        oro.empty_cache(each.primary_context)
    # Whatever is made once and kept for the process comes into being here.
    OPERATIONS[name](oro.device().create_context())
    for nth in itertools.count(1):
        handles, objects = oro.live_handles(), cuda.live_objects()
        context, error = oro.device().create_context(), None
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            cuda.fail_nth(nth, code)
            try:
                OPERATIONS[name](context)
            except oro.DriverError as failure:
                error = failure.call, failure.code, type(failure)
            call = cuda.fired()
            cuda.clear_faults()
            del context
        if call is None:
            break

        kind = oro.OutOfMemoryError if code == OUT_OF_MEMORY else oro.DriverError
        mode = ctypes.c_int(0)
        raw.call("cuThreadExchangeStreamCaptureMode", ctypes.byref(mode))
        # What a failed free leaves in the driver cannot be helped, but it must be told of.
        # cuMemRelease is a free too, though one that a mapping makes as it grows, and raises for.
        may_leak = call == "cuMemRelease" or any(
            "could not free" in str(warning.message) for warning in warned
        )
        checks = {
            f"raised {error}": error in (None, (call, code, kind)),
            "changed the current context": raw.current() == caller.handle,
            "left the capture mode relaxed": mode.value == 0,
            f"leaked, leaving {oro.live_handles()}": oro.live_handles() == handles,
            f"leaked, leaving {cuda.live_objects()}": may_leak or cuda.live_objects() == objects,
        }
        problems = [what for what, held in checks.items() if not held]
        assert not problems, f"when call {nth}, {call}, failed"
    assert nth > 2
