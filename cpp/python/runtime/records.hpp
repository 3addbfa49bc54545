// Results that are plain data, as named tuples.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

/// Publishes a named tuple class, which lasts for the process.
inline py::handle define_record(py::module_& module, const char* name, const char* fields, const char* doc) {
  py::object type =
      py::module_::import("collections").attr("namedtuple")(name, fields, py::arg("module") = "orochi_py");
  type.attr("__doc__") = without_types(name, doc);
  module.attr(name) = type;
  return type.release();
}

}  // namespace oro::python
