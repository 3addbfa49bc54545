// The Python exception classes, and the way from a C++ exception to one of them.
#pragma once

#include <cxxabi.h>

#include "runtime/gil.hpp"

namespace oro::python {

void bind_errors(py::module_& module);
PyObject* backend_warning();
PyObject* portability_warning();

/// Called from a handler: sets the Python exception that matches the one in flight.
void raise_current_exception() noexcept;

/// The body of a C-API entry point, which pybind11 does not guard. Null if it throws.
template <class Body>
PyObject* guarded(Body&& body) noexcept {
  try {
    return body().release().ptr();
  } catch (abi::__forced_unwind&) {
    park_thread();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

/// Takes the new reference that a C-API call gave, or throws the exception that it set.
template <class T = py::object>
T checked(PyObject* made) {
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<T>(made);
}

/// Text that may hold any bytes, such as a compiler's log or a path.
py::str lenient_str(const std::string& text);

}  // namespace oro::python
