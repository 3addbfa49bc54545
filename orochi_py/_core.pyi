# Written by tools/write_interface.py from cpp/python/api: edit that.
import enum
from collections.abc import Callable, Generator, Iterable, Mapping
from types import TracebackType
from typing import Any, Literal, NamedTuple, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import CapsuleType, Self

from ._types import (
    Argument,
    Array,
    BackendLike,
    Decorated,
    DeviceLike,
    DType,
    Index,
    MacroValue,
    Operation,
    Path,
    Pointer,
    Result,
    Shape,
    StreamLike,
)

__version__: str
_bridge: CapsuleType
_declared_types: dict[str, str]

class OrochiError(Exception):
    """The base of every failure that is not the caller's own mistake."""

class BackendUnavailableError(OrochiError):
    """A back end, its device or its compiler cannot be used in this process."""

class DriverError(OrochiError):
    """A vendor call failed. See `backend`, `call`, `code` and `name`."""

    backend: str
    call: str
    code: int
    name: str

class OutOfMemoryError(DriverError, MemoryError):
    """An allocation failed, even after idle pool memory was given back."""

class KernelCheckError(DriverError):
    """`OROCHI_CPU_CHECK` has found a bug. `kind` is memory, races, init or streams."""

    kind: str

class CompileError(OrochiError):
    """Source did not compile. `log` is what the compiler said."""

    log: str

class InvalidPointerError(OrochiError):
    """An address is not the kind of memory that the call needs."""

class UnsupportedError(OrochiError):
    """The back end or the device lacks what the call needs."""

class ClosedError(OrochiError):
    """The object, or its context, has been closed."""

class ContextLostError(OrochiError):
    """Someone else destroyed or reset the context."""

class ProgramFileError(OrochiError, ValueError):
    """A file is not a saved program that this release can read."""

class BackendWarning(UserWarning):
    """No GPU could be used, so the cpu back end was taken; or that cannot check a program."""

class PortabilityWarning(UserWarning):
    """Source that may assume warps of 32 lanes was compiled for 64."""

class MemoryKind(enum.Enum):
    """Where memory lives. Registered host memory is PINNED."""

    UNREGISTERED = 0
    PINNED = 1
    DEVICE = 2
    MANAGED = 4

class Feature(enum.Enum):
    """What `Device.supports` can be asked."""

    SEPARATE_CONTEXTS = 0
    MEMORY_POOLS = 1
    MANAGED_MEMORY = 2
    MANAGED_ADVICE = 3
    HOST_REGISTER = 4
    HOST_REGISTER_READ_ONLY = 5
    VIRTUAL_MEMORY = 6
    IPC = 7
    TEXTURES = 8
    COOPERATIVE_LAUNCH = 9
    GRAPHS = 10
    HOST_CALLBACKS = 11
    STREAM_PRIORITIES = 12
    CONTEXT_FLAGS = 13
    CACHE_CONFIG = 14
    POOL_POINTER_QUERY = 15
    CLUSTERS = 16

class DeviceAttribute(enum.Enum):
    """What `Device.attribute` can be asked."""

    MAX_THREADS_PER_BLOCK = 0
    MAX_BLOCK_DIM_X = 1
    MAX_BLOCK_DIM_Y = 2
    MAX_BLOCK_DIM_Z = 3
    MAX_GRID_DIM_X = 4
    MAX_GRID_DIM_Y = 5
    MAX_GRID_DIM_Z = 6
    MAX_SHARED_MEMORY_PER_BLOCK = 7
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 8
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 9
    TOTAL_CONSTANT_MEMORY = 10
    WARP_SIZE = 11
    MAX_PITCH = 12
    MAX_REGISTERS_PER_BLOCK = 13
    MAX_THREADS_PER_MULTIPROCESSOR = 14
    MULTIPROCESSOR_COUNT = 15
    CLOCK_RATE = 16
    MEMORY_CLOCK_RATE = 17
    MEMORY_BUS_WIDTH = 18
    L2_CACHE_SIZE = 19
    TEXTURE_ALIGNMENT = 20
    MAX_TEXTURE_1D_WIDTH = 21
    MAX_TEXTURE_2D_WIDTH = 22
    MAX_TEXTURE_2D_HEIGHT = 23
    MAX_TEXTURE_3D_WIDTH = 24
    MAX_TEXTURE_3D_HEIGHT = 25
    MAX_TEXTURE_3D_DEPTH = 26
    ASYNC_ENGINE_COUNT = 27
    COMPUTE_CAPABILITY_MAJOR = 28
    COMPUTE_CAPABILITY_MINOR = 29
    COMPUTE_MODE = 30
    PCI_DOMAIN_ID = 31
    PCI_BUS_ID = 32
    PCI_DEVICE_ID = 33
    INTEGRATED = 34
    CAN_MAP_HOST_MEMORY = 35
    CONCURRENT_KERNELS = 36
    ECC_ENABLED = 37
    UNIFIED_ADDRESSING = 38
    MANAGED_MEMORY = 39
    CONCURRENT_MANAGED_ACCESS = 40
    PAGEABLE_MEMORY_ACCESS = 41
    COOPERATIVE_LAUNCH = 42
    KERNEL_EXEC_TIMEOUT = 43

