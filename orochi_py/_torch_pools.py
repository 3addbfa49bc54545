"""Keeps what torch allocates on a stream that we capture for that graph alone, as torch's own graphs do.

Otherwise torch would give an operation's temporary to another tensor, or back to the driver, while the graph
still writes to it. torch has no public call that does this for one stream on every thread, autograd's too.
"""

import functools
import sys
import weakref
from collections import defaultdict
from typing import Any

_PoolId = tuple[int, int]
_NEEDED = (
    "_cuda_beginAllocateCurrentStreamToPool",
    "_cuda_endAllocateToPool",
    "_cuda_releasePool",
    "_cuda_getCurrentStream",
    "_cuda_setStream",
    "_cuda_beginAllocateCurrentThreadToPool",  # It came with snapshots of a single pool.
)

_UPDATES_BETWEEN_LOOKS = 8

_of_graphs: "weakref.WeakValueDictionary[int, Pool]" = weakref.WeakValueDictionary()
_unused: defaultdict[int, list[_PoolId]] = defaultdict(list)
_released: list[_PoolId] = []


class Pool:
    """Each capture that has used it keeps it. It counts as one of torch's users of the pool."""

    def __init__(self, torch: Any, ordinal: int) -> None:
        self._torch, self._ordinal = torch, ordinal
        self._updates = self._first_segments = 0
        self.is_taken = False
        try:
            self._id, self._is_held = _unused[ordinal].pop(), True
        except IndexError:
            self._id, self._is_held = torch.cuda.graph_pool_handle(), False
        # The bindings call this and clear `is_taken`. It runs no Python code, which Ctrl-C could cut short.
        self.close = functools.partial(torch._C._cuda_endAllocateToPool, ordinal, self._id)

    def open(self, stream: int) -> None:
        calls = self._torch._C
        with self._torch.cuda.device(self._ordinal):
            before = calls._cuda_getCurrentStream(self._ordinal)
            calls._cuda_setStream(stream, *before[1:])
            try:
                calls._cuda_beginAllocateCurrentStreamToPool(self._ordinal, self._id)
            finally:
                calls._cuda_setStream(*before)
        if self._is_held:
            calls._cuda_releasePool(self._ordinal, self._id)
        self._is_held = True

    def may_serve_update(self) -> bool:
        """A pool never shrinks, so one that has grown is replaced. Asking costs a good part of an update."""
        self._updates += 1
        if self._updates % _UPDATES_BETWEEN_LOOKS != 1:
            return True
        segments = len(self._torch.cuda.memory_snapshot(self._id))
        self._first_segments = self._first_segments or segments
        return segments <= self._first_segments

    def __del__(self) -> None:
        if self._is_held and self._torch.cuda.memory_snapshot(self._id):
            self._torch._C._cuda_releasePool(self._ordinal, self._id)
            _released.append(self._id)
        elif self._is_held:
            _unused[self._ordinal].append(self._id)  # torch would keep its record of each released one.


def pool_for(backend: str, ordinal: int, update: int, may_free: bool) -> Pool | None:
    """Before a capture. `update` tells the graph to be updated, whose pool serves again, or is 0."""
    torch: Any = sys.modules["torch"]
    if not getattr(torch, "cuda", None) or not torch.cuda.is_initialized():
        return None
    if (backend == "hip") != bool(torch.version.hip) or torch.cuda.get_allocator_backend() != "native":
        return None
    if not all(hasattr(torch._C, name) for name in _NEEDED):
        return None
    # torch frees a released pool only when asked, or when it runs short outside a capture.
    if _released and may_free and not torch.cuda.is_current_stream_capturing():
        _released.clear()
        torch.cuda.empty_cache()
    pool = _of_graphs.get(update)
    if not pool or pool.is_taken or not pool.may_serve_update():
        pool = Pool(torch, ordinal)
    pool.is_taken = True
    return pool


def begin(pool: Pool, stream: int, graph: int) -> None:
    pool.open(stream)
    _of_graphs[graph] = pool
