// Turns pybind11's report of a call that does not fit into one that names what the caller wrote.
#pragma once

#include "runtime/errors.hpp"

namespace oro::python {

/// A function like `function`. `title` is what the caller writes to reach it: "Stream.wait", or "Program".
py::object naming_mistakes(const py::cpp_function& function, const std::string& title,
                           const std::string& doc);

}  // namespace oro::python