class PointerAttribute(enum.IntEnum):
    """What `pointer_attribute` can be asked."""

    CONTEXT = 1
    MEMORY_TYPE = 2
    DEVICE_POINTER = 3
    HOST_POINTER = 4
    P2P_TOKENS = 5
    SYNC_MEMOPS = 6
    BUFFER_ID = 7
    IS_MANAGED = 8
    DEVICE_ORDINAL = 9
    IS_LEGACY_IPC_CAPABLE = 10
    RANGE_START_ADDR = 11
    RANGE_SIZE = 12
    MAPPED = 13
    ALLOWED_HANDLE_TYPES = 14
    IS_GPU_DIRECT_RDMA_CAPABLE = 15
    ACCESS_FLAGS = 16
    MEMPOOL_HANDLE = 17
    MAPPING_SIZE = 18
    MAPPING_BASE_ADDR = 19
    MEMORY_BLOCK_ID = 20
    IS_HW_DECOMPRESS_CAPABLE = 21

class RangeAttribute(enum.Enum):
    """What `range_attribute` can be asked."""

    READ_MOSTLY = 1
    PREFERRED_LOCATION = 2
    ACCESSED_BY = 3
    LAST_PREFETCH_LOCATION = 4

class Advice(enum.Enum):
    """How managed memory will be used."""

    SET_READ_MOSTLY = 1
    UNSET_READ_MOSTLY = 2
    SET_PREFERRED_LOCATION = 3
    UNSET_PREFERRED_LOCATION = 4
    SET_ACCESSED_BY = 5
    UNSET_ACCESSED_BY = 6

class Limit(enum.Enum):
    """A context's resource limits."""

    STACK_SIZE = 0
    PRINTF_FIFO_SIZE = 1
    MALLOC_HEAP_SIZE = 2
    DEV_RUNTIME_SYNC_DEPTH = 3
    DEV_RUNTIME_PENDING_LAUNCH_COUNT = 4
    MAX_L2_FETCH_GRANULARITY = 5
    PERSISTING_L2_CACHE_SIZE = 6

class CacheConfig(enum.Enum):
    """How on-chip memory is split between cache and shared memory."""

    PREFER_NONE = 0
    PREFER_SHARED = 1
    PREFER_L1 = 2
    PREFER_EQUAL = 3

class ContextFlags(enum.IntFlag):
    """How a context waits, and what it keeps."""

    SCHEDULE_AUTO = 0
    SCHEDULE_SPIN = 1
    SCHEDULE_YIELD = 2
    SCHEDULE_BLOCKING_SYNC = 4
    MAP_HOST = 8
    KEEP_LOCAL_MEMORY = 16

class KernelAttribute(enum.Enum):
    """What `Kernel.attribute` can be asked."""

    MAX_THREADS_PER_BLOCK = 0
    STATIC_SHARED_BYTES = 1
    CONSTANT_BYTES = 2
    LOCAL_BYTES = 3
    REGISTERS = 4
    PTX_VERSION = 5
    BINARY_VERSION = 6
    MAX_DYNAMIC_SHARED_BYTES = 8
    PREFERRED_SHARED_CARVEOUT = 9

class Attach(enum.Enum):
    """Who may touch managed memory."""

    GLOBAL = 1
    HOST = 2
    SINGLE = 4

class Access(enum.Enum):
    """What a device may do with pool or virtual memory."""

    NONE = 0
    READ = 1
    READ_WRITE = 3

class AddressMode(enum.Enum):
    """What a texture gives outside its array."""

    WRAP = 0
    CLAMP = 1
    MIRROR = 2
    BORDER = 3

class FilterMode(enum.Enum):
    """How a texture reads between its elements."""

    POINT = 0
    LINEAR = 1

@final
class Backend:
    """CUDA, HIP or the CPU. There is one object for each."""
    @property
    def name(self) -> Literal["cuda", "hip", "cpu"]:
        """`cuda`, `hip` or `cpu`."""
    @property
    def devices(self) -> list[Device]:
        """Its devices, by ordinal."""
    @property
    def driver_version(self) -> str:
        """As the vendor writes it."""

@final
class Device:
    """A GPU, or the CPU. There is one object for each."""
    @property
    def backend(self) -> Backend:
        """The back end that drives it."""
    @property
    def ordinal(self) -> int:
        """Its number within its back end."""
    @property
    def name(self) -> str:
        """The product's name."""
    @property
    def arch(self) -> str:
        """Its compiler target: `sm_90`, `gfx942` or `cpu`."""
    @property
    def warp_size(self) -> int:
        """Threads in a warp or wavefront."""
    @property
    def total_memory(self) -> int:
        """In bytes."""
    @property
    def primary_context(self) -> Context:
        """The context that all libraries in the process share."""
    def create_context(self, flags: ContextFlags | str | None = None) -> Context:
        """A new context, not made current. On HIP, where a context is the device, the primary one."""
    def attribute(self, attribute: DeviceAttribute | str) -> int:
        """A `DeviceAttribute`: a bool for those that are flags, else an int."""
    def supports(self, feature: Feature | str) -> bool:
        """Whether the device and its driver have a `Feature`."""
    def can_access_peer(self, peer: DeviceLike) -> bool:
        """Whether its kernels can be given access to the memory of `peer`."""

