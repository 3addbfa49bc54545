"""What waits for what, and dropping memory that a stalled stream has yet to use."""

import itertools
import time

import numpy as np
import pytest

import orochi_py as oro
from support.endpoints import OWN_KINDS, noise, read, same_bytes, whole_pages
from support.stalls import stalled

SIZE = 16 << 10
VALUES = noise(SIZE)
HOST_KINDS = ["pinned", "managed", "registered"]


def pooled_apart(nbytes):
    return oro.empty(nbytes, np.uint8, pool=oro.MemoryPool())


def in_own_context(nbytes):
    return oro.empty(nbytes, np.uint8, context=oro.device().create_context())


DROPPED = {
    **OWN_KINDS,
    "pitched": lambda nbytes: oro.empty((2, nbytes), np.uint8, pitched=True)[1],
    "own_pool": pooled_apart,
    "own_context": in_own_context,
    "numpy": whole_pages,
}


def check_going(kind, closes, stream_goes_first):
    source, result, stream = oro.to_device(VALUES), oro.zeros(SIZE, np.uint8), oro.Stream()
    doomed = oro.asbuffer(DROPPED[kind](SIZE))
    with stalled(stream):
        oro.copy(doomed, source, stream=stream)
        oro.copy(result, doomed, stream=stream)
        if stream_goes_first:
            del stream
        if closes:
            doomed.close()
        del doomed
        # If the memory was freed too early, this is likely to be given the same addresses.
        successor = oro.asbuffer(DROPPED[kind](SIZE))
        successor.fill(0xEE)
    assert same_bytes(result.numpy(), VALUES)
    assert (successor.numpy() == 0xEE).all()


@pytest.mark.parametrize("kind", DROPPED)
def test_memory_may_go_while_a_stream_still_uses_it(kind, no_leak):
    for closes, stream_goes_first in itertools.product([False, True], repeat=2):
        check_going(kind, closes, stream_goes_first)


def test_waiting_for_an_old_event_does_not_free_a_streams_memory():
    source, result = oro.to_device(VALUES), oro.zeros(SIZE, np.uint8)
    first, second = oro.Stream(), oro.Stream()
    second.synchronize()
    old = first.record()
    with stalled(first):
        oro.copy(result, oro.to_device(source, stream=first), stream=first)
        second.wait(old)
        successor = oro.zeros(SIZE, np.uint8, stream=second)
    assert same_bytes(result.numpy(), VALUES)
    assert not successor.numpy().any()


@pytest.mark.needs("textures")
@pytest.mark.parametrize("stream_goes_first", [False, True])
def test_a_texture_array_may_go_while_a_stream_still_uses_it(stream_goes_first, no_leak):
    source, result, stream = oro.to_device(VALUES), oro.zeros(SIZE, np.uint8), oro.Stream()
    array = oro.TextureArray((128, 128), np.uint8)
    with stalled(stream):
        oro.copy(array, source.reshape(128, 128), stream=stream)
        oro.copy(result.reshape(128, 128), array, stream=stream)
        if stream_goes_first:
            del stream
        array.close()
    assert same_bytes(result.numpy(), VALUES)


@pytest.mark.parametrize("kind", OWN_KINDS)
@pytest.mark.parametrize("way", ["numpy", "copy_to_host", "copy_on_device", "reversed", "fill"])
def test_work_with_no_stream_follows_every_stream(kind, way):
    buffer, other, stream = OWN_KINDS[kind](SIZE), oro.zeros(SIZE, np.uint8), oro.Stream()
    buffer.fill(1)
    with stalled(stream):
        buffer.fill(2, stream=stream)
        if way == "numpy":
            result = buffer.numpy()
        elif way == "fill":
            buffer.fill(3)
            result = buffer
        else:
            result = np.zeros(SIZE, np.uint8) if way == "copy_to_host" else other
            oro.copy(result, buffer[::-1] if way == "reversed" else buffer)
    stream.synchronize()
    assert (read(result) == (3 if way == "fill" else 2)).all()


@pytest.mark.parametrize("kind", HOST_KINDS)
def test_asarray_waits_for_queued_work(kind):
    buffer, stream = OWN_KINDS[kind](SIZE), oro.Stream()
    buffer.fill(0)
    with stalled(stream):
        buffer.fill(2, stream=stream)
        assert (np.asarray(buffer) == 2).all()


