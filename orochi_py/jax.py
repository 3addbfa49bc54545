"""Kernels under `jax.jit`, on XLA's own stream. Importing this module imports JAX."""

import dataclasses
import operator
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, SupportsIndex

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike, DTypeLike

from . import _core

__all__ = ["InOut", "Output", "launch"]

_PLATFORMS = {"cpu": "cpu", "cuda": "CUDA", "hip": "ROCM"}
# By whether XLA's graphs may hold the launch.
_TARGETS = {True: "orochi_py_launch", False: "orochi_py_launch_unrecorded"}
_DEEPEST = 31


@dataclasses.dataclass(frozen=True, init=False)
class Output:
    """An array that the kernel writes and `launch` returns. It starts with undefined contents."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, shape: SupportsIndex | Sequence[SupportsIndex], dtype: DTypeLike) -> None:
        sizes: Any = shape if np.iterable(shape) else [shape]
        object.__setattr__(self, "shape", tuple(map(operator.index, sizes)))
        if any(size < 0 for size in self.shape):
            raise ValueError(f"the shape of an Output must not be negative, but is {self.shape}")
        if dtype is None:
            raise TypeError("an Output needs a dtype")
        object.__setattr__(self, "dtype", jax.dtypes.canonicalize_dtype(dtype))
        if self.dtype != np.dtype(dtype) and not any(dtype is plain for plain in (int, float, complex)):
            raise TypeError(f"JAX has no arrays of {np.dtype(dtype)} unless jax_enable_x64 is set")


@dataclasses.dataclass(frozen=True, eq=False)
class InOut:
    """An array that the kernel changes. `launch` returns the new value, and the array keeps its own."""

    array: ArrayLike

    def __post_init__(self) -> None:
        if not isinstance(self.array, jax.Array | np.ndarray):
            raise TypeError(f"InOut takes a JAX array, not {type(self.array).__name__}")


@dataclasses.dataclass(frozen=True)
class _Slot:
    is_result: bool
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class _Call:
    """Sorts a launch's arguments into what XLA passes at each run, and what stays the same."""

    def __init__(self, launcher: _core.Launcher, args: Sequence[object]) -> None:
        self.inputs: list[jax.Array] = []
        self.changed: dict[int, jax.Array] = {}  # By their place among the results.
        self.results: list[_Slot] = []
        parameters = launcher.kernel.parameters
        arguments = []
        for position, value in enumerate(args):
            try:
                if len(args) == len(parameters):
                    _explain_misfit(value, parameters[position])
                arguments.append(self._sort(value, 0))
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"kernel '{launcher.kernel.name}', argument {position + 1}: {error}") from None
        self.arguments = tuple(arguments)

    def _sort(self, value: Any, depth: int) -> object:
        if isinstance(value, Output):
            return self._add_result(value)
        if isinstance(value, InOut):
            array = self.changed[len(self.results)] = _as_array(value.array)
            return self._add_result(array)
        if value is None or isinstance(value, int | float | complex):
            return value
        if isinstance(value, np.generic) and (value.dtype == bool or jnp.issubdtype(value.dtype, jnp.number)):
            return value
        if isinstance(value, jax.Array | np.ndarray):
            self.inputs.append(array := _as_array(value))
            return _Slot(False, array.shape, array.dtype)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            value = [getattr(value, field.name) for field in dataclasses.fields(value)]
        if not isinstance(value, tuple | list):
            raise TypeError(
                f"expected a JAX array, a number, an Output or an InOut, got {type(value).__name__}"
            )
        if depth == _DEEPEST:
            raise ValueError(f"its sequences nest more than {_DEEPEST} deep")
        return tuple(self._sort(item, depth + 1) for item in value)

    def _add_result(self, like: Output | jax.Array) -> _Slot:
        self.results.append(slot := _Slot(True, like.shape, like.dtype))
        return slot


def _as_array(value: ArrayLike) -> jax.Array:
    array = jnp.asarray(value)
    if jnp.issubdtype(array.dtype, jax.dtypes.prng_key):
        raise TypeError("a kernel cannot read a random key: pass jax.random.key_data(key)")
    return array


def _explain_misfit(value: object, parameter: _core.Parameter) -> None:
    """The two mistakes for which JAX has a remedy of its own."""
    if not isinstance(value, jax.Array):
        return
    if parameter.kind == "scalar" and value.ndim == 0:
        raise TypeError(
            f"expected a number for {parameter.type}, got a JAX array: make it static, as with "
            f"static_argnums, or let the kernel take a const {parameter.type}*"
        )
    if parameter.kind in ("pointer", "view") and not parameter.is_const:
        raise ValueError(
            f"a JAX array is read-only, but the kernel takes {parameter.type}: pass InOut(array), or make "
            "the parameter const"
        )


def _device_for_checks(operands: Sequence[jax.Array]) -> _core.Device:
    """Where the call will most likely run. A tracer does not tell, so each run checks again."""
    concrete = (array for array in operands if not isinstance(array, jax.core.Tracer) and array.committed)
    default = jax.config.jax_default_device  # type: ignore[attr-defined]
    device = next((one for array in concrete for one in array.devices()), default)
    if device is None or isinstance(device, str):
        device = jax.local_devices(backend=device)[0]
    if device.platform == "cpu":
        return _core.device("cpu:0")
    if device.platform not in ("gpu", "cuda", "rocm"):
        raise _core.UnsupportedError(f"kernels do not run on JAX's platform '{device.platform}'")
    vendor = "hip" if "rocm" in device.client.platform_version else "cuda"
    return _core.device(f"{vendor}:{device.local_hardware_id}")


def _interface_version() -> int:
    """XLA tells the minor version of its interface only in its header. 0 if that is not there."""
    header = Path(jax.ffi.include_dir(), "xla", "ffi", "api", "c_api.h")
    found = header.exists() and re.search(rb"#define XLA_FFI_API_MINOR (\d+)", header.read_bytes())
    return int(found[1]) if found else 0


def _register_targets() -> None:
    minor = _interface_version()
    for backend, platform in _PLATFORMS.items():
        for is_recordable, target in _TARGETS.items():
            jax.ffi.register_ffi_target(target, _core._xla_handler(backend, is_recordable, minor), platform)


def launch(launcher: _core.Launcher, *args: object) -> Any:
    """Launches a kernel as a JAX operation, which works under `jit`, `scan` and `vmap`.

    An argument is a JAX array, a number, an `Output` or an `InOut`, or a tuple of these for a struct. It
    returns a tuple of the outputs and in-outs in order, or the one alone.
    """
    if not isinstance(launcher, _core.Launcher):
        raise TypeError(f"expected a Launcher, such as kernel[grid, block], got {type(launcher).__name__}")
    call = _Call(launcher, args)
    if not call.results:
        raise ValueError(
            f"kernel '{launcher.kernel.name}' needs an Output or an InOut, or JAX would not run it"
        )
    operands = [*call.inputs, *call.changed.values()]
    words, is_recordable = _core._describe_for_xla(launcher, call.arguments, _device_for_checks(operands))
    results = jax.ffi.ffi_call(
        _TARGETS[is_recordable],
        tuple(jax.ShapeDtypeStruct(one.shape, one.dtype) for one in call.results),  # type: ignore[no-untyped-call]
        vmap_method="sequential",
        input_output_aliases=dict(enumerate(call.changed, len(call.inputs))),
    )(*operands, launch=np.array(words, np.int64))
    return results[0] if len(results) == 1 else results


_register_targets()