def backend(name: BackendLike = None) -> Backend:
    """The default back end, which `OROCHI_BACKEND` chooses, or the named one."""

def devices() -> list[Device]:
    """Under `auto` every GPU of both vendors, or the cpu device; else the named back end's."""

def device(which: DeviceLike = 0) -> Device:
    """An ordinal of the default back end, or a label such as `hip:1`."""

def live_handles() -> dict[str, int]:
    """How many driver objects the library holds now, by kind."""

def _add_package_root(folder: Path) -> None: ...
def _backend_names() -> list[str]: ...
def _default_backend_reason() -> str: ...
def _diagnose_driver(name: str) -> dict[str, Any]: ...
def _diagnose_compiler(name: str) -> dict[str, Any]: ...

class MemoryInfo(NamedTuple):
    """A device's memory, in bytes."""

    free: int
    total: int

@final
class Context:
    """One live context is one object, whoever made it. `with` makes it current for a block."""
    @staticmethod
    def from_handle(handle: SupportsIndex, backend: BackendLike = None) -> Context:
        """The object of a context that is registered, current, or an active primary one."""
    @property
    def handle(self) -> int:
        """The driver's handle, which it may use again once the context has gone."""
    @property
    def device(self) -> Device:
        """Its device."""
    @property
    def backend(self) -> Backend:
        """Its back end."""
    @property
    def is_primary(self) -> bool:
        """Whether it is its device's primary context."""
    @property
    def is_lost(self) -> bool:
        """Whether someone else has destroyed or reset it."""
    @property
    def closed(self) -> bool:
        """Whether `close` has closed it."""
    @property
    def memory_pool(self) -> MemoryPool:
        """The pool that its device memory comes from."""
    def make_current(self) -> None:
        """Makes it current on this thread."""
    def synchronize(self) -> None:
        """Waits for all its work."""
    def memory_info(self) -> MemoryInfo:
        """Its device's free and total memory."""
    def close(self) -> None:
        """Refuses new work; the driver's context goes with its last child. Does nothing to a primary or
        borrowed one."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    def limit(self, limit: Limit | str) -> int:
        """The value of a `Limit`."""
    def set_limit(self, limit: Limit | str, value: SupportsIndex) -> None:
        """Sets a `Limit`. The driver may round the value."""
    @property
    def flags(self) -> ContextFlags:
        """Its `ContextFlags`."""
    @flags.setter
    def flags(self, value: ContextFlags | str) -> None: ...
    @property
    def cache_config(self) -> CacheConfig:
        """Its preferred `CacheConfig`."""
    @cache_config.setter
    def cache_config(self, value: CacheConfig | str) -> None: ...
    def enable_peer_access(self, peer: Context) -> None:
        """Lets this context's kernels reach the memory of `peer`. May be repeated."""
    def disable_peer_access(self, peer: Context) -> None:
        """Undoes `enable_peer_access`. May be repeated."""

def current_context(backend: BackendLike = None) -> Context | None:
    """The context that the driver says is current, or None. `backend` defaults to that of the context
    this thread last made current through this library, else to the default back end."""

class ResolvedPointer(NamedTuple):
    """A context that can reach some memory, and the address that its kernels must use."""

    context: Context
    address: int

@final
class PointerInfo:
    """What the driver knows of an address. None stands for what does not apply or cannot be known."""
    @property
    def kind(self) -> MemoryKind:
        """Its `MemoryKind`."""
    @property
    def device(self) -> Device | None:
        """The device that it was allocated or registered for."""
    @property
    def context(self) -> Context | None:
        """The context that owns it. Pool and virtual memory belong to a device, and have none."""
    @property
    def base(self) -> int | None:
        """Where its allocation begins."""
    @property
    def size(self) -> int | None:
        """The size of its allocation, in bytes."""
    @property
    def device_address(self) -> int | None:
        """The address for kernels of the current context, if there is one that reaches it."""
    @property
    def host_address(self) -> int | None:
        """The address for the host, if that reaches it."""
    @property
    def is_managed(self) -> bool:
        """Whether it is managed memory."""
    @property
    def is_stream_ordered(self) -> bool | None:
        """Whether it comes from a pool; None where the vendor cannot tell."""

def pointer_info(p: Pointer, *, backend: BackendLike = None) -> PointerInfo:
    """Describes an address or an array's first element. Creates no context. Ordinary host memory, a
    freed address and 0 are UNREGISTERED, not errors."""

def pointer_attribute(
    p: Pointer, attribute: PointerAttribute | int | str, *, backend: BackendLike = None
) -> Any:
    """A `PointerAttribute`, typed; None where it does not apply to that memory."""

