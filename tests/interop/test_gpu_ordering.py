"""Order against torch, CuPy and JAX on a real GPU.

Each producer is slow. A control makes the same launch by raw address, for which nothing waits, and must
read stale data: so the test would fail if the wait were taken out.
"""

import weakref

import numpy as np
import pytest

import orochi_py as oro

pytestmark = pytest.mark.layers("gpu")

N = 256
SLOW = 200_000_000  # Clock cycles: about a tenth of a second.
FRESH, STALE = [1] * N, [0] * N


class Torch:
    def __init__(self, torch):
        self.torch, self.using, self.from_dlpack = torch, torch.cuda.stream, torch.from_dlpack
        self.new_stream = torch.cuda.Stream

    def zeros(self):
        return self.torch.zeros(N, device="cuda")

    def wrap(self, stream):
        return self.torch.cuda.ExternalStream(stream.handle)


class CuPy:
    def __init__(self, cupy):
        self.cupy, self.using, self.from_dlpack = cupy, lambda stream: stream, cupy.from_dlpack

    def new_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def zeros(self):
        return self.cupy.zeros(N, np.float32)

    def wrap(self, stream):
        return self.cupy.cuda.Stream.from_external(stream)


class InterfaceOnly:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def settle():
    oro.device().primary_context.synchronize()


def address(array):
    return oro.asbuffer(array).ptr


def stream_that_overtakes(make_stream, reads_stale):
    """The control. Streams share a few hardware queues, so one may be stuck behind the producer by chance."""
    streams = [make_stream() for _ in range(4)]
    for stream in streams:
        if reads_stale(stream):
            return stream
    pytest.fail("the control never read stale data, so this test could not see a missing wait")


class Race:
    """`source` turns from 0 to 1 late on the library's `side` stream, and is read into `seen`."""

    def __init__(self, library, kernels):
        self.library, self.kernels, self.side = library, kernels, library.new_stream()
        self.source, self.seen = library.zeros(), library.zeros()
        self.raw = address(self.seen), address(self.source)
        self.start()  # Loads the library's kernels, which waits for the device.
        self.ours = stream_that_overtakes(oro.Stream, self.reads_stale)
        self.start()

    def start(self):
        settle()
        self.source *= 0
        self.seen *= 0
        settle()
        with self.library.using(self.side):
            self.kernels.spin[1, 1, self.side](SLOW)
            self.source += 1
        self.produced = oro.Event().record(self.side)

    def reads_stale(self, stream):
        self.start()
        self.kernels.assign[1, N, stream](*self.raw, N)
        return self.result() == STALE

    def result(self):
        settle()
        return self.seen.tolist()


@pytest.fixture(params=["torch", "cupy"])
def library(request):
    return {"torch": Torch, "cupy": CuPy}[request.param](request.getfixturevalue(request.param))


@pytest.fixture
def race(library, kernels):
    yield Race(library, kernels)
    settle()


@pytest.mark.parametrize("named", [False, True])
def test_a_launch_comes_after_the_producer_with_no_host_wait(race, library, kernels, named):
    with library.using(race.side):
        kernels.assign[1, N, race.ours if named else None](race.seen, race.source, N)
    assert not race.produced.done
    assert race.result() == FRESH


def test_a_view_makes_its_stream_wait(race, library, kernels):
    with library.using(race.side):
        view = oro.asbuffer(race.source, stream=race.ours)
    kernels.assign[1, N, race.ours](race.raw[0], view.ptr, N)
    assert not race.produced.done
    assert race.result() == FRESH


def test_a_copy_comes_after_the_producer(race, library):
    host = np.zeros(N, np.float32)
    with library.using(race.side):
        oro.copy(host, race.source)
    assert host.tolist() == FRESH


def test_a_launch_that_mixes_a_buffer_in_is_ordered_both_ways(race, library, kernels):
    buffer = oro.zeros(N, np.float32)
    with library.using(race.side):
        kernels.assign[1, N](buffer, race.source, N)
    assert not race.produced.done
    assert buffer.numpy().tolist() == FRESH

    kernels.spin[1, 1, race.ours](SLOW)
    buffer.fill(2, stream=race.ours)
    with library.using(race.side):
        kernels.assign[1, N](race.seen, buffer, N)
    assert race.result() == [2] * N


def test_a_view_of_another_stream_does_not_lead_a_launch_astray(race, library, kernels):
    view = oro.asbuffer(race.seen)
    with library.using(race.side):
        kernels.assign[1, N](view, race.source, N)
    assert race.result() == FRESH


