"""Arrays of an imagined library, one for each exchange protocol, which record what they are asked."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int32, c_int64, c_uint32, c_uint64, c_void_p

CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 10, 11, 13
READ_ONLY, COPIED = 1, 2
VERSIONED, OLD, TABLE = b"dltensor_versioned", b"dltensor", b"dlpack_exchange_api"

Deleter = CFUNCTYPE(None, c_void_p)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("place", c_int32 * 2),
        ("rank", c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class OldManaged(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("manager", c_void_p), ("deleter", Deleter))


class Managed(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


TakeManaged = CFUNCTYPE(c_int, ctypes.py_object, POINTER(c_void_p))
Borrow = CFUNCTYPE(c_int, ctypes.py_object, POINTER(Tensor))
CurrentStream = CFUNCTYPE(c_int, c_int32, c_int32, POINTER(c_void_p))


class Table(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("older", c_void_p),
        ("allocate", c_void_p),
        ("take_managed", TakeManaged),
        ("make_object", c_void_p),
        ("borrow", Borrow),
        ("current_stream", CurrentStream),
    )


def _python_api(name, *types):
    return ctypes.PYFUNCTYPE(*types)((name, ctypes.pythonapi))


new_capsule = _python_api("PyCapsule_New", ctypes.py_object, c_void_p, c_char_p, Deleter)
capsule_name = _python_api("PyCapsule_GetName", c_char_p, ctypes.py_object)
# These take an address, because a capsule's destructor must not revive it.
_name_at = _python_api("PyCapsule_GetName", c_char_p, c_void_p)
_pointer_at = _python_api("PyCapsule_GetPointer", c_void_p, c_void_p, c_char_p)
_set_name = _python_api("PyCapsule_SetName", c_int, ctypes.py_object, c_char_p)
_USED = {name: b"used_" + name for name in (VERSIONED, OLD)}

_handed_out = {}  # Entries stay, so that a second call of a deleter is counted.


@Deleter
def _delete(address):
    _handed_out[address][1].deleted += 1


@Deleter
def _destroy_capsule(capsule):
    if not (name := _name_at(capsule)).startswith(b"used_"):
        _delete(_pointer_at(capsule, name))


def take(capsule):
    """As a consumer: gives the capsule's struct, whose deleter the caller must now run."""
    name = capsule_name(capsule)
    managed = (Managed if name == VERSIONED else OldManaged).from_address(_pointer_at(id(capsule), name))
    _set_name(capsule, _USED[name])
    return managed


class Array:
    """Four floats at `address`, unless `fields` of the DLTensor say otherwise."""

    def __init__(self, address, place, shape=(4,), strides=(1,), version=(1, 3), flags=0, **fields):
        self.address, self.place, self.version, self.flags = address, place, version, flags
        self.calls, self.made, self.deleted = [], 0, 0
        shape, strides = (dims and (c_int64 * len(dims))(*dims) for dims in (shape, strides))
        usual = {"data": address, "place": place, "rank": len(shape or ()), "code": 2, "bits": 32, "lanes": 1}
        self.tensor = Tensor(**{**usual, "shape": shape, "strides": strides, **fields})

    @property
    def in_use(self):
        assert self.deleted <= self.made
        return self.deleted < self.made

    def hand_out(self, versioned=True):
        managed = Managed(self.version, flags=self.flags) if versioned else OldManaged()
        managed.tensor, managed.deleter = self.tensor, _delete
        self.made += 1
        _handed_out[ctypes.addressof(managed)] = managed, self
        return ctypes.addressof(managed)


class Versioned(Array):
    def __dlpack_device__(self):
        return self.place

    def __dlpack__(self, *, stream=-1, max_version=None):
        self.calls.append((stream, max_version))
        return new_capsule(self.hand_out(), VERSIONED, _destroy_capsule)


class OldCapsule(Versioned):
    """Takes `max_version`, and gives the old struct all the same."""

    name = OLD

    def __dlpack__(self, *, stream=-1, max_version=None):
        self.calls.append((stream, max_version))
        return new_capsule(self.hand_out(versioned=False), self.name, _destroy_capsule)


class OldSignature(OldCapsule):
    def __dlpack__(self, stream=-1):
        return super().__dlpack__(stream=stream)


class OnlyDLPack:
    """Hides every other protocol of a real array."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Interface:
    """An entry given as `...` is left out."""

    def __init__(self, address, **entries):
        usual = {"version": 3, "shape": (4,), "typestr": "<f4", "data": (address, False)}
        self.__cuda_array_interface__ = {k: v for k, v in {**usual, **entries}.items() if v is not ...}


def type_with_table(stream=0, majors=(1,), like_torch=False):
    """A new array type with a chain of exchange tables, newest first. Only that of version 1 works."""

    class WithTable(Versioned):
        current_stream, result, negated, conjugated = stream, 0, False, False

    WithTable.streams_asked = []

    def take_managed(array, out):
        array.calls.append("take")
        if array.result == 0:
            out[0] = array.hand_out()
        return array.result

    def borrow(array, out):
        array.calls.append("borrow")
        out[0] = array.tensor
        return array.result

    def current_stream(device_type, ordinal, out):
        WithTable.streams_asked.append((device_type, ordinal))
        out[0] = WithTable.current_stream
        return 0

    tables = WithTable.tables = []
    for major in reversed(majors):
        table = Table((major, 3), ctypes.addressof(tables[-1]) if tables else None)
        if major == 1:
            table.take_managed, table.borrow = TakeManaged(take_managed), Borrow(borrow)
            table.current_stream = CurrentStream(current_stream)
        tables.append(table)
    WithTable.__dlpack_c_exchange_api__ = new_capsule(ctypes.addressof(tables[-1]), TABLE, Deleter())
    if like_torch:
        WithTable.__module__, WithTable.__getitem__ = "torch", lambda self, index: None
        WithTable.is_neg, WithTable.is_conj = lambda self: self.negated, lambda self: self.conjugated
    return WithTable