def pointer_attributes(
    p: Pointer, attributes: Iterable[PointerAttribute | int | str], *, backend: BackendLike = None
) -> list[Any]:
    """A list of `pointer_attribute`'s answers. No failure is hidden."""

def set_pointer_attribute(
    p: Pointer, attribute: PointerAttribute | int | str, value: SupportsIndex, *, backend: BackendLike = None
) -> None:
    """Sets a `PointerAttribute`. Drivers allow it for `SYNC_MEMOPS` alone."""

def range_attribute(
    p: Pointer, nbytes: SupportsIndex, attribute: RangeAttribute | str, *, backend: BackendLike = None
) -> Any:
    """A `RangeAttribute` of managed memory. A location is a Device, 'host' or None."""

def range_attributes(
    p: Pointer,
    nbytes: SupportsIndex,
    attributes: Iterable[RangeAttribute | str],
    *,
    backend: BackendLike = None,
) -> list[Any]:
    """A list of `range_attribute`'s answers."""

def resolve_pointer(p: Pointer, *, strict: bool = False, backend: BackendLike = None) -> ResolvedPointer:
    """A context that reaches the memory, and the address to use there: its own context, else the
    current one, else its device's primary one. An unknown address gives the current context, unless
    `strict`."""

def require_stream_ordered(p: Pointer, context: Context | None = None, *, backend: BackendLike = None) -> int:
    """The device address, if `p` is pool memory on the device of `context` and reachable from it."""

@final
class Stream:
    """A queue of work. A lower `priority` number is a higher priority."""
    def __new__(cls, context: Context | None = None, priority: SupportsIndex = 0) -> Self: ...
    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
    def close(self) -> None:
        """Refuses new work, and frees it once queued work, views and exports are done. May be repeated."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def context(self) -> Context:
        """The context that it belongs to."""
    @property
    def handle(self) -> int:
        """The driver's handle."""
    @property
    def priority(self) -> int:
        """Its priority, as clamped to the device's range."""
    @property
    def done(self) -> bool:
        """Whether all its work has run."""
    def synchronize(self) -> None:
        """Waits for all its work."""
    def wait(self, other: Event | StreamLike) -> None:
        """Makes later work wait for an event, or for what another stream holds now."""
    def record(self, event: Event | None = None) -> Event:
        """Marks the end of the work queued so far with `event`, or a new one, and gives it."""
    def add_callback(self, callback: Callable[[], object]) -> None:
        """Calls `callback()` on a thread of the driver's when the stream gets there. It must not call this
        library, nor use the GPU."""
    def capture(self, *, update: Graph | None = None) -> _Capture:
        """For `with`: work queued in the block is recorded into the Graph that it gives, not run. With
        `update` it replaces that graph's work, unless the block raises."""
    def __await__(self) -> Generator[Any]:
        """Waits as `synchronize` does, without blocking asyncio's event loop."""
    def __cuda_stream__(self) -> tuple[int, int]:
        """The stream protocol: `(0, handle)`."""

@final
class Event:
    """A point in a stream's work."""
    def __new__(
        cls, context: Context | None = None, timing: bool = False, *, interprocess: bool = False
    ) -> Self: ...
    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
    def close(self) -> None:
        """Refuses new work, and frees it once queued work, views and exports are done. May be repeated."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def context(self) -> Context:
        """The context that it belongs to."""
    @property
    def handle(self) -> int:
        """The driver's handle."""
    @property
    def done(self) -> bool:
        """Whether the work before it has run."""
    def synchronize(self) -> None:
        """Waits for the work before it."""
    def record(self, stream: StreamLike | None = None) -> Self:
        """Records it on any stream, or on its context's default one, and gives it."""
    def elapsed_ms(self, start: Event) -> float:
        """Milliseconds from `start` to this event. Waits for both, which need `timing=True`."""
    def __await__(self) -> Generator[Any]:
        """Waits as `synchronize` does, without blocking asyncio's event loop."""
    def share(self) -> SharedEvent:
        """A handle that another process can open. Needs `interprocess=True`."""