def test_the_array_interface_is_ordered_both_ways(cupy, kernels):
    race = Race(CuPy(cupy), kernels)
    with race.side:
        kernels.spin[1, 1, race.ours](2 * SLOW)
        kernels.assign[1, N, race.ours](race.raw[0], InterfaceOnly(race.source), N)
        race.source *= 0  # It would come first, if its stream were not held back.
    assert race.result() == FRESH
    race.start()
    with race.side:
        kernels.assign[1, N, race.ours](race.raw[0], InterfaceOnly(race.source), N)
    assert race.result() == FRESH


def test_an_export_comes_after_our_work(race, library, kernels):
    buffer = oro.zeros(N, np.float32)

    def read(take):
        settle()
        buffer.fill(0)
        race.seen *= 0
        settle()
        kernels.spin[1, 1, race.ours](SLOW)
        buffer.fill(1, stream=race.ours)
        with library.using(race.side):
            kernels.assign[1, N](race.seen, take(), N)
        return race.result()

    assert read(lambda: buffer.ptr) == STALE
    assert read(lambda: library.from_dlpack(buffer)) == FRESH


def test_an_array_lives_until_the_kernel_ends(library, kernels):
    stream, seen, source = oro.Stream(), oro.zeros(N, np.float32), library.zeros()
    source += 1
    alive, pointer = weakref.ref(source), address(source)
    settle()
    kernels.spin[1, 1, stream](SLOW)
    kernels.assign[1, N, stream](seen, source, N)
    del source
    assert pointer not in [address(other) for other in [library.zeros() for _ in range(4)]]
    stream.synchronize()
    assert seen.numpy().tolist() == FRESH
    assert alive() is None


def test_our_stream_can_be_their_current_one(library, kernels):
    stream, source, seen = oro.Stream(), library.zeros(), library.zeros()
    source += 1
    seen += source
    settle()
    with library.using(library.wrap(stream)):
        kernels.spin[1, 1, stream](SLOW)
        source += 1
        kernels.spin[1, 1](2 * SLOW)  # A launch that strayed to the default stream would come too late.
        kernels.add[1, N](source, source, N)
        seen += source
    settle()
    assert seen.tolist() == [5] * N


def test_a_launch_comes_after_jax(jax, kernels):
    jnp, size = jax.numpy, 8192

    def add_one_slowly(x, matrix):
        for _ in range(6):
            matrix = jnp.dot(matrix, matrix, precision="highest")
        return x + jnp.round(matrix.sum() / size)

    produce = jax.jit(add_one_slowly, donate_argnums=0)
    matrix, seen = jnp.full((size, size), 1 / size, jnp.float32), oro.zeros(N, np.float32)

    def read(stream, by_address=False):
        x = jnp.zeros(N, jnp.float32).block_until_ready()
        pointer = x.unsafe_buffer_pointer()  # The result takes over the donated memory.
        seen.fill(0)
        settle()
        result = produce(x, matrix)
        kernels.assign[1, N, stream](seen, pointer if by_address else result, N)
        assert result.tolist() == FRESH
        return seen.numpy().tolist()

    read(None)
    stream = stream_that_overtakes(oro.Stream, lambda stream: read(stream, by_address=True) != FRESH)
    assert read(stream) == FRESH
    assert read(None) == FRESH


def test_jax_comes_after_our_work(jax, kernels):
    stream = oro.Stream()
    for value in (1, 2):  # The first round compiles.
        buffer = oro.zeros(N, np.float32)
        kernels.spin[1, 1, stream](SLOW)
        buffer.fill(value, stream=stream)
        assert (2 * jax.numpy.from_dlpack(buffer)).tolist() == [2 * value] * N


LATE_FILL = oro.Program("""
__global__ void late_fill(float* p, long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {}
    p[threadIdx.x] = 1;
}""")


def late_fills(torch, make):
    """Gives tensors that a slow kernel is filling, on several streams: two may share a hardware queue."""
    fill = LATE_FILL.kernel("late_fill")[1, N]
    fill(torch.zeros(N, device="cuda"), 0)
    for stream in [torch.cuda.Stream() for _ in range(4)]:
        tensors = [make()]
        settle()
        with torch.cuda.stream(stream):
            fill(tensors[0], SLOW)
        yield tensors.pop()


def test_a_launch_on_torchs_stream_is_waited_for_under_another(torch):
    for tensor in late_fills(torch, Torch(torch).zeros):
        seen = np.empty(N, np.float32)
        oro.copy(seen, tensor)
        assert seen.tolist() == FRESH


@pytest.mark.parametrize("whose", ["ours", "cupy"])
def test_a_tensor_over_another_librarys_memory_lives_until_the_kernel_ends(torch, cupy, whose):
    zeros = (lambda: oro.zeros(N, np.float32)) if whose == "ours" else CuPy(cupy).zeros
    for tensor in late_fills(torch, lambda: torch.from_dlpack(zeros())):
        del tensor
        bystanders = [zeros() for _ in range(8)]
        settle()
        assert not any(oro.asbuffer(other).numpy().any() for other in bystanders)
