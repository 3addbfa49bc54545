// Python's ways to hold the value of a struct.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

/// Null unless the value is a NumPy structured scalar or a ctypes.Structure. The list lasts for the process.
const std::vector<Argument::Member>* members_of_record(py::handle value);

/// A tuple of the values of its fields; null for anything but an instance of a dataclass.
py::object fields_of_dataclass(py::handle value);

}  // namespace oro::python
