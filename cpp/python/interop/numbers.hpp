// Python's and NumPy's numbers as kernel arguments and fill values.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

/// False for anything but an int that fits.
inline bool read_small_int(PyObject* value, long& out) {
  if (!PyLong_CheckExact(value)) return false;
#if PY_VERSION_HEX >= 0x030C0000
  if (auto* number = reinterpret_cast<PyLongObject*>(value); PyUnstable_Long_IsCompact(number)) {
    out = PyUnstable_Long_CompactValue(number);
    return true;
  }
#endif
  int overflow = 0;
  out = PyLong_AsLongAndOverflow(value, &overflow);
  return overflow == 0;
}

/// False if `value` is no number.
bool read_number(py::handle value, Argument& out);

/// `value` as one element of that type.
std::string element_bytes(py::handle value, DType dtype);

/// Stands for a value that nothing takes, so that the core's error can name its type.
inline Argument unknown_argument(py::handle value) {
  Argument argument;
  argument.kind = Argument::Kind::unknown;
  argument.text = Py_TYPE(value.ptr())->tp_name;
  return argument;
}

}  // namespace oro::python
