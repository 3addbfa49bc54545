"""Inputs that could be misread, and errors that name what the caller wrote."""

import pickle
import sys

import numpy as np
import pytest

import orochi_py as oro
from support.launches import PROGRAM
from support.process import run_command


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: oro.Program("", define={}), r"^Program\(\) .* keyword argument 'define'"),
        (lambda: oro.TextureArray(4), r"^TextureArray\(\) missing .*'dtype'"),
        (lambda: oro.Event(True), r"^Event\(\), argument 'context': .*Context, got bool"),
        (lambda: oro.Event(timing="yes"), r"^Event\(\) cannot take str for 'timing'"),
        (lambda: oro.Stream().wait(3), r"^Stream.wait\(\), argument 'other': .*Event.* got int"),
        (lambda: oro.Stream().synchronize(1), r"^Stream.synchronize\(\) too many"),
        (lambda: oro.asbuffer(b"", stream=1), r"^asbuffer\(\), argument 'stream'"),
        (lambda: oro.device().primary_context.enable_peer_access(None), "cannot take None for 'peer'"),
    ],
)
def test_an_error_names_the_call_and_the_argument(mistake, message):
    with pytest.raises(TypeError, match=message):
        mistake()


def test_an_error_from_the_callers_own_code_is_left_alone():
    error = TypeError("mine")

    class Index:
        def __index__(self):
            raise error

    with pytest.raises(TypeError) as caught:
        oro.Stream(priority=Index())
    assert caught.value is error


def test_functions_pickle_by_name():
    assert pickle.loads(pickle.dumps(oro.device)) is oro.device


def test_a_closed_argument_is_named():
    values, closed = oro.zeros(4, np.float32), oro.zeros(4, np.float32)
    closed.close()
    with pytest.raises(oro.ClosedError, match=r"kernel 'axpy', argument 2: .*closed"):
        PROGRAM.kernel("axpy")[1, 1](values, closed, 1.0, 4)


@pytest.mark.parametrize(
    "use",
    [
        oro.to_device,
        oro.asbuffer,
        lambda array: oro.to_device(array, np.float32),
        lambda array: oro.copy(oro.empty(3, np.int32), array),
        lambda array: oro.copy(array, oro.zeros(3, np.int32)),
    ],
)
def test_a_masked_array_is_refused_if_it_hides_anything(use):
    values = np.array([12, -9999, 14], np.int32)
    with pytest.raises(TypeError, match="masked"):
        use(np.ma.masked_equal(values, -9999))
    use(np.ma.masked_equal(values, 0))


@pytest.mark.parametrize("fields", [[("a", ">f4"), ("b", "<f4")], [("both", ">f4", (2,))]])
def test_a_big_endian_record_is_refused(fields):
    kernel = oro.Program("struct Pair { float a, b; }; __global__ void k(Pair) {}").kernel("k")
    records = np.zeros(1, fields)
    for use in (lambda: kernel[1, 1](records[0]), lambda: oro.to_device(records)):
        with pytest.raises(TypeError, match="byte order"):
            use()


@pytest.mark.needs("memory_pools")
def test_a_contexts_pool_equals_itself():
    context = oro.device().primary_context
    first, second = context.memory_pool, context.memory_pool
    kept = {first}
    assert first == second and second in kept and first != oro.MemoryPool() and first != 0
    first.close()
    assert first in kept and first != second and not second.closed


@pytest.mark.layers("cpu")
def test_a_sub_interpreter_is_refused_and_the_main_one_goes_on():
    code = """
import sys
if sys.version_info >= (3, 13):
    import _interpreters as interpreters
    other = interpreters.create("legacy")
else:
    import _xxsubinterpreters as interpreters
    other = interpreters.create(isolated=False)
interpreters.run_string(other, "try: import orochi_py\\nexcept ImportError as why: print(why, flush=True)")
interpreters.destroy(other)
import orochi_py as oro
stream = oro.Stream()
stream.add_callback(oro.zeros(2, "int32").close)
print(oro.zeros(2, "int32", stream=stream).numpy())
"""
    said = run_command(sys.executable, "-c", code, timeout=30).stdout
    assert said == "orochi_py cannot be imported in a sub-interpreter\n[0 0]\n"
