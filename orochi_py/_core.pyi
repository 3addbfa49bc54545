# The types of the extension module, whose docstrings are in cpp/python. Wherever a member of an enum is
# taken, so is its name in any letter case.
import enum
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import EllipsisType, TracebackType
from typing import Any, Literal, NamedTuple, Protocol, SupportsIndex, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import Buffer as _HostBuffer
from typing_extensions import CapsuleType, Self

__version__: str

# What arguments may be.

@type_check_only
class _HasStreamProtocol(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...

@type_check_only
class _TorchStream(Protocol):
    @property
    def cuda_stream(self) -> int: ...

@type_check_only
class _CupyStream(Protocol):
    @property
    def ptr(self) -> int: ...
    def wait_event(self, event: Any, /) -> object: ...

@type_check_only
class _TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...

@type_check_only
class _HasDLPack(Protocol):
    def __dlpack__(self) -> object: ...

@type_check_only
class _HasArrayInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Mapping[str, Any]: ...

_StreamLike: TypeAlias = _HasStreamProtocol | _TorchStream | _CupyStream
_Array: TypeAlias = _HasDLPack | _HasArrayInterface | _HostBuffer
_Pointer: TypeAlias = SupportsIndex | _Array
_DType: TypeAlias = DTypeLike | _TorchDType
_Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Index: TypeAlias = SupportsIndex | slice | EllipsisType | None
_DeviceLike: TypeAlias = Device | SupportsIndex | str
_BackendLike: TypeAlias = Backend | str | None
_Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_Number: TypeAlias = complex | np.number[Any] | np.bool_
_MacroValue: TypeAlias = str | _Number | None
_Argument: TypeAlias = _Number | Sequence[_Number] | np.void | _Array | Texture | None

@type_check_only
class _Closable:
    @property
    def closed(self) -> bool: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...

@type_check_only
class _Resource(_Closable):
    @property
    def context(self) -> Context: ...

# Errors.

class OrochiError(Exception): ...
class BackendUnavailableError(OrochiError): ...

class DriverError(OrochiError):
    backend: str
    call: str
    code: int
    name: str

class OutOfMemoryError(DriverError, MemoryError): ...

class CompileError(OrochiError):
    log: str

class InvalidPointerError(OrochiError): ...
class UnsupportedError(OrochiError): ...
class ClosedError(OrochiError): ...
class ContextLostError(OrochiError): ...
class ProgramFileError(OrochiError, ValueError): ...
class BackendWarning(UserWarning): ...
class PortabilityWarning(UserWarning): ...

# Back ends and devices.

@final
class Backend:
    @property
    def name(self) -> Literal["cuda", "hip", "cpu"]: ...
    @property
    def devices(self) -> list[Device]: ...
    @property
    def driver_version(self) -> str: ...

@final
class Device:
    @property
    def backend(self) -> Backend: ...
    @property
    def ordinal(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def arch(self) -> str: ...
    @property
    def warp_size(self) -> int: ...
    @property
    def total_memory(self) -> int: ...
    @property
    def primary_context(self) -> Context: ...
    def create_context(self, flags: ContextFlags | str | None = None) -> Context: ...
    def attribute(self, attribute: DeviceAttribute | str) -> int: ...
    def supports(self, feature: Feature | str) -> bool: ...
    def can_access_peer(self, peer: _DeviceLike) -> bool: ...

def backend(name: _BackendLike = None) -> Backend: ...
def devices() -> list[Device]: ...
def device(which: _DeviceLike = 0) -> Device: ...

# Contexts.

class MemoryInfo(NamedTuple):
    free: int
    total: int

@final
class Context(_Closable):
    @staticmethod
    def from_handle(handle: SupportsIndex, backend: _BackendLike = None) -> Context: ...
    @property
    def handle(self) -> int: ...
    @property
    def device(self) -> Device: ...
    @property
    def backend(self) -> Backend: ...
    @property
    def is_primary(self) -> bool: ...
    @property
    def is_lost(self) -> bool: ...
    @property
    def memory_pool(self) -> MemoryPool: ...
    @property
    def flags(self) -> ContextFlags: ...
    @flags.setter
    def flags(self, value: ContextFlags | str) -> None: ...
    @property
    def cache_config(self) -> CacheConfig: ...
    @cache_config.setter
    def cache_config(self, value: CacheConfig | str) -> None: ...
    def make_current(self) -> None: ...
    def synchronize(self) -> None: ...
    def memory_info(self) -> MemoryInfo: ...
    def limit(self, limit: Limit | str) -> int: ...
    def set_limit(self, limit: Limit | str, value: SupportsIndex) -> None: ...
    def enable_peer_access(self, peer: Context) -> None: ...
    def disable_peer_access(self, peer: Context) -> None: ...

def current_context(backend: _BackendLike = None) -> Context | None: ...
def live_handles() -> dict[str, int]: ...

# Pointers. The type of an attribute's value depends on the attribute.

@final
class PointerInfo:
    @property
    def kind(self) -> MemoryKind: ...
    @property
    def device(self) -> Device | None: ...
    @property
    def context(self) -> Context | None: ...
    @property
    def base(self) -> int | None: ...
    @property
    def size(self) -> int | None: ...
    @property
    def device_address(self) -> int | None: ...
    @property
    def host_address(self) -> int | None: ...
    @property
    def is_managed(self) -> bool: ...
    @property
    def is_stream_ordered(self) -> bool | None: ...

class ResolvedPointer(NamedTuple):
    context: Context
    address: int

def pointer_info(p: _Pointer, *, backend: _BackendLike = None) -> PointerInfo: ...
def resolve_pointer(
    p: _Pointer, *, strict: bool = False, backend: _BackendLike = None
) -> ResolvedPointer: ...
def require_stream_ordered(
    p: _Pointer, context: Context | None = None, *, backend: _BackendLike = None
) -> int: ...
def pointer_attribute(
    p: _Pointer, attribute: PointerAttribute | int | str, *, backend: _BackendLike = None
) -> Any: ...
def pointer_attributes(
    p: _Pointer, attributes: Iterable[PointerAttribute | int | str], *, backend: _BackendLike = None
) -> list[Any]: ...
def set_pointer_attribute(
    p: _Pointer,
    attribute: PointerAttribute | int | str,
    value: SupportsIndex,
    *,
    backend: _BackendLike = None,
) -> None: ...
def range_attribute(
    p: _Pointer, nbytes: SupportsIndex, attribute: RangeAttribute | str, *, backend: _BackendLike = None
) -> Any: ...
def range_attributes(
    p: _Pointer,
    nbytes: SupportsIndex,
    attributes: Iterable[RangeAttribute | str],
    *,
    backend: _BackendLike = None,
) -> list[Any]: ...

# Memory.

@final
class Buffer(_Resource):
    @staticmethod
    def from_pointer(
        address: SupportsIndex,
        shape: _Shape,
        dtype: _DType,
        owner: object = None,
        *,
        strides: _Shape | None = None,
        read_only: bool = False,
        backend: _BackendLike = None,
    ) -> Buffer: ...
    @property
    def ptr(self) -> int: ...
    @property
    def device_ptr(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def kind(self) -> MemoryKind: ...
    @property
    def device(self) -> Device: ...
    @property
    def is_contiguous(self) -> bool: ...
    @property
    def read_only(self) -> bool: ...
    @property
    def T(self) -> Buffer: ...
    def view(self, dtype: _DType) -> Buffer: ...
    def reshape(self, *shape: _Shape) -> Buffer: ...
    def transpose(self, *axes: _Shape) -> Buffer: ...
    def fill(self, value: object, stream: _StreamLike | None = None) -> None: ...
    def numpy(self) -> NDArray[Any]: ...
    def synchronize(self) -> None: ...
    def advise(self, advice: Advice | str, device: _DeviceLike | None = None) -> None: ...
    def prefetch(self, device: _DeviceLike | None, stream: _StreamLike | None = None) -> None: ...
    def attach(self, stream: _StreamLike | None = None, scope: Attach | str = "single") -> None: ...
    def share(self) -> SharedBuffer: ...
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...
    def __getitem__(self, key: _Index | tuple[_Index, ...], /) -> Buffer: ...
    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> CapsuleType: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...

def empty(
    shape: _Shape,
    dtype: _DType,
    *,
    kind: MemoryKind | str = "device",
    stream: _StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer: ...
def zeros(
    shape: _Shape,
    dtype: _DType,
    *,
    kind: MemoryKind | str = "device",
    stream: _StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer: ...
def to_device(
    array: _Array | ArrayLike,
    dtype: _DType | None = None,
    *,
    kind: MemoryKind | str = "device",
    stream: _StreamLike | None = None,
    context: Context | None = None,
    pool: MemoryPool | None = None,
    pooled: bool = True,
    pitched: bool = False,
    portable: bool = False,
    write_combined: bool = False,
    attach: Attach | str = "global",
) -> Buffer: ...
def copy(
    dst: _Array | TextureArray, src: _Array | TextureArray, *, stream: _StreamLike | None = None
) -> None: ...
def asbuffer(obj: _Array, *, stream: _StreamLike | None = None) -> Buffer: ...
def register_host(
    array: _Array,
    *,
    portable: bool = False,
    read_only: bool = False,
    io_memory: bool = False,
    context: Context | None = None,
) -> Buffer: ...

class PoolUsage(NamedTuple):
    used: int
    used_peak: int
    reserved: int
    reserved_peak: int

@final
class MemoryPool(_Resource):
    def __new__(cls, context: Context | None = None, *, release_threshold: SupportsIndex = ...) -> Self: ...
    @property
    def handle(self) -> int: ...
    @property
    def release_threshold(self) -> int: ...
    @release_threshold.setter
    def release_threshold(self, value: SupportsIndex) -> None: ...
    def usage(self) -> PoolUsage: ...
    def trim(self, keep: SupportsIndex = 0) -> None: ...
    def set_access(self, device: _DeviceLike, access: Access | str = "read_write") -> None: ...

@final
class VirtualMemory(_Resource):
    def __new__(cls, nbytes: SupportsIndex, *, context: Context | None = None) -> Self: ...
    @property
    def ptr(self) -> int: ...
    @property
    def granularity(self) -> int: ...
    @property
    def reserved(self) -> int: ...
    @property
    def mapped(self) -> int: ...
    def grow(self, nbytes: SupportsIndex) -> None: ...
    def set_access(self, device: _DeviceLike, access: Access | str = "read_write") -> None: ...
    def buffer(self, shape: _Shape, dtype: _DType, offset: SupportsIndex = 0) -> Buffer: ...

@final
class TextureArray(_Resource):
    def __new__(
        cls, shape: _Shape, dtype: _DType, *, channels: SupportsIndex = 1, context: Context | None = None
    ) -> Self: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def channels(self) -> int: ...
    def numpy(self) -> NDArray[Any]: ...

@final
class Texture(_Resource):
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
    def handle(self) -> int: ...

@final
class SharedBuffer:
    def open(self, context: Context | None = None) -> Buffer: ...

@final
class SharedEvent:
    def open(self, context: Context | None = None) -> Event: ...

# Streams, events and graphs.

@final
class Stream(_Resource):
    def __new__(cls, context: Context | None = None, priority: SupportsIndex = 0) -> Self: ...
    @property
    def handle(self) -> int: ...
    @property
    def priority(self) -> int: ...
    @property
    def done(self) -> bool: ...
    def synchronize(self) -> None: ...
    def wait(self, other: Event | _StreamLike) -> None: ...
    def record(self, event: Event | None = None) -> Event: ...
    def add_callback(self, callback: Callable[[], object]) -> None: ...
    def capture(self) -> _Capture: ...
    def __cuda_stream__(self) -> tuple[int, int]: ...

@final
class Event(_Resource):
    def __new__(
        cls, context: Context | None = None, timing: bool = False, *, interprocess: bool = False
    ) -> Self: ...
    @property
    def handle(self) -> int: ...
    @property
    def done(self) -> bool: ...
    def synchronize(self) -> None: ...
    def record(self, stream: _StreamLike | None = None) -> Self: ...
    def elapsed_ms(self, start: Event) -> float: ...
    def share(self) -> SharedEvent: ...

@final
class Graph(_Resource):
    def launch(self, stream: _StreamLike | None = None) -> None: ...

@final
class _Capture:
    def __enter__(self) -> Graph: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...

# Programs and kernels.

@final
class Program:
    def __new__(
        cls,
        source: str | bytes,
        *,
        options: Iterable[str] = (),
        defines: Mapping[str, _MacroValue] | None = None,
        include_dirs: Iterable[_Path] = (),
        headers: Mapping[str, str] | None = None,
        instantiate: Iterable[str] = (),
        name: str = "program.cu",
        warp_size: int | None = None,
    ) -> Self: ...
    @staticmethod
    def from_file(
        path: _Path,
        *,
        options: Iterable[str] = (),
        defines: Mapping[str, _MacroValue] | None = None,
        include_dirs: Iterable[_Path] = (),
        headers: Mapping[str, str] | None = None,
        instantiate: Iterable[str] = (),
        warp_size: int | None = None,
    ) -> Program: ...
    @staticmethod
    def load(path: _Path) -> Program: ...
    @property
    def name(self) -> str: ...
    @property
    def warp_size(self) -> int | None: ...
    @property
    def targets(self) -> list[str]: ...
    def save(
        self,
        path: _Path,
        targets: Iterable[str] | None = None,
        *,
        progress: Callable[[str, int, int], object] | None = None,
    ) -> None: ...
    def compile(self, target: str | None = None) -> str: ...
    def kernel_names(self, *, target: str | None = None) -> list[str]: ...
    def kernel(self, name: str, *, target: str | None = None) -> Kernel: ...
    def symbol(self, name: str, dtype: _DType, *, context: Context | None = None) -> Buffer: ...

class Parameter(NamedTuple):
    type: str
    kind: Literal["scalar", "vector", "struct", "pointer", "texture"]
    size: int
    alignment: int
    dtype: np.dtype[Any] | None
    lanes: int
    is_const: bool

class LaunchShape(NamedTuple):
    grid: int
    block: int

@final
class Kernel:
    @property
    def name(self) -> str: ...
    @property
    def program(self) -> Program: ...
    @property
    def parameters(self) -> tuple[Parameter, ...]: ...
    def __getitem__(
        self,
        key: tuple[_Shape, _Shape]
        | tuple[_Shape, _Shape, _StreamLike | None]
        | tuple[_Shape, _Shape, _StreamLike | None, SupportsIndex],
        /,
    ) -> Launcher: ...
    def launcher(
        self,
        grid: _Shape,
        block: _Shape,
        *,
        stream: _StreamLike | None = None,
        shared_bytes: SupportsIndex = 0,
        cooperative: bool = False,
    ) -> Launcher: ...
    def attribute(self, attribute: KernelAttribute | str, *, context: Context | None = None) -> int: ...
    def set_attribute(
        self, attribute: KernelAttribute | str, value: SupportsIndex, *, context: Context | None = None
    ) -> None: ...
    def occupancy(
        self, block: SupportsIndex, shared_bytes: SupportsIndex = 0, *, context: Context | None = None
    ) -> int: ...
    def suggest_block(
        self, shared_bytes: SupportsIndex = 0, *, context: Context | None = None
    ) -> LaunchShape: ...

@final
class Launcher:
    @property
    def kernel(self) -> Kernel: ...
    @property
    def grid(self) -> tuple[int, int, int]: ...
    @property
    def block(self) -> tuple[int, int, int]: ...
    def __call__(self, *args: _Argument) -> None: ...

class CacheInfo(NamedTuple):
    directory: str
    entries: int
    bytes: int
    limit: int
    hits: int
    compilations: int

def cache_info() -> CacheInfo: ...
def clear_cache() -> None: ...

# Enums.

class MemoryKind(enum.Enum):
    UNREGISTERED = 0
    PINNED = 1
    DEVICE = 2
    MANAGED = 4

class Feature(enum.Enum):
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

class DeviceAttribute(enum.Enum):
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
    READ_MOSTLY = 1
    PREFERRED_LOCATION = 2
    ACCESSED_BY = 3
    LAST_PREFETCH_LOCATION = 4

class Advice(enum.Enum):
    SET_READ_MOSTLY = 1
    UNSET_READ_MOSTLY = 2
    SET_PREFERRED_LOCATION = 3
    UNSET_PREFERRED_LOCATION = 4
    SET_ACCESSED_BY = 5
    UNSET_ACCESSED_BY = 6

class Limit(enum.Enum):
    STACK_SIZE = 0
    PRINTF_FIFO_SIZE = 1
    MALLOC_HEAP_SIZE = 2
    DEV_RUNTIME_SYNC_DEPTH = 3
    DEV_RUNTIME_PENDING_LAUNCH_COUNT = 4
    MAX_L2_FETCH_GRANULARITY = 5
    PERSISTING_L2_CACHE_SIZE = 6

class CacheConfig(enum.Enum):
    PREFER_NONE = 0
    PREFER_SHARED = 1
    PREFER_L1 = 2
    PREFER_EQUAL = 3

class ContextFlags(enum.IntFlag):
    SCHEDULE_AUTO = 0
    SCHEDULE_SPIN = 1
    SCHEDULE_YIELD = 2
    SCHEDULE_BLOCKING_SYNC = 4
    MAP_HOST = 8
    KEEP_LOCAL_MEMORY = 16

class KernelAttribute(enum.Enum):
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
    GLOBAL = 1
    HOST = 2
    SINGLE = 4

class Access(enum.Enum):
    NONE = 0
    READ = 1
    READ_WRITE = 3

class AddressMode(enum.Enum):
    WRAP = 0
    CLAMP = 1
    MIRROR = 2
    BORDER = 3

class FilterMode(enum.Enum):
    POINT = 0
    LINEAR = 1

# For the package itself, and for extensions.

_bridge: CapsuleType

def _add_package_root(folder: _Path) -> None: ...
def _backend_names() -> list[str]: ...
def _default_backend_reason() -> str: ...
def _diagnose_driver(name: str) -> dict[str, Any]: ...
def _diagnose_compiler(name: str) -> dict[str, Any]: ...
def _staging_bytes(device: Device) -> int: ...