@final
class Graph:
    """Work recorded by `Stream.capture`. It keeps what it uses alive."""
    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
    def close(self) -> None:
        """Refuses new work, and frees it once queued work, views and exports are done. May be repeated."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def context(self) -> Context:
        """The context that it belongs to."""
    def launch(self, stream: StreamLike | None = None) -> None:
        """Queues the recorded work."""

@final
class _Capture:
    """A stream capture, for `with`."""
    def __enter__(self) -> Graph: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...

@final
class Buffer:
    """A typed, strided view of memory, which it keeps alive. It has `len`, indexing by NumPy's basic
    rules, `__dlpack__`, `__cuda_array_interface__` on `cuda`, and `np.asarray` where the host
    reaches the memory."""
    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
    def close(self) -> None:
        """Refuses new work, and frees it once queued work, views and exports are done. May be repeated."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def ptr(self) -> int:
        """The address of its first element."""
    @property
    def device_ptr(self) -> int:
        """The address that kernels use. It differs from `ptr` for some pinned memory."""
    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
    @property
    def dtype(self) -> np.dtype[Any]:
        """A NumPy dtype."""
    @property
    def ndim(self) -> int:
        """The number of axes."""
    @property
    def size(self) -> int:
        """The number of elements."""
    @property
    def nbytes(self) -> int:
        """The size of its elements together."""
    @property
    def kind(self) -> MemoryKind:
        """Its `MemoryKind`."""
    @property
    def context(self) -> Context:
        """The context that it belongs to."""
    @property
    def device(self) -> Device:
        """The device that it belongs to."""
    @property
    def is_contiguous(self) -> bool:
        """Whether it has no gaps, in C order."""
    @property
    def read_only(self) -> bool:
        """Whether writing to it is refused."""
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __getitem__(self, key: Index | tuple[Index, ...], /) -> Buffer:
        """A view, by NumPy's rules for basic indexing."""
    def view(self, dtype: DType) -> Buffer:
        """The same bytes as another dtype."""
    def reshape(self, *shape: Shape) -> Buffer:
        """A view of another shape, in which one size may be -1. Never copies."""
    def transpose(self, *axes: Shape) -> Buffer:
        """A view with its axes in that order, or reversed."""
    @property
    def T(self) -> Buffer:
        """A view with its axes reversed."""
    @staticmethod
    def from_pointer(
        address: SupportsIndex,
        shape: Shape,
        dtype: DType,
        owner: object = None,
        *,
        strides: Shape | None = None,
        read_only: bool = False,
        backend: BackendLike = None,
    ) -> Buffer:
        """A view of memory at a raw address. `owner` is kept alive for as long as it is used."""
    def fill(self, value: object, stream: StreamLike | None = None) -> None:
        """Sets every element."""
    def copy(self, stream: StreamLike | None = None) -> Buffer:
        """A contiguous copy, in the same context and kind of memory."""
    def item(self) -> Any:
        """Its one element as a Python number. `bool`, `int` and `float` of such a buffer give that
        element's."""
    def numpy(self) -> NDArray[Any]:
        """Its contents as a new array, once the work that this library queued on it has run."""
    def synchronize(self) -> None:
        """Waits for the work that this library queued on its memory."""
    def advise(self, advice: Advice | str, device: DeviceLike | None = None) -> None:
        """Gives `Advice` on managed memory. A `device` of None is the host."""
    def prefetch(self, device: DeviceLike | None, stream: StreamLike | None = None) -> None:
        """Moves managed memory to a device, or to the host for None."""
    def attach(self, stream: StreamLike | None = None, scope: Attach | str = "single") -> None:
        """Attaches its whole managed allocation: to `stream` alone, to the host, or globally."""
    def share(self) -> SharedBuffer:
        """A handle that another process can open. Needs device memory made with `pooled=False`."""
    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Pinned or managed memory as a NumPy array, once queued work has run."""
    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's device type and ordinal."""
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> CapsuleType:
        """A DLPack capsule, which keeps the memory alive past `close`."""
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Version 3, on the cuda back end."""

def empty(
    shape: Shape,
    dtype: DType,
    *,
    kind: MemoryKind | str = "device",
    stream: StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer:
    """A new Buffer of device, pinned or managed memory, not initialized. Device memory is cached and
    stream-ordered unless `pooled=False` or `pitched=True`, which aligns its rows."""

def zeros(
    shape: Shape,
    dtype: DType,
    *,
    kind: MemoryKind | str = "device",
    stream: StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer:
    """Like `empty`, filled with zeros."""

def full(
    shape: Shape,
    value: object,
    dtype: DType,
    *,
    kind: MemoryKind | str = "device",
    stream: StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer:
    """Like `empty`, filled with `value`."""

def empty_like(
    a: Array,
    dtype: DType | None = None,
    *,
    kind: MemoryKind | str = "device",
    stream: StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer:
    """Like `empty`, with the shape and dtype of any array, and in its context if it is device memory."""

def zeros_like(
    a: Array,
    dtype: DType | None = None,
    *,
    kind: MemoryKind | str = "device",
    stream: StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer:
    """Like `empty_like`, filled with zeros."""

def to_device(
    array: Array | ArrayLike,
    dtype: DType | None = None,
    *,
    kind: MemoryKind | str = "device",
    stream: StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer:
    """Like `empty`, with a copy of any array."""

def copy(dst: Array | TextureArray, src: Array | TextureArray, *, stream: StreamLike | None = None) -> None:
    """Copies between any two buffers, host arrays, foreign arrays or texture arrays of equal shape and
    dtype. Without a stream it returns when a host `dst` may be read and a host `src` reused."""

def asbuffer(obj: Array, *, stream: StreamLike | None = None) -> Buffer:
    """A view of any DLPack, `__cuda_array_interface__` or buffer-protocol object, which it keeps
    alive."""

def register_host(
    array: Array,
    *,
    portable: bool = False,
    read_only: bool = False,
    io_memory: bool = False,
    context: Context | None = None,
) -> Buffer:
    """Pins and maps the caller's memory until the Buffer and its views are closed or dropped."""

