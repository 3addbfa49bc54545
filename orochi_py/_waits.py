"""`await` for streams and events, on asyncio. A driver's thread wakes the loop through a descriptor."""

import asyncio
import itertools
import weakref
from collections.abc import Generator
from typing import Any

from ._core import Event, Stream, _Notifier


class _Waits:
    """Those of one loop, which keeps this for as long as it is open."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._notifier = _Notifier()
        self._tickets = itertools.count()
        self._futures: dict[int, asyncio.Future[None]] = {}
        loop.add_reader(self._notifier.fileno(), self._finish)

    async def wait_for(self, awaited: Stream | Event) -> None:
        ticket = next(self._tickets)
        if not self._notifier.watch(awaited, ticket):
            return
        future = self._futures[ticket] = asyncio.get_running_loop().create_future()
        try:
            await future
        finally:
            del self._futures[ticket]

    def _finish(self) -> None:
        for ticket, failure in self._notifier.take():
            future = self._futures.get(ticket)
            if future is None or future.cancelled():
                continue
            if failure is None:
                future.set_result(None)
            else:
                future.set_exception(failure)


_OF_LOOP: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, weakref.ref[_Waits]] = (
    weakref.WeakKeyDictionary()
)


def wait_for(awaited: Stream | Event) -> Generator[Any, None, None]:
    loop = asyncio.get_running_loop()
    known = _OF_LOOP.get(loop)
    waits = known() if known else None
    if waits is None:
        waits = _Waits(loop)
        _OF_LOOP[loop] = weakref.ref(waits)
    yield from waits.wait_for(awaited).__await__()
