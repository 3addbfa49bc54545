"""Other arguments, allocation, strided copies and fills, on an NVIDIA GPU beside CuPy and torch."""

import dataclasses
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import AXPY, OURS, Result, Timer, compare, optional, require, statement

import orochi_py as oro

PLAIN = f"{OURS}, plain"
SOURCE = (
    AXPY
    + """
struct Scale { float a; int n; };
__global__ void mixed(float* y, const float* x, Scale s, bool on, float3 v) {
    if (on && threadIdx.x < s.n) y[threadIdx.x] += s.a * v.y * x[threadIdx.x];
}
__global__ void views(orochi::view<float, 1> y, orochi::view<const float, 1> x, float a) {
    if (threadIdx.x < y.size()) y(threadIdx.x) += a * x(threadIdx.x);
}"""
)
#: Each job's dtype and shape, and the view that is copied into dense memory.
COPIES = {
    "transpose": ("float32", (4096, 4096), "a.T"),
    "transpose bytes": ("uint8", (8191, 8193), "a.T"),
    "every other column": ("float32", (4096, 4096), "a[:, ::2]"),
    "reversed rows": ("float32", (4096, 4096), "a[::-1]"),
    "reversed columns of halves": ("float16", (4096, 4096), "a[:, ::-1]"),
    "channels first": ("float32", (2048, 2048, 4), "a.transpose(2, 0, 1)"),
    "channels last": ("uint8", (3, 2160, 3840), "a.transpose(1, 2, 0)"),
    "five axes": ("float64", (16, 15, 32, 33, 32), "a.transpose(3, 1, 0, 2, 4)[..., 1:]"),
}
FILLS = {
    "fill with a float64": ("float64", (4096, 4096), "a"),
    "fill every other column": ("float32", (4096, 4096), "a[:, ::2]"),
}
Timers = dict[str, Timer | None]


@dataclasses.dataclass
class Scale:
    """As in the source."""

    a: float
    n: int


def _synchronize() -> None:
    oro.device().primary_context.synchronize()


def _compare(job: str, timers: Timers, calls: int, rounds: int = 101) -> Result:
    return compare(job, timers, calls=calls, rounds=rounds, settle=_synchronize)


def _to_the_end(timer: Timer) -> Timer:
    def run(calls: int) -> float:
        start = time.perf_counter_ns()
        timer(calls)
        _synchronize()
        return (time.perf_counter_ns() - start) / calls

    return run


def _launches(torch: Any, cupy: Any) -> Iterator[Result]:
    program = oro.Program(SOURCE)
    axpy, y, x = program.kernel("axpy"), oro.zeros(256, np.float32), oro.full(256, 1, np.float32)

    def launch(launcher: oro.Launcher, rest: str = "2.0, 256", **names: object) -> Timer:
        return statement(f"launch(y, x, {rest})", **{"launch": launcher, "y": y, "x": x, **names})

    def mixed(scale: object) -> Timer:
        return launch(program.kernel("mixed")[1, 256], "s, True, (0.0, 1.0, 0.0)", s=scale)

    ours = {
        PLAIN: launch(axpy[1, 256]),
        "a record, a bool and a float3": mixed(np.array((2, 256), "f4,i4")[()]),
        "a tuple, a bool and a float3": mixed((2.0, 256)),
        "a dataclass, a bool and a float3": mixed(Scale(2.0, 256)),
        "NumPy scalars": launch(axpy[1, 256], "a, n", a=np.float32(2), n=np.int32(256)),
        "views": launch(program.kernel("views")[1, 256], "2.0"),
        "looked up": statement("program.kernel('axpy')[1, 256](y, x, 2.0, 256)", program=program, y=y, x=x),
        "over": statement("axpy.over(256)(y, x, 2.0, 256)", axpy=axpy, y=y, x=x),
    }
    for name, timer in ours.items():
        y.fill(0)
        timer(3)
        require((y.numpy() == 6).all(), name)
    if torch:
        tensors = {name: torch.zeros(256, device="cuda") for name in "yx"}
        ours["torch's own tensors"] = launch(axpy[1, 256], **tensors)
        ours["torch, another stream named"] = launch(axpy[1, 256, oro.Stream()], **tensors)
    yield _compare("launch with", dict(ours), 300)

    timers: Timers = dict.fromkeys((OURS, "CuPy"))
    if cupy:
        arrays = {name: cupy.ones(256, np.float32) for name in "yx"}
        timers[OURS] = launch(axpy[1, 256], **arrays)
        scalars = {"a": np.float32(2), "n": np.int32(256)}
        timers["CuPy"] = statement(
            "raw((1,), (256,), (y, x, a, n))", raw=cupy.RawKernel(AXPY, "axpy"), **arrays, **scalars
        )
    yield _compare("launch on CuPy arrays", timers, 300)


