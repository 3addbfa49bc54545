"""What the algorithms refuse, where they run, and what they wait for."""

import numpy as np
import pytest

import orochi_py as oro
from orochi_py.algorithms import argsort, reduce, scan, select, sort, sort_pairs
from support.layers import ASYNCHRONOUS, RUNS_KERNELS
from support.stalls import held, stalled

X = np.arange(8, dtype=np.int32)[::-1]


def flags(length=8):
    return oro.zeros(length, bool)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, out: sort([3, 1], out=out), TypeError, "an array for keys"),
        (lambda x, out: sort(x.view(np.complex64)), TypeError, "sort: keys has dtype complex64"),
        (lambda x, out: scan(flags()), TypeError, "scan: x has dtype bool"),
        (lambda x, out: sort(x.reshape(2, 4), out=out), ValueError, r"keys has shape \(2, 4\)"),
        (lambda x, out: reduce(x[0]), ValueError, r"x has shape \(\)"),
        (lambda x, out: argsort(x, out=out), TypeError, "out has dtype int32, but must have int64"),
        (lambda x, out: scan(x, out=out[:7]), ValueError, r"out has shape \(7,\).*\(8,\)"),
        (lambda x, out: reduce(x, out=out[:1]), ValueError, r"out has shape \(1,\)"),
        (lambda x, out: scan(x, "mean", out=out), ValueError, "op is 'mean'"),
        (lambda x, out: scan(x, max, out=out), TypeError, "for op"),
        (lambda x, out: reduce(x[:0], "min", out=out[0]), ValueError, "empty, so it has no min"),
        (lambda x, out: scan(out[1:], out=out[:-1]), ValueError, "out overlaps x"),
        (lambda x, out: sort(out[::-1], out=out), ValueError, "out overlaps keys"),
        (lambda x, out: reduce(out, out=out[3]), ValueError, "out overlaps x"),
        (lambda x, out: sort_pairs(x, x[:5], out=(out, None)), ValueError, "values has length 5, but keys"),
        (lambda x, out: sort_pairs(x, oro.empty(8, "V17")), TypeError, "17 bytes, but the most is 16"),
        (lambda x, out: sort_pairs(x, x, out=(out, out)), ValueError, r"out\[1\] overlaps out\[0\]"),
        (lambda x, out: sort_pairs(x, out, out=(out, x)), ValueError, r"out\[0\] overlaps values"),
        (lambda x, out: sort_pairs(x, x, out=out), TypeError, "a pair of arrays for out"),
        (lambda x, out: sort_pairs(x, x, out=(out,)), ValueError, "has 1 items"),
        (
            lambda x, out: select(x, x, out=(out, None)),
            TypeError,
            "flags has dtype int32, but must have bool",
        ),
        (lambda x, out: select(x, flags(9), out=(out, None)), ValueError, "flags has length 9"),
        (lambda x, out: select(x, flags(), out=(out, x[0])), TypeError, r"out\[1\] has dtype int32"),
        (lambda x, out: sort(x, out=np.broadcast_to(X, 8)), ValueError, "out is read-only"),
        (lambda x, out: sort(x, True), TypeError, "positional"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(call, error, message):
    x, out = oro.to_device(X), oro.to_device(X)
    with pytest.raises(error, match=message):
        call(x, out)
    assert x.numpy().tolist() == out.numpy().tolist() == X.tolist()


@pytest.mark.layers(*ASYNCHRONOUS)
def test_memory_that_the_device_cannot_reach_is_named():
    x = oro.to_device(X)
    with pytest.raises(ValueError, match=r"keys is in pageable host memory.*to_device"):
        sort(X)
    with pytest.raises(ValueError, match="values is memory of device cpu:0"):
        sort_pairs(x, oro.to_device(X, context=oro.device("cpu:0").primary_context))


@pytest.mark.layers("cuda-standin")
def test_it_runs_on_the_device_of_its_arrays():
    other = oro.device(1).primary_context
    x = oro.to_device(X, context=other)
    assert sort(x).context is reduce(x).context is other
    with pytest.raises(ValueError, match="out is memory of device cuda:0, but the work is on cuda:1"):
        scan(x, out=oro.empty(8, np.int32))
    with pytest.raises(ValueError, match="x is memory of device cuda:1, but the work is on cuda:0"):
        scan(x, stream=oro.Stream())


@pytest.mark.layers(*ASYNCHRONOUS)
def test_none_waits_on_the_host(no_leak):
    stream, x, chosen = oro.Stream(), oro.to_device(X), flags()
    odd = oro.zeros(33, np.uint8, kind="pinned")[1:].view(np.int32)

    def run_all():
        select(scan(sort(x, stream=stream), stream=stream), chosen, stream=stream)
        return reduce(scan(odd, stream=stream, out=odd), stream=stream)

    run_all()
    with held(stream):
        run_all()
        assert not stream.done


@pytest.mark.layers(*ASYNCHRONOUS)
def test_it_comes_after_the_work_on_its_input_and_keeps_that(no_leak):
    stream, source, x = oro.Stream(), oro.to_device(X), oro.zeros(8, np.int32)
    sort(x).synchronize()
    with stalled(stream):
        oro.copy(x, source, stream=stream)
        result = sort(x)
        x.close()
        oro.full(8, -1, np.int32)
        result.synchronize()
        assert stream.done
    assert not RUNS_KERNELS or result.numpy().tolist() == sorted(X)
