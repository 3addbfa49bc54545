// `Program.kernel`: a hot call, written against the C API.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

PyObject* call_kernel(PyObject* program, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords);

}  // namespace oro::python
