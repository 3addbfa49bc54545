"""The planted bugs of tests/checks/bugs.cu: how to run each, and which check must find it.

Run as a program, it prints as JSON what each bug and its twin raise.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import orochi_py as oro

SOURCE = Path(__file__).resolve().parents[1] / "checks" / "bugs.cu"


class Bug(NamedTuple):
    kind: str
    run: Callable  # Takes the Kernels, and whether to have the bug.
    kernel: str  # The one that the finding names; empty if it is a copy's or a fill's.
    place: str  # Part of the finding's text.


BUGS = {}


class Kernels:
    def __init__(self, program, bug):
        self.program, self.bug = program, bug

    def __getattr__(self, name):
        return self.program.kernel(f"{name}<{str(self.bug).lower()}>")


def build(**options):
    names = {bug.kernel for bug in BUGS.values() if bug.kernel} | {"produce", "consume"}
    instances = [f"{name}<{flag}>" for name in sorted(names) for flag in ("true", "false")]
    return oro.Program.from_file(SOURCE, instantiate=instances, **options)


# Not pooled, so that on a GPU the sanitizer sees each at its own size.
def empty(count, dtype=np.float32):
    return oro.empty(count, dtype, pooled=False)


def zeros(count, dtype=np.float32):
    return oro.zeros(count, dtype, pooled=False)


def ints(count):
    return zeros(count, np.int32)


def planted(kind, place, kernel=None):
    def add(run):
        BUGS[run.__name__] = Bug(kind, run, run.__name__ if kernel is None else kernel, place)

    return add


def launch(name, kind, place, shape, arguments):
    BUGS[name] = Bug(kind, lambda k, bug: getattr(k, name)[shape](*arguments()), name, place)


def last_block():
    return ints(8), zeros(1, np.uint32), ints(1)


# fmt: off
for row in [
    ("write_past_end", "offset 400 of argument 1", (2, 64), lambda: (empty(100), 100)),
    ("read_before_start", "offset -4 of argument 2", (2, 64), lambda: (empty(100), zeros(100), 100)),
    ("one_byte_past", "1 byte at offset 101 of argument 1", (2, 64), lambda: (empty(101, np.uint8), 101)),
    ("into_next_allocation", "offset 512 of argument 1", (2, 64), lambda: (empty(128), empty(128), 128)),
    ("vector_tail", "16 bytes at offset 400 of argument 2", (1, 64), lambda: (empty(64), zeros(102), 102)),
    ("vector_store_past_end", "offset 160 of argument 1", (1, 64), lambda: (empty(40), 10)),
    ("misaligned_vector", "offset 8 of argument 2", (1, 32), lambda: (empty(32), zeros(256))),
    ("atomic_past_end", "offset 40 of argument 1", (2, 64), lambda: (ints(10), 10)),
    ("memcpy_past_end", "of argument 2", (1, 1), lambda: (empty(64, np.int8), zeros(37, np.int8), 37)),
    ("shared_past_end", "offset 256 of the shared array 'tile'", (2, 64), lambda: (empty(128),)),
    ("into_next_shared_array", "offset 256 of the shared array 'first'", (2, 64), lambda: (empty(128), 0)),
    ("shared_before_start", "offset -4 of the shared array 'tile'", (2, 64), lambda: (empty(128),)),
    ("variable_past_end", "offset 64 of the variable 'table'", (1, 1), lambda: (ints(1), 16)),
    ("device_malloc_past_end", "offset 40 of the allocation", (1, 1), lambda: (ints(1), 10)),
    ("numpy_past_end", "offset 400 of argument 1", (2, 64), lambda: (np.zeros(128, np.float32)[:100], 100)),
    ("numpy_between_rows", "between its elements", (1, 32), lambda: (np.zeros((4, 8), np.float32)[:, :5],)),
]:
    launch(row[0], "memory", *row[1:])

for row in [
    ("missing_barrier", "shared array 'tile'", (2, 128), lambda: (empty(256),)),
    ("missing_barrier_reader_last", "shared array 'value'", (2, 128), lambda: (empty(256),)),
    ("missing_second_barrier", "shared array 'tile'", (2, 128), lambda: (empty(256), 3)),
    ("scan_in_place", "shared array 'sums'", (2, 128), lambda: (ints(256),)),
    ("warp_synchronous", "__syncwarp()", (1, 32), lambda: (ints(32),)),
    ("warp_synchronous_global", "argument 1", (1, 32), lambda: (ints(64),)),
    ("syncwarp_across_warps", "shared array 'tile'", (2, 128), lambda: (empty(256),)),
    ("syncwarp_of_half", "shared array 'tile'", (1, 32), lambda: (empty(32),)),
    ("shared_histogram", "shared array 'bins'", (2, 128), lambda: (ints(256),)),
    ("atomic_before_zeroing", "shared array 'count'", (2, 128), lambda: (ints(256),)),
    ("read_before_atomics_end", "shared array 'most'", (1, 128), lambda: (ints(1),)),
    ("blocks_add", "offset 0 of argument 1", (8, 32), lambda: (ints(1),)),
    ("blocks_add_volatile", "offset 0 of argument 1", (8, 32), lambda: (ints(1),)),
    ("blocks_store_different", "offset 0 of argument 1", (8, 32), lambda: (ints(32),)),
    ("blocks_store_different_vectors", "offset 12 of argument 1", (8, 32), lambda: (empty(128),)),
    ("stencil_in_place", "offset 256 of argument 2", (4, 64), lambda: (empty(256), zeros(256), 256)),
    ("neighbouring_bytes", "offset 0 of argument 1", (4, 50), lambda: (empty(200, np.uint8),)),
    ("total_read_by_last_index", "argument 1", (4, 32), lambda: (ints(1), ints(1))),
    ("last_block_without_fence", "argument 1", (8, 32), last_block),
    ("last_block_volatile_without_fence", "argument 1", (8, 32), last_block),
    ("last_block_with_block_fence", "argument 1", (8, 32), last_block),
    ("fence_before_the_data", "argument 1", (8, 1), lambda: (ints(8), ints(8))),
    ("volatile_flag_without_fence", "argument 1", (8, 1), lambda: (ints(8), ints(8))),
    ("relaxed_flag", "argument 1", (8, 1), lambda: (ints(8), ints(8))),
    ("lock_without_fence", "argument 1", (8, 1), lambda: (ints(1), ints(1))),
]:
    launch(row[0], "races", *row[1:])

for row in [
    ("unwritten_shared", "offset 252 of the shared array 'tile'", (2, 64), lambda: (empty(128), 60)),
    ("shared_never_written", "offset 0 of the shared array 'tile'", (2, 64), lambda: (empty(128),)),
    ("shared_of_earlier_block", "dynamic shared memory", (2, 64, None, 256), lambda: (empty(128),)),
]:
    launch(row[0], "init", *row[1:])
# fmt: on


@planted("memory", "offset 64 of the dynamic shared memory")
def dynamic_shared_too_small(k, bug):
    k.dynamic_shared_too_small.launcher(1, 64, shared_bytes=64 if bug else 256)(empty(64))


@planted("memory", "freed")
def use_after_free(k, bug):
    old = empty(64)
    address = old.ptr
    if bug:
        old.close()
    k.use_after_free[1, 64](address)
    oro.device().primary_context.synchronize()


@planted("memory", "address 0x0")
def null_pointer(k, bug):
    k.null_pointer[1, 64](None if bug else empty(64))


@planted("races", "argument 1")
def missing_grid_sync(k, bug):
    k.missing_grid_sync.launcher(4, 32, cooperative=True)(ints(128), ints(128))


@planted("init", "offset 0 of argument 1")
def adds_to_empty(k, bug):
    k.adds_to_empty[2, 64](empty(128) if bug else zeros(128))


@planted("init", "offset 0 of argument 1")
def atomic_on_empty(k, bug):
    k.atomic_on_empty[2, 64](empty(1, np.int32) if bug else ints(1))


@planted("init", "offset 508 of argument 2")
def partly_filled(k, bug):
    values = empty(128)
    values[: 128 - bug].fill(0)
    k.partly_filled[2, 64](empty(128), values)


@planted("init", "offset 400 of argument 2")
def copy_of_unwritten(k, bug):
    source, copy = empty(128), zeros(128)
    source[: 100 if bug else 128].fill(1)
    oro.copy(copy, source)
    k.copy_of_unwritten[2, 64](empty(128), copy)


@planted("init", "offset 496 of argument 2")
def unwritten_vector_tail(k, bug):
    values = empty(128)
    values[: 128 - bug].fill(1)
    k.unwritten_vector_tail[1, 32](empty(32), values)


def two_streams():
    return oro.Stream(), oro.Stream(), zeros(128), empty(128)


@planted("streams", "kernel void produce", "consume")
def read_after_write(k, bug):
    first, second, values, out = two_streams()
    k.produce[2, 64, first](values)
    if not bug:
        second.wait(first)
    k.consume[2, 64, second](out, values)


@planted("streams", "kernel void consume", "produce")
def write_after_read(k, bug):
    first, second, values, out = two_streams()
    k.consume[2, 64, first](out, values)
    if not bug:
        first.synchronize()
    k.produce[2, 64, second](values)


@planted("streams", "offset 0 of argument 1", "produce")
def overlapping_halves(k, bug):
    first, second, values, _ = two_streams()
    k.produce[1, 64, first](values[:64])
    k.produce[1, 64, second](values[64 - bug :])


@planted("streams", "argument 2", "consume")
def event_recorded_too_early(k, bug):
    first, second, values, out = two_streams()
    early = first.record()
    k.produce[2, 64, first](values)
    second.wait(early if bug else first.record())
    k.consume[2, 64, second](out, values)


@planted("streams", "a copy reads", "")
def copy_on_other_stream(k, bug):
    first, second, values, out = two_streams()
    k.produce[2, 64, first](values)
    oro.copy(out, values, stream=second if bug else first)


@planted("streams", "a fill wrote", "consume")
def fill_on_other_stream(k, bug):
    first, second, values, out = two_streams()
    values.fill(1, stream=first)
    k.consume[2, 64, second if bug else first](out, values)


@planted("streams", "captured on", "consume")
def branches_of_a_graph(k, bug):
    first, second, values, out = two_streams()
    produce, consume = k.produce, k.consume
    with first.capture() as graph:
        second.wait(first)
        produce[2, 64, first](values)
        if not bug:
            second.wait(first)
        consume[2, 64, second](out, values)
        first.wait(second)
    graph.launch()


def run(program, name, bug):
    BUGS[name].run(Kernels(program, bug), bug)
    oro.device().primary_context.synchronize()


def finding_of(program, name, bug):
    try:
        run(program, name, bug)
    except oro.DriverError as error:
        return {"kind": getattr(error, "kind", "a fault"), "text": str(error)}
    return None


if __name__ == "__main__":
    built = build()
    # Without their check these would do their harm.
    is_safe = os.environ["OROCHI_CPU_CHECK"] in ("all", "memory")
    names = [name for name, bug in BUGS.items() if is_safe or bug.kind != "memory"]
    print(json.dumps({name: [finding_of(built, name, bug) for bug in (True, False)] for name in names}))
