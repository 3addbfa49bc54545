"""Errors pickle, and no misuse of a class from Python reaches memory that was never constructed."""

import contextlib
import copy
import inspect
import pickle

import pytest

import orochi_py as oro
from support.isolation import in_own_process

CLASSES = [value for value in map(vars(oro).get, oro.__all__) if inspect.isclass(value)]
ERRORS = [each for each in CLASSES if issubclass(each, Exception)]
NATIVE = [each for each in CLASSES if each.__bases__ == (object,)]


def round_trip(error):
    again = pickle.loads(pickle.dumps(error))
    assert (type(again), again.args, vars(again)) == (type(error), error.args, vars(error))
    return again


@pytest.mark.parametrize("kind", ERRORS)
def test_every_error_pickles(kind):
    assert issubclass(kind, UserWarning if kind.__name__.endswith("Warning") else oro.OrochiError)
    round_trip(kind("why"))


def test_a_driver_error_keeps_its_attributes():
    with pytest.raises(oro.OutOfMemoryError) as caught:
        oro.empty(2**50, "u1", pooled=False)
    error = round_trip(caught.value)
    assert isinstance(error, oro.DriverError) and isinstance(error, MemoryError)
    assert (error.backend, error.code) == (oro.backend().name, 2)
    assert error.call and error.call in str(error) and error.name and error.name in str(error)


def test_a_compile_error_keeps_its_log():
    with pytest.raises(oro.CompileError) as caught:
        oro.Program("__global__ void k() { undeclared = 1; }").compile()
    assert "undeclared" in round_trip(caught.value).log


@pytest.mark.parametrize("kind", NATIVE)
def test_a_class_cannot_be_made_bare_subclassed_or_changed(kind):
    with pytest.raises(TypeError):
        object.__new__(kind)
    with pytest.raises(TypeError):
        type("Child", (kind,), {})
    with pytest.raises(TypeError):
        kind.__new__ = object.__new__
    with pytest.raises(TypeError):
        oro.device().primary_context.__class__ = kind
    with contextlib.suppress(TypeError):
        assert repr(kind.__new__(kind)).startswith("<orochi_py.")


def test_a_handle_does_not_pretend_to_be_copied():
    for handle in (oro.backend(), oro.device(), oro.device().primary_context, oro.Stream()):
        for duplicate in (copy.copy, pickle.dumps, lambda value: pickle.dumps(value, protocol=0)):
            with pytest.raises(TypeError):
                duplicate(handle)


@in_own_process
def test_every_method_refuses_a_self_of_another_class():
    for kind in NATIVE:
        strangers = [None, object(), oro.backend() if kind is oro.Device else oro.device()]
        for member in vars(kind).values():
            method = member.fget if isinstance(member, property) else member
            if isinstance(method, staticmethod) or not callable(method):
                continue
            for stranger in strangers:
                for count in range(4):
                    # Some treat `self` as any Python object. What counts is that the process lives.
                    with contextlib.suppress(TypeError, AttributeError):
                        method(stranger, *[None] * count)