def _allocations(torch: Any, cupy: Any) -> Iterator[Result]:
    names = {
        "oro": oro,
        "torch": torch,
        "cupy": cupy,
        "cupyx": optional("cupyx"),
        "wait": _synchronize,
        "u1": np.uint8,
    }

    def timers(ours: str, of_cupy: str, of_torch: str) -> Timers:
        return {
            OURS: statement(ours, **names),
            "CuPy": cupy and statement(of_cupy, **names),
            "torch": torch and statement(of_torch, **names),
        }

    pinned = timers(
        "oro.empty(1 << 20, u1, kind='pinned')",
        "cupyx.empty_pinned(1 << 20, u1)",
        "torch.empty(1 << 20, dtype=torch.uint8, pin_memory=True)",
    )
    yield _compare("allocate and free 1 MiB, pinned", pinned, 300)
    step = timers(
        "oro.zeros(1 << 30, u1); wait()",
        "cupy.zeros(1 << 30, u1); wait()",
        "torch.zeros(1 << 30, dtype=torch.uint8, device='cuda'); wait()",
    )
    yield _compare("zero 1 GiB, drop it and wait", step, 5, rounds=21)


def _for_torch(torch: Any, view: Any) -> Any:
    """torch has no negative strides."""
    return torch.from_dlpack(view) if torch and min(view.strides) > 0 else None


def _copies(torch: Any, cupy: Any) -> Iterator[Result]:
    for job, (dtype, shape, code) in (COPIES | FILLS).items():
        host = np.random.default_rng(0).integers(0, 100, shape, np.uint8).astype(dtype)
        whole = oro.to_device(host)
        view, expected = (eval(code, {"a": a}) for a in (whole, host))
        dense, tensor = oro.empty_like(view), _for_torch(torch, view)
        theirs = cupy and eval(code, {"a": cupy.from_dlpack(whole)})
        if job in FILLS:
            timers = {
                OURS: statement("view.fill(0.1)", view=view),
                "CuPy": cupy and statement("view.fill(0.1)", view=theirs),
                "torch": torch and statement("view.fill_(0.1)", view=tensor),
            }
            expected[...], dense = 0.1, view
        else:
            flipped = f"torch.flip(whole, [{int(np.argmin(view.strides))}])"
            timers = {
                OURS: statement("copy(dense, view)", copy=oro.copy, dense=dense, view=view),
                "CuPy": cupy
                and statement(
                    "copy(dense, view)", copy=cupy.copyto, dense=cupy.from_dlpack(dense), view=theirs
                ),
                "torch": torch
                and statement(
                    flipped if tensor is None else "dense.copy_(view)",
                    torch=torch,
                    whole=torch.from_dlpack(whole),
                    dense=torch.from_dlpack(dense),
                    view=tensor,
                ),
            }
        timers[OURS](1)
        require(np.array_equal(dense.numpy(), expected), job)
        yield _compare(
            job, {name: timer and _to_the_end(timer) for name, timer in timers.items()}, 20, rounds=21
        )

    host = np.random.default_rng(0).random((4096, 4096), np.float32).T
    require(np.array_equal(oro.to_device(host).numpy(), host), "a transposed upload")
    uploads = {
        OURS: statement("up(host)", up=oro.to_device, host=host),
        "CuPy": cupy and statement("cupy.ascontiguousarray(cupy.asarray(host))", cupy=cupy, host=host),
        "torch": torch and statement("host.cuda().contiguous()", host=torch.from_numpy(host)),
    }
    yield _compare(
        "upload a transposed array",
        {name: timer and _to_the_end(timer) for name, timer in uploads.items()},
        2,
        rounds=11,
    )


def run() -> Iterator[Result]:
    """Gives each job's result as it is measured."""
    oro.device().primary_context.make_current()
    for part in (_launches, _allocations, _copies):
        yield from part(optional("torch"), optional("cupy"))