class MemoryStats(NamedTuple):
    """A context's device memory, in bytes. What is reserved includes idle blocks."""

    used: int
    used_peak: int
    reserved: int
    reserved_peak: int

def memory_stats(context: Context | None = None) -> MemoryStats:
    """The device memory of a context's buffers, now and at its peak."""

def empty_cache(context: Context | None = None) -> None:
    """Waits for a context's work, and gives its idle device and pinned memory back."""

def _staging_bytes(device: Device) -> int: ...

class PoolUsage(NamedTuple):
    """A pool's memory, in bytes."""

    used: int
    used_peak: int
    reserved: int
    reserved_peak: int

@final
class MemoryPool:
    """A source of stream-ordered device memory, for `pool=`."""
    def __new__(
        cls, context: Context | None = None, *, release_threshold: SupportsIndex = 268435456
    ) -> Self: ...
    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
    def close(self) -> None:
        """Refuses new work, and frees it once queued work, views and exports are done. May be repeated."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def context(self) -> Context:
        """The context that it belongs to."""
    @property
    def handle(self) -> int:
        """The driver's handle."""
    @property
    def release_threshold(self) -> int:
        """Above this many reserved bytes, idle memory goes back to the device at the next wait."""
    @release_threshold.setter
    def release_threshold(self, value: SupportsIndex) -> None: ...
    def usage(self) -> PoolUsage:
        """Bytes in use and reserved, now and at their peak."""
    def trim(self, keep: SupportsIndex = 0) -> None:
        """Waits for queued frees, then gives back idle memory down to `keep` reserved bytes."""
    def set_access(self, device: DeviceLike, access: Access | str = "read_write") -> None:
        """Sets what a peer device may do with the pool's memory."""

@final
class VirtualMemory:
    """Reserves `nbytes` of addresses, for device memory that grows in place."""
    def __new__(cls, nbytes: SupportsIndex, *, context: Context | None = None) -> Self: ...
    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
    def close(self) -> None:
        """Refuses new work, and frees it once queued work, views and exports are done. May be repeated."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def context(self) -> Context:
        """The context that it belongs to."""
    @property
    def ptr(self) -> int:
        """Where the range begins. It never moves."""
    @property
    def granularity(self) -> int:
        """Sizes are rounded up to this."""
    @property
    def reserved(self) -> int:
        """The most bytes that it can grow to."""
    @property
    def mapped(self) -> int:
        """The bytes that are backed by memory."""
    def grow(self, nbytes: SupportsIndex) -> None:
        """Maps memory until at least `nbytes` are mapped. What was there stays."""
    def set_access(self, device: DeviceLike, access: Access | str = "read_write") -> None:
        """Sets what a device may do with the memory that is mapped now and later."""
    def buffer(self, shape: Shape, dtype: DType, offset: SupportsIndex = 0) -> Buffer:
        """A view of mapped memory, from `offset` bytes on."""

@final
class TextureArray:
    """Memory laid out for sampling, in one to three dimensions. Fill and read it with `copy`."""
    def __new__(
        cls, shape: Shape, dtype: DType, *, channels: SupportsIndex = 1, context: Context | None = None
    ) -> Self: ...
    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
    def close(self) -> None:
        """Refuses new work, and frees it once queued work, views and exports are done. May be repeated."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def context(self) -> Context:
        """The context that it belongs to."""
    @property
    def shape(self) -> tuple[int, ...]:
        """As copies see it: with more than one channel, they are a last axis."""
    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of each channel."""
    @property
    def channels(self) -> int:
        """1, 2 or 4."""
    def numpy(self) -> NDArray[Any]:
        """Its contents as a new array."""

@final
class Texture:
    """How a kernel samples a TextureArray. Pass it for a `cudaTextureObject_t`."""
    def __new__(
        cls,
        array: TextureArray,
        *,
        address_mode: AddressMode | str = "clamp",
        filter_mode: FilterMode | str = "point",
        normalized_coordinates: bool = False,
        normalized_values: bool = False,
    ) -> Self: ...
    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
    def close(self) -> None:
        """Refuses new work, and frees it once queued work, views and exports are done. May be repeated."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def context(self) -> Context:
        """The context that it belongs to."""
    @property
    def handle(self) -> int:
        """The driver's handle."""

@final
class SharedBuffer:
    """What `Buffer.share` gives. It pickles, for another process to open."""
    def open(self, context: Context | None = None) -> Buffer:
        """A view of the memory. Close it before the process that shared the buffer drops that."""

@final
class SharedEvent:
    """What `Event.share` gives. It pickles, for another process to open."""
    def open(self, context: Context | None = None) -> Event:
        """The event, to wait for in this process."""

