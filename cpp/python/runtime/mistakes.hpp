// Turns pybind11's report of a call that does not fit into one that names what the caller wrote.
#pragma once

#include "runtime/errors.hpp"

namespace oro::python {

/// A function like `function`. `title` is what the caller writes to reach it: "Stream.wait", or "Program".
/// `doc` must last for the process.
py::object naming_mistakes(const py::cpp_function& function, const std::string& title, const char* doc);

}  // namespace oro::python
