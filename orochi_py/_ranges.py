"""`annotate` as a decorator."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from ._core import annotate


@contextlib.contextmanager
def _overlapping(annotation: annotate) -> Iterator[None]:
    """For work that is suspended and resumed, and so does not nest with the thread's other ranges."""
    numbers = annotation._start()
    try:
        yield
    finally:
        annotation._end(*numbers)


def decorate(annotation: annotate, function: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(function) or inspect.isclass(function) or inspect.isasyncgenfunction(function):
        raise TypeError(
            f"annotate decorates a function, a coroutine function or a generator, not {function!r}"
        )

    def call(*args: Any, **kwargs: Any) -> Any:
        with annotation:
            return function(*args, **kwargs)

    async def call_and_await(*args: Any, **kwargs: Any) -> Any:
        with _overlapping(annotation):
            return await function(*args, **kwargs)

    def call_and_iterate(*args: Any, **kwargs: Any) -> Any:
        with _overlapping(annotation):
            return (yield from function(*args, **kwargs))

    if inspect.iscoroutinefunction(function):
        return functools.wraps(function)(call_and_await)
    return functools.wraps(function)(call_and_iterate if inspect.isgeneratorfunction(function) else call)