@final
class Program:
    """One CUDA-style C++ source for every back end, compiled when first needed and loaded once in each
    context."""
    def __new__(
        cls,
        source: str | bytes,
        *,
        options: Iterable[str] = (),
        defines: Mapping[str, MacroValue] | None = None,
        include_dirs: Iterable[Path] = (),
        headers: Mapping[str, str] | None = None,
        instantiate: Iterable[str] = (),
        name: str = "program.cu",
        warp_size: int | None = None,
        written_for: str | None = None,
        backend_options: Mapping[str, Iterable[str]] | None = None,
        link: Iterable[Program] = (),
    ) -> Self: ...
    @staticmethod
    def from_file(
        path: Path,
        *,
        options: Iterable[str] = (),
        defines: Mapping[str, MacroValue] | None = None,
        include_dirs: Iterable[Path] = (),
        headers: Mapping[str, str] | None = None,
        instantiate: Iterable[str] = (),
        warp_size: int | None = None,
        written_for: str | None = None,
        backend_options: Mapping[str, Iterable[str]] | None = None,
        link: Iterable[Program] = (),
    ) -> Program:
        """A program from a source file, whose folder is searched for includes first."""
    @staticmethod
    def from_binary(path_or_bytes: Path | bytes, *, signatures: Mapping[str, str] | None = None) -> Program:
        """A cubin, fatbin, PTX or AMD code object that another tool made. Launches are checked by the
        mangled name, or by `signatures`, as in `{"axpy": "float*, const float*, float, int"}`; failing
        both, by the sizes in the binary."""
    @staticmethod
    def load(path: Path) -> Program:
        """A program from a file that `save` wrote. It needs no compiler."""
    def save(
        self,
        path: Path,
        targets: Iterable[str] | None = None,
        *,
        progress: Callable[[str, int, int], object] | None = None,
    ) -> None:
        """Writes binaries and signatures for `targets` to one file; no GPU is needed. `progress(target,
        done, total)` is called before each is built."""
    @property
    def name(self) -> str:
        """The file name that compile errors show."""
    @property
    def warp_size(self) -> int | None:
        """The lanes that it asks a warp to have: 32, 64, or None for the device's own."""
    @property
    def targets(self) -> list[str]:
        """Those it was saved for, or has been compiled for so far."""
    def compile(self, target: str | None = None) -> str:
        """Compiles now, for `target` or the working device, and gives the compiler's warnings."""
    def kernel_names(self, *, target: str | None = None) -> list[str]:
        """The names of all its kernels."""
    def kernel(self, name: str, *template_arguments: DType | int | str, target: str | None = None) -> Kernel:
        """A plain, namespaced, extern "C" or template kernel. A template's arguments are part of the name,
        or follow it as dtypes, integers, bools or C++ text. Compiles for `target`, or the working
        device, to check the name; the kernel runs on every other device too."""
    def symbol(self, name: str, dtype: DType, *, context: Context | None = None) -> Buffer:
        """A `__device__` or `__constant__` variable, as a flat Buffer."""

class CacheInfo(NamedTuple):
    """The disk cache of compiled kernels. `hits` and `compilations` count this process's."""

    directory: str
    entries: int
    bytes: int
    limit: int
    hits: int
    compilations: int

def cache_info() -> CacheInfo:
    """What the disk cache of compiled kernels holds."""

def clear_cache() -> None:
    """Removes the disk cache's entries, and nothing else in its folder."""

class Parameter(NamedTuple):
    """A kernel's parameter, as compiled. `kind` is scalar, vector, struct, pointer, texture, view or
    untyped; `dtype`, `lanes` and `is_const` describe the value, or the elements of a pointer or a
    view."""

    type: str
    kind: Literal["scalar", "vector", "struct", "pointer", "texture", "view", "untyped"]
    size: int
    alignment: int
    dtype: np.dtype[Any] | None
    lanes: int
    is_const: bool

class LaunchShape(NamedTuple):
    """A block size, and the fewest blocks that fill the device."""

    grid: int
    block: int

@final
class _Strided:
    """An array that a pointer parameter takes whatever its strides."""

def strided(array: Array) -> _Strided:
    """Passes an array that is not contiguous for a plain pointer. It is still checked, ordered and
    kept alive."""

@final
class Launcher:
    """A kernel with its grid, block and stream. Call it with the kernel's arguments, as often as you
    like."""
    def __call__(self, *args: Argument) -> None: ...
    @property
    def kernel(self) -> Kernel:
        """The kernel that it launches."""
    @property
    def grid(self) -> tuple[int, int, int]:
        """Blocks in x, y and z."""
    @property
    def block(self) -> tuple[int, int, int]:
        """Threads in x, y and z."""