@pytest.mark.parametrize("kind", HOST_KINDS)
@pytest.mark.parametrize("step", [1, 2])
def test_with_no_stream_host_memory_is_done_with_on_return(kind, step):
    host, device, stream = OWN_KINDS[kind](SIZE)[::step], oro.zeros(SIZE // step, np.uint8), oro.Stream()
    array = np.asarray(host)
    with stalled(stream):
        device.fill(2, stream=stream)
        oro.copy(host, device)
        assert (array == 2).all()
    with stalled(stream):
        device.fill(3, stream=stream)
        oro.copy(device, host)
        array[...] = 4
    assert (device.numpy() == 2).all()


@pytest.mark.parametrize("step", [1, -1])
def test_a_host_array_passes_from_a_stream_to_work_with_none(step):
    source, array, stream = oro.to_device(VALUES), np.zeros(SIZE, np.uint8), oro.Stream()
    with stalled(stream):
        oro.copy(array, source, stream=stream)
        assert same_bytes(oro.to_device(array[::step]).numpy(), VALUES[::step])


def test_a_copy_into_a_buffer_waits_for_the_work_queued_on_its_array():
    source, target = oro.to_device(VALUES), oro.empty(SIZE, np.uint8)
    array, stream = np.zeros(SIZE, np.uint8), oro.Stream()
    with stalled(stream):
        oro.copy(array, source, stream=stream)
        oro.copy(target, array)
    assert same_bytes(target.numpy(), VALUES)


def test_a_copy_into_an_array_waits_for_the_work_that_reads_it():
    zeros, target = oro.zeros(SIZE, np.uint8), oro.empty(SIZE, np.uint8)
    array, stream = VALUES.copy(), oro.Stream()
    with stalled(stream):
        oro.copy(target, array, stream=stream)
        oro.copy(array, zeros)
    assert same_bytes(target.numpy(), VALUES) and not array.any()


@pytest.mark.needs("host_register")
def test_registering_an_array_remembers_the_work_queued_on_it():
    source, array, stream = oro.to_device(VALUES), whole_pages(SIZE), oro.Stream()
    with stalled(stream):
        oro.copy(array, source, stream=stream)
        assert same_bytes(oro.register_host(array).numpy(), VALUES)


@pytest.mark.parametrize("options", [{}, {"pooled": False}, {"kind": "pinned"}, {"kind": "managed"}], ids=str)
@pytest.mark.parametrize("makes", ["zeros", "to_device"])
def test_a_new_buffer_is_ready_for_any_stream(makes, options):
    first, second, source = oro.Stream(), oro.Stream(), oro.zeros(SIZE, np.uint8)
    with stalled(first):
        if makes == "zeros":
            buffer = oro.zeros(SIZE, np.uint8, stream=first, **options)
        else:
            buffer = oro.to_device(source, stream=first, **options)
        buffer[1:].fill(5, stream=second)
    assert buffer[:3].numpy().tolist() == [0, 5, 5]


def test_a_named_stream_follows_work_that_named_none():
    blocker, second = oro.Stream(), oro.Stream()
    gate, result = oro.zeros(SIZE, np.uint8), oro.zeros(SIZE, np.uint8)
    with stalled(blocker):
        gate.fill(1, stream=blocker)
        gate.fill(2)  # Which stalls the default stream too.
        buffer = oro.zeros(SIZE, np.uint8)
        buffer[1:].fill(5, stream=second)
        oro.copy(result, gate, stream=second)
    assert buffer[:3].numpy().tolist() == [0, 5, 5]
    assert (result.numpy() == 2).all()


def finishes(stream):
    deadline = time.monotonic() + 0.3
    while not stream.done and time.monotonic() < deadline:
        time.sleep(0.001)
    return stream.done


@pytest.mark.layers("cuda-standin", "gpu")
def test_two_named_streams_do_not_wait_for_each_other():
    first, second = oro.Stream(), oro.Stream()
    shared, apart = oro.zeros(SIZE, np.uint8), oro.zeros(SIZE, np.uint8)
    shared.fill(9)
    shared.synchronize()
    with stalled(first, seconds=5):
        shared[: SIZE // 2].fill(1, stream=first)
        apart.fill(1, stream=second)
        if not finishes(second) or first.done:
            pytest.skip("the driver or a tool runs these two streams one after the other")
        shared[SIZE // 2 :].fill(2, stream=second)
        assert finishes(second)
        assert not first.done
    assert shared.numpy()[SIZE // 2 - 1 :][:2].tolist() == [1, 2]


@pytest.mark.layers("cuda-standin")
def test_dropping_pool_memory_stalls_neither_the_host_nor_other_streams(cuda):
    stream, bystander = oro.Stream(), oro.zeros(8, np.uint8)
    with cuda.held(stream.handle):
        oro.empty(SIZE, np.uint8).fill(1, stream=stream)
        assert not bystander.numpy().any()
        assert not stream.done


@pytest.mark.layers("cuda-standin")
def test_a_temporary_does_not_tie_a_stream_to_the_default_one(cuda):
    buffer, array, stream = oro.to_device(VALUES), oro.TextureArray(64, np.uint8), oro.Stream()
    buffer.fill(1, stream=stream)
    with cuda.held(0, buffer.context.handle):
        oro.zeros(1, np.uint8)
        oro.copy(buffer[1:], buffer[:-1], stream=stream)
        oro.copy(array, buffer[:128:2], stream=stream)
        assert stream.done


def test_a_buffer_outlives_thousands_of_streams(no_leak):
    count = 2000
    buffer = oro.zeros(count, np.uint16)
    for index in range(count):
        buffer[index].fill(index, stream=oro.Stream())
    assert oro.live_handles()["stream"] < 10
    assert buffer.numpy().tolist() == list(range(count))


@pytest.mark.layers("cuda-standin")
def test_a_buffer_forgets_streams_that_have_finished(cuda):
    buffer, events = oro.zeros(8, np.uint8), cuda.live_objects().get("event", 0)
    for _ in range(2000):
        stream = oro.Stream()
        cuda.hold(stream.handle)
        buffer.fill(1, stream=stream)
        del stream
        cuda.release_all()
    assert cuda.live_objects().get("event", 0) < events + 20
