// `kernel[grid, block]` and the launcher's call: the hottest path, written against the C API.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

void bind_launcher(py::module_& module);

py::object make_launcher(Ref<Kernel> kernel, py::handle grid, py::handle block, py::handle stream,
                         py::handle shared_bytes, bool cooperative, py::handle cluster);

PyObject* call_over(PyObject* kernel, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords);

/// The slot behind `kernel[...]`.
PyObject* subscript_kernel(PyObject* kernel, PyObject* key);

}  // namespace oro::python