@final
class Kernel:
    """A kernel of a Program. `kernel[grid, block, stream, shared_bytes]` gives a Launcher."""
    def __getitem__(
        self,
        key: tuple[Shape, Shape]
        | tuple[Shape, Shape, StreamLike | None]
        | tuple[Shape, Shape, StreamLike | None, SupportsIndex],
        /,
    ) -> Launcher: ...
    @property
    def name(self) -> str:
        """The name that it was asked for by."""
    @property
    def program(self) -> Program:
        """The program that defines it."""
    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """A `Parameter` for each, from the compiler."""
    def launcher(
        self,
        grid: Shape,
        block: Shape,
        *,
        stream: StreamLike | None = None,
        shared_bytes: SupportsIndex = 0,
        cooperative: bool = False,
        cluster: Shape | None = None,
    ) -> Launcher:
        """`kernel[...]` with keywords. In a `cooperative` launch the kernel may call
        `orochi::grid_sync()`. `cluster` groups blocks, where the device has `Feature.CLUSTERS`."""
    def over(
        self,
        shape: Shape,
        *,
        block: Shape | None = None,
        stream: StreamLike | None = None,
        shared_bytes: SupportsIndex = 0,
    ) -> Launcher:
        """A launcher with at least `shape` threads, as (x, y, z). The block is chosen if not given. With a
        0 in `shape` a call checks its arguments and launches nothing."""
    def attribute(self, attribute: KernelAttribute | str, *, context: Context | None = None) -> int:
        """A `KernelAttribute`."""
    def set_attribute(
        self, attribute: KernelAttribute | str, value: SupportsIndex, *, context: Context | None = None
    ) -> None:
        """Sets `PREFERRED_SHARED_CARVEOUT`, or raises `MAX_DYNAMIC_SHARED_BYTES` ahead of a launch."""
    def occupancy(
        self, block: SupportsIndex, shared_bytes: SupportsIndex = 0, *, context: Context | None = None
    ) -> int:
        """How many blocks of `block` threads one multiprocessor runs at once."""
    def suggest_block(
        self, shared_bytes: SupportsIndex = 0, *, context: Context | None = None
    ) -> LaunchShape:
        """The block size with the highest occupancy, as a `LaunchShape`."""

def sort(
    keys: Array, *, descending: bool = False, stream: StreamLike | None = None, out: Array | None = None
) -> Result:
    """The keys in order. It is stable in both directions. Ascending, NaN is last and -0.0 equals 0.0."""

def argsort(
    keys: Array, *, descending: bool = False, stream: StreamLike | None = None, out: Array | None = None
) -> Result:
    """The positions of the keys in the order of `sort`, as int64."""

def sort_pairs(
    keys: Array,
    values: Array,
    *,
    descending: bool = False,
    stream: StreamLike | None = None,
    out: tuple[Array | None, Array | None] | None = None,
) -> tuple[Result, Result]:
    """The keys as `sort` gives them, and the values in the same order. A value has 1 to 16 bytes."""

def scan(
    x: Array,
    op: Operation = "sum",
    *,
    exclusive: bool = False,
    stream: StreamLike | None = None,
    out: Array | None = None,
) -> Result:
    """The running sum, min or max, in the dtype of `x`. An exclusive scan starts with the operation's
    identity."""

def reduce(
    x: Array, op: Operation = "sum", *, stream: StreamLike | None = None, out: Array | None = None
) -> Result:
    """The sum, min or max, with shape `()` and the dtype of `x`. It has the same bits on every run on
    one device."""

def select(
    x: Array,
    flags: Array,
    *,
    stream: StreamLike | None = None,
    out: tuple[Array | None, Array | None] | None = None,
) -> tuple[Result, Result]:
    """An array as long as `x` that begins with the elements whose bool is set, and their count: an
    int64 of shape `()`."""

@final
class _Notifier:
    """The waits of one event loop, for its thread alone."""
    def __new__(cls) -> Self: ...
    def fileno(self) -> int:
        """Readable when there is something to take."""
    def watch(self, awaited: Stream | Event, ticket: int) -> bool:
        """False if there is nothing to wait for."""
    def take(self) -> list[tuple[int, BaseException | None]]:
        """The waits that have ended, and how."""

class Timing(NamedTuple):
    """What `benchmark` measured. `spread` is the distance between the quartiles, as a share of the
    median."""

    median_ms: float
    min_ms: float
    spread: float
    runs: int

def benchmark(function: Callable[[], object], *, stream: StreamLike | None = None) -> Timing:
    """Calls `function()` many times, after a warm-up, and times the work that it queues on `stream`,
    or on the default stream, with the device's cache cold."""

@final
class annotate:
    """A named range in Nsight (NVTX) or rocprof (ROCTX), for `with` or as a decorator. It does nothing
    where neither listens."""
    def __new__(cls, name: str) -> Self: ...
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    @property
    def name(self) -> str:
        """What the profiler shows."""
    def __call__(self, function: Decorated) -> Decorated: ...
    def _start(self) -> tuple[int, int]:
        """Begins a range that need not nest."""
    @staticmethod
    def _end(nvtx: int, roctx: int) -> None:
        """Ends that."""

def _describe_for_xla(
    launcher: Launcher, arguments: tuple[object, ...], device: Device
) -> tuple[list[int], bool]:
    """Checks a traced launch. Gives its attribute, and whether XLA's graphs may hold it."""

def _xla_handler(backend: str, is_recordable: bool, minor: int) -> CapsuleType:
    """For `jax.ffi.register_ffi_target`."""
