// Python values as the core takes them, with errors that name the argument.
#pragma once

#include <array>
#include <limits>

#include "runtime/publish.hpp"

namespace oro::python {

std::int64_t to_int64(py::handle value, const char* what);
std::uint64_t to_uint64(py::handle value, const char* what);

template <class T>
T to_integer(py::handle value, const char* what) {
  const auto wide = [&] {
    if constexpr (std::is_signed_v<T>) {
      return to_int64(value, what);
    } else {
      return to_uint64(value, what);
    }
  }();
  if (static_cast<T>(wide) != wide)
    throw std::overflow_error(std::string(what) + " is out of range: " + std::to_string(wide));
  return static_cast<T>(wide);
}

bool to_bool(py::handle value);
/// An int, or a sequence of them.
Dims to_dims(py::handle value, const char* what);
py::tuple to_tuple(const Dims& dims);
/// A str or bytes.
std::string to_text(py::handle value, const char* what);
std::string to_path(py::handle value);
/// None, a Backend or its name.
Backend* to_backend(py::handle value);
/// None, a Device, an ordinal or a label.
Device* to_device_or_none(py::handle value);
Device& to_required_device(py::handle value);
bool is_stream(py::handle value);
StreamRef to_stream(py::handle value);

/// The first part of the name of the module that defines the object's type or one of its bases.
bool comes_from(py::handle object, std::string_view package);

/// The Python class of an enum, kept by `bind_enums`.
template <class Enum>
inline py::handle enum_class;

/// A member of `type`, given as that or by its name in any letter case.
long enum_value(py::handle type, py::handle value, const char* what);

template <class Enum>
Enum to_enum(py::handle value, const char* what) {
  return static_cast<Enum>(enum_value(enum_class<Enum>, value, what));
}

template <class Enum>
py::object from_enum(Enum value) {
  return enum_class<Enum>(static_cast<long>(value));
}

/// `from_enum`, with no call into Python.
py::object from_kind(MemoryKind kind);

/// The method of pools and of virtual memory.
template <class Memory>
void set_access(Memory& memory, py::handle device, py::handle given) {
  const Device& whose = to_required_device(device);
  const auto access = to_enum<Access>(given, "access");
  unlocked([&] { memory.set_access(whose, access); });
}

/// The arguments of a C-API entry point, by position or by keyword. Those not given are null.
struct Signature {
  const char* function;
  std::initializer_list<const char*> names;
  std::size_t required;
  std::size_t positional;

  void bind(PyObject* const* given, Py_ssize_t count, PyObject* keywords, py::handle* out) const {
    const auto size = static_cast<std::size_t>(count);
    if (keywords || size < required || size > positional) return bind_slowly(given, size, keywords, out);
    std::copy_n(given, size, out);
  }
  void bind_slowly(PyObject* const* given, std::size_t count, PyObject* keywords, py::handle* out) const;
};

}  // namespace oro::python

namespace pybind11::detail {

template <>
struct type_caster<oro::StreamRef> {
  PYBIND11_TYPE_CASTER(oro::StreamRef, const_name("Stream | None"));
  bool load(handle object, bool /*convert*/) {
    value = oro::python::to_stream(object);
    return true;
  }
};

}  // namespace pybind11::detail
