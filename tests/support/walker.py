"""One thread of the random walk that tests/walk.py runs: its moves, and NumPy's account of what they do.

A walker keeps the rules of docs/memory.md, so any wrong value, error, warning, leak or hang is the library's.
"""

import contextlib
import gc
import queue
import random
import threading
import time

import numpy as np

import orochi_py as oro
from support.layers import RUNS_KERNELS

SOURCE = """
__global__ void scramble(unsigned* x, const unsigned* y, unsigned salt) {
    x[threadIdx.x] = x[threadIdx.x] * 5 + y[threadIdx.x] + salt;
}"""
SHAPE = ROWS, COLUMNS = 12, 32
PLACEMENTS = {
    "pool": (10, {}),
    "plain": (1, {"pooled": False}),
    "pinned": (2, {"kind": "pinned"}),
    "managed": (1, {"kind": "managed"}),
}
MOVES = {}


def move(weight):
    def enlist(method):
        MOVES[method] = weight
        return method

    return enlist


class Commons:
    """What the walkers of one run share."""

    def __init__(self, kernel):
        self.kernel = kernel
        self.gifts = queue.SimpleQueue()  # Arrays for another thread to go on with.
        self.garbage = queue.SimpleQueue()  # Objects for another thread to drop.
        self.stream = oro.Stream()  # Any thread uses it at any time, while any other may capture it.
        self.capturing = threading.Lock()


class Array:
    def __init__(self, buffer, expected):
        self.buffer, self.expected = buffer, expected
        self.last_named = None  # Only named streams need ordering by hand.


