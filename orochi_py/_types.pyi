# What arguments may be. Wherever a member of an enum is taken, so is its name in any letter case.
import os
from collections.abc import Callable, Mapping, Sequence
from types import EllipsisType
from typing import Any, ClassVar, Literal, Protocol, SupportsIndex, TypeAlias, TypeVar, type_check_only

import numpy as np
from numpy.typing import DTypeLike
from typing_extensions import Buffer as _HostBuffer

from ._core import Backend, Buffer, Device, Texture, _Strided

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

StreamLike: TypeAlias = _HasStreamProtocol | _TorchStream | _CupyStream
Array: TypeAlias = _HasDLPack | _HasArrayInterface | _HostBuffer
Pointer: TypeAlias = SupportsIndex | Array
DType: TypeAlias = DTypeLike | _TorchDType
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Index: TypeAlias = SupportsIndex | slice | EllipsisType | None
DeviceLike: TypeAlias = Device | SupportsIndex | str
BackendLike: TypeAlias = Backend | str | None
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Number: TypeAlias = complex | np.number[Any] | np.bool_
Operation: TypeAlias = Literal["sum", "min", "max"]
Result: TypeAlias = Buffer | Any  # A new Buffer, or what was given as `out`.
MacroValue: TypeAlias = str | Number | None
Decorated = TypeVar("Decorated", bound=Callable[..., Any])

@type_check_only
class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

Argument: TypeAlias = Number | Sequence[Argument] | _Dataclass | np.void | Array | _Strided | Texture | None
