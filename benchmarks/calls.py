"""The host cost of each small call on an NVIDIA GPU: from C, through our two APIs and through the peers."""

import ctypes
import time
from collections.abc import Iterator

import numpy as np
from built import CORE_JOBS, Library
from harness import AXPY, CORE, FLOOR, OURS, Result, Timer, compare, optional, require, statement

import orochi_py as oro

COUNT, GRID, BLOCK = 1000, 4, 256
GRAPH_KERNELS = 100
Timers = dict[str, Timer | None]


class Calls:
    """Every contender works on the same two arrays, in the primary context, on the default stream."""

    def __init__(self, rounds: int) -> None:
        self.rounds = rounds
        self.context = oro.device().primary_context
        self.context.make_current()
        self.y, self.x = oro.zeros(COUNT, np.float32), oro.to_device(np.ones(COUNT, np.float32))
        self.kernel = oro.Program(AXPY).kernel("axpy")
        self.floor, self.core = Library("c_floor"), Library("core_loops")
        status = self.floor.call("prepare", self.y.ptr, self.x.ptr, self.context.memory_pool.handle)
        require(status == 0, f"the driver gave error {status} to the C floor")
        self.core.call("prepare", self.y.ptr, self.x.ptr)

        self.torch, self.cupy = optional("torch"), optional("cupy")
        self.cuda_core, self.driver = optional("cuda.core"), optional("cuda.bindings.driver")
        if self.cuda_core:
            self.device = self.cuda_core.Device(0)
            self.device.set_current()
            options = self.cuda_core.ProgramOptions(arch=oro.device().arch)
            self.their_code = self.cuda_core.Program(AXPY, "c++", options).compile("cubin")

    def run(self) -> Iterator[Result]:
        """Gives each job's result as it is measured."""
        yield self._compare_launches("launch", self._launches(), 1, calls=500)
        yield self._compare_launches("launch on torch tensors", self._tensor_launches(), 1, calls=300)
        graphs = self._graphs()
        yield self._compare_launches("queue a graph", graphs, GRAPH_KERNELS, calls=100)
        finished: Timers = {
            name: self._until_done(timer) for name in (FLOOR, CORE, OURS) if (timer := graphs[name])
        }
        yield self._compare("replay a graph, to its end", finished, calls=10)
        yield self._compare("current context", self._contexts(), calls=5000)
        yield self._compare("describe a pointer", self._pointers(), calls=2000)
        yield self._compare("allocate and free", self._allocations(), calls=500)
        yield self._compare("record an event", self._records(), calls=500)

    def _compare(self, job: str, timers: Timers, calls: int) -> Result:
        return compare(job, timers, calls=calls, rounds=self.rounds, settle=self.context.synchronize)

    def _compare_launches(self, job: str, timers: Timers, kernels: int, calls: int) -> Result:
        for name, timer in timers.items():
            if timer:
                self.y.fill(0)
                self.context.synchronize()
                timer(3)
                self.context.synchronize()
                require((self.y.numpy() == 2 * 3 * kernels).all(), f"{job} through {name}")
        return self._compare(job, timers, calls)

    def _native(self, job: str, function: str) -> Timers:
        return {FLOOR: self.floor.timer(function), CORE: self.core.timer("time_job", CORE_JOBS.index(job))}

    def _floors(self, function: str) -> Timers:
        """The bare call, then with what no safe layer can leave out."""
        names = (FLOOR, f"{FLOOR}, context checked", f"{FLOOR}, and GIL released")
        return {name: self.floor.timer(function, duties) for duties, name in enumerate(names)}

    def _until_done(self, timer: Timer) -> Timer:
        def run(calls: int) -> float:
            start = time.perf_counter_ns()
            timer(calls)
            self.context.synchronize()
            return (time.perf_counter_ns() - start) / calls

        return run

    def _with_no_context(self, timer: Timer) -> Timer:
        def run(calls: int) -> float:
            self.floor.call("set_current", 0)
            taken = timer(calls)
            self.floor.call("set_current", self.context.handle)
            return taken

        return run

    def _cuda_core_launch(self, pointers: str, y: object, x: object) -> Timer | None:
        return self.cuda_core and statement(
            f"launch(stream, config, kernel, {pointers}, a, n)",
            launch=self.cuda_core.launch,
            stream=self.device.default_stream,
            config=self.cuda_core.LaunchConfig(grid=GRID, block=BLOCK),
            kernel=self.their_code.get_kernel("axpy"),
            y=y,
            x=x,
            a=np.float32(2),
            n=np.int32(COUNT),
        )

    def _cupy_launch(self, arrays: str, y: object, x: object) -> Timer | None:
        return self.cupy and statement(
            f"kernel(({GRID},), ({BLOCK},), ({arrays}, a, n))",
            kernel=self.cupy.RawKernel(AXPY, "axpy"),
            take=self.cupy.from_dlpack,
            y=y,
            x=x,
            a=np.float32(2),
            n=np.int32(COUNT),
        )

    def _bindings_launch(self) -> Timer | None:
        if not (self.driver and self.cuda_core):
            return None
        _, module = self.driver.cuModuleLoadData(self.their_code.code)
        return statement(
            f"launch(function, {GRID}, 1, 1, {BLOCK}, 1, 1, 0, stream, ((y, x, 2.0, {COUNT}), types), 0)",
            launch=self.driver.cuLaunchKernel,
            function=self.driver.cuModuleGetFunction(module, b"axpy")[1],
            stream=self.driver.CUstream(0),
            types=(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_float, ctypes.c_int),
            y=self.y.ptr,
            x=self.x.ptr,
        )

    def _launches(self) -> Timers:
        y, x = self.y, self.x
        kept = statement(f"launch(y, x, 2.0, {COUNT})", launch=self.kernel[GRID, BLOCK], y=y, x=x)
        written = statement(
            f"kernel[grid, block](y, x, 2.0, {COUNT})", kernel=self.kernel, grid=GRID, block=BLOCK, y=y, x=x
        )
        return {
            **self._floors("time_launch"),
            CORE: self.core.timer("time_job", CORE_JOBS.index("launch")),
            OURS: kept,
            f"{OURS}, written out": written,
            f"{OURS}, no context current": self._with_no_context(kept),
            "cuda.core": self._cuda_core_launch("y, x", y.ptr, x.ptr),
            "cuda.bindings": self._bindings_launch(),
            "CuPy": self.cupy
            and self._cupy_launch("y, x", self.cupy.from_dlpack(y), self.cupy.from_dlpack(x)),
        }

    def _tensor_launches(self) -> Timers:
        floor: Timers = {FLOOR: self.floor.timer("time_launch", 0)}
        if not self.torch:
            return {**floor, OURS: None}
        y, x = self.torch.from_dlpack(self.y), self.torch.from_dlpack(self.x)
        triton = optional("triton_axpy")
        return {
            **floor,
            OURS: statement(f"launch(y, x, 2.0, {COUNT})", launch=self.kernel[GRID, BLOCK], y=y, x=x),
            "cuda.core, unchecked": self._cuda_core_launch("y.data_ptr(), x.data_ptr()", y, x),
            "torch add_": statement("y.add_(x, alpha=2.0)", y=y, x=x),
            "Triton": triton
            and statement(f"launch(y, x, 2.0, {COUNT})", launch=triton.axpy[(GRID,)], y=y, x=x),
            "CuPy": self._cupy_launch("take(y), take(x)", y, x),
        }

    def _graphs(self) -> Timers:
        stream = oro.Stream()
        with stream.capture() as graph:
            for _ in range(GRAPH_KERNELS):
                self.kernel[GRID, BLOCK, stream](self.y, self.x, 2.0, COUNT)
        return {
            **self._floors("time_graph"),
            CORE: self.core.timer("time_graph"),
            OURS: statement("graph.launch(stream)", graph=graph, stream=stream),
        }

    def _contexts(self) -> Timers:
        require(oro.current_context() is self.context, "the current context")
        return {
            **self._native("current context", "time_current_context"),
            OURS: statement("current()", current=oro.current_context),
            "cuda.core": self.cuda_core and statement("device.context", device=self.device),
            "cuda.bindings": self.driver and statement("current()", current=self.driver.cuCtxGetCurrent),
            "CuPy": self.cupy and statement("current()", current=self.cupy.cuda.driver.ctxGetCurrent),
        }

    def _pointers(self) -> Timers:
        p = self.y.ptr
        require(oro.pointer_info(p).kind is oro.MemoryKind.DEVICE, "the pointer's kind")
        return {
            **self._native("describe a pointer", "time_pointer"),
            OURS: statement("ask(p).kind", ask=oro.pointer_info, p=p),
            "cuda.bindings": self.driver
            and statement(
                "ask(kind, p)",
                ask=self.driver.cuPointerGetAttribute,
                kind=self.driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                p=p,
            ),
            "CuPy": self.cupy
            and statement("ask(p).type", ask=self.cupy.cuda.runtime.pointerGetAttributes, p=p),
        }

    def _allocations(self) -> Timers:
        torch = self.torch
        return {
            **self._native("allocate and free", "time_allocate"),
            OURS: statement("empty(1024, dtype)", empty=oro.empty, dtype=np.float32),
            "cuda.core, untyped": self.cuda_core
            and statement(
                "allocate(4096, stream=on)", allocate=self.device.allocate, on=self.device.default_stream
            ),
            "CuPy": self.cupy and statement("empty(1024, dtype)", empty=self.cupy.empty, dtype=np.float32),
            "torch": torch
            and statement(
                "empty(1024, dtype=dtype, device=on)",
                empty=torch.empty,
                dtype=torch.float32,
                on=torch.device("cuda", 0),
            ),
        }

    def _records(self) -> Timers:
        def record(stream: object, event: object, code: str = "stream.record(event)") -> Timer:
            return statement(code, stream=stream, event=event)

        timers = {
            **self._native("record an event", "time_record"),
            OURS: record(oro.Stream(), oro.Event()),
        }
        timers |= dict.fromkeys(("cuda.core", "CuPy", "torch"))
        if self.cuda_core:
            stream = self.device.create_stream()
            timers["cuda.core"] = record(stream, stream.record())
        if self.cupy:
            cuda = self.cupy.cuda
            timers["CuPy"] = record(cuda.Stream(non_blocking=True), cuda.Event(disable_timing=True))
        if self.torch:
            timers["torch"] = record(
                self.torch.cuda.Stream(), self.torch.cuda.Event(), "event.record(stream)"
            )
        return timers