class Walker:
    def __init__(self, seed, commons):
        self.dice, self.commons = random.Random(seed), commons
        self.streams = [oro.Stream() for _ in range(3)]
        self.arrays, self.graphs = [], []
        self.callbacks_run, self.callbacks_owed, self.steps = [], 0, 0

    def walk(self, deadline):
        while time.monotonic() < deadline:
            self.steps += 1
            if len(self.arrays) < 3:
                self.allocate()
            elif len(self.arrays) > 10:
                self.discard()
            else:
                self.dice.choices(list(MOVES), list(MOVES.values()))[0](self)
        for array in self.arrays:
            self.expect(array.buffer.numpy(), array.expected, array)

    def expect(self, found, expected, array):
        wrong = np.count_nonzero(found != expected)
        assert not wrong, f"step {self.steps}: {wrong} of {found.size} elements of {array.buffer} are wrong"

    def chance(self, probability):
        return self.dice.random() < probability

    def values(self, shape):
        return np.random.default_rng(self.dice.getrandbits(32)).integers(0, 2**32, shape, np.uint32)

    def window(self, shape, steps):
        """An index that picks elements of that shape out of an array."""
        index = []
        for count, size in zip(shape, SHAPE, strict=True):
            step = self.dice.choice(steps)
            low = self.dice.randint(0, size - 1 - (count - 1) * abs(step))
            high = low + (count - 1) * abs(step)
            index.append(
                slice(low, high + 1, step) if step > 0 else slice(high, low - 1 if low else None, step)
            )
        return tuple(index)

    def window_shape(self):
        return self.dice.randint(1, ROWS // 2), self.dice.randint(1, COLUMNS // 2)

    def stream_for(self, *arrays):
        """None, or a stream that has been put behind the arrays' earlier named ones."""
        if self.chance(0.3):
            return None
        stream = self.dice.choice(self.streams)
        for array in arrays:
            earlier, array.last_named = array.last_named, stream
            if earlier is None or earlier is stream:
                continue
            way = self.dice.randrange(8)
            if way == 0:
                earlier.synchronize()
            else:
                stream.wait(earlier.record() if way < 4 else earlier)
        return stream

    def queue_operation(self, target, source, stream, steps):
        """Queues or records one, and gives the function that does the same to the expected values."""
        into, out_of, salt = target.expected, source.expected, self.dice.getrandbits(32)
        shape = self.window_shape()
        here, there = self.window(shape, steps), self.window(shape, steps)
        kind = self.dice.randrange(3)
        if kind == 0:
            target.buffer[here].fill(salt, stream=stream)
            return lambda: into[here].fill(salt)
        if kind == 1:
            oro.copy(target.buffer[here], source.buffer[there], stream=stream)
            return lambda: np.copyto(into[here], out_of[there].copy())
        row, other = self.dice.sample(range(ROWS), 2)
        self.commons.kernel[1, COLUMNS, stream](target.buffer[row], source.buffer[other], salt)
        scrambled = lambda: into[row] * np.uint32(5) + out_of[other] + np.uint32(salt)  # noqa: E731
        return lambda: np.copyto(into[row], scrambled() if RUNS_KERNELS else into[row])

    def queue_callback(self, stream):
        run, delay = self.callbacks_run, 0.001 if self.chance(0.25) else 0
        last_reference = oro.empty(8, np.uint32) if self.chance(0.25) else None
        stream.add_callback(lambda _=last_reference: (time.sleep(delay), run.append(None)))

        def owe():
            self.callbacks_owed += 1

        return owe

    @move(6)
    def allocate(self):
        names = [name for name in PLACEMENTS if name != "managed" or oro.device().supports("managed_memory")]
        name = self.dice.choices(names, [PLACEMENTS[name][0] for name in names])[0]
        options = {**PLACEMENTS[name][1], "stream": self.stream_for()}
        if self.chance(0.5):
            self.arrays.append(Array(oro.zeros(SHAPE, np.uint32, **options), np.zeros(SHAPE, np.uint32)))
        else:
            values = self.values(SHAPE)
            self.arrays.append(Array(oro.to_device(values.copy(), **options), values))

    @move(14)
    def operate(self):
        target, source = self.dice.choices(self.arrays, k=2)
        self.queue_operation(target, source, self.stream_for(target, source), (1, 1, 2, -1, -2))()

    @move(3)
    def upload(self):
        array, shape = self.dice.choice(self.arrays), self.window_shape()
        here, values = self.window(shape, (1, 2, -1)), self.values(shape)
        oro.copy(array.buffer[here], values.copy(), stream=self.stream_for(array))
        array.expected[here] = values

    @move(5)
    def download(self):
        array = self.dice.choice(self.arrays)
        here = self.window(self.window_shape(), (1, 2, -1)) if self.chance(0.5) else ...
        stream = self.stream_for(array)
        if stream is None:
            return self.expect(array.buffer[here].numpy(), array.expected[here], array)
        found = ~array.expected[here]
        oro.copy(found, array.buffer[here], stream=stream)
        way = self.dice.randrange(3)
        while way == 0 and not stream.done:
            time.sleep(0)
        if way != 0:
            (stream if way == 1 else stream.record()).synchronize()
        return self.expect(found, array.expected[here], array)

    @move(2)
    def call_back(self):
        self.queue_callback(self.dice.choice(self.streams))()

    @move(4)
    def capture(self):
        origin, branch = self.dice.sample(self.streams, 2)
        arrays, effects = self.dice.sample(self.arrays, 2), []
        with origin.capture() as graph:
            for _ in range(self.dice.randrange(5)):
                stream = branch if self.chance(0.3) else origin
                if stream is branch:
                    branch.wait(origin)
                if self.chance(0.15):
                    effects.append(self.queue_callback(stream))
                else:
                    effects.append(self.queue_operation(*self.dice.sample(arrays, 2), stream, (1,)))
                if stream is branch:
                    origin.wait(branch)
        self.graphs.append((graph, arrays, effects))
        if len(self.graphs) > 3:
            self.commons.garbage.put(self.graphs.pop(0)[0])

    @move(4)
    def replay(self):
        for graph, arrays, effects in self.dice.sample(self.graphs, min(1, len(self.graphs))):
            graph.launch(self.stream_for(*arrays))
            for effect in effects:
                effect()

    @move(5)
    def discard(self):
        array = self.arrays.pop(self.dice.randrange(len(self.arrays)))
        self.graphs = [entry for entry in self.graphs if array not in entry[1]]
        way = self.dice.randrange(4)
        if way == 0:
            self.commons.gifts.put(array)
        elif way == 1:
            self.commons.garbage.put(array.buffer.T)
        else:
            array.buffer.close()

    @move(2)
    def accept_a_gift(self):
        with contextlib.suppress(queue.Empty):
            array = self.commons.gifts.get_nowait()
            # It names no stream, so it comes after those of the thread that gave it.
            array.buffer[0].fill(1)
            array.expected[0], array.last_named = 1, None
            self.arrays.append(array)

    @move(6)
    def drop_garbage(self):
        with contextlib.suppress(queue.Empty):
            for _ in range(60):
                self.commons.garbage.get_nowait()
        if self.chance(0.002):
            gc.collect()

    @move(2)
    def capture_under_frees(self):
        stream = self.dice.choice(self.streams)
        for _ in range(30):
            self.commons.garbage.put(oro.empty(16, np.uint32, stream=stream))
        for _ in range(10):
            with stream.capture():
                time.sleep(0)

    @move(1)
    def replace_a_stream(self):
        old, new = self.streams.pop(0), oro.Stream(priority=self.dice.choice([0, -1]))
        new.wait(old)
        for array in self.arrays:
            if array.last_named is old:
                array.last_named = new
        self.streams.append(new)
        self.commons.garbage.put(old)

    @move(0.02)
    def visit_a_context(self):
        array = self.dice.choice(self.arrays)
        with oro.device().create_context() as context:
            visitor = oro.empty(SHAPE, np.uint32, context=context)
        oro.copy(visitor, array.buffer)
        self.expect(visitor.numpy(), array.expected, array)
        self.commons.garbage.put(visitor)

    @move(4)
    def use_the_common_stream(self):
        """Each of these runs, or is recorded in another thread's graph, or is refused as a wait for that."""
        stream, scratch = self.commons.stream, oro.zeros((2, COLUMNS), np.uint32)
        way = self.dice.randrange(6)
        try:
            if way == 0:
                stream.add_callback(lambda _=scratch: None)
            elif way == 1:
                scratch.fill(1, stream=stream)
            elif way == 2:
                self.commons.kernel[1, COLUMNS, stream](scratch[0], scratch[1], 0)
            elif way == 3:
                self.commons.garbage.put(oro.zeros(16, np.uint32, stream=stream))
            else:
                (stream if way == 4 else stream.record()).synchronize()
        except ValueError as error:
            if way < 4 or "capture" not in str(error):
                raise

    @move(2)
    def capture_the_common_stream(self):
        if not self.commons.capturing.acquire(blocking=False):
            return
        try:
            with self.commons.stream.capture() as graph:
                time.sleep(0)
        finally:
            self.commons.capturing.release()
        graph.launch(self.dice.choice(self.streams))
        self.commons.garbage.put(graph)
