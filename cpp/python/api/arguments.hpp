// Any of Python's values as kernel arguments. Whether they fit the kernel is the core's to say.
#pragma once

#include <forward_list>
#include <vector>

#include "runtime/publish.hpp"

namespace oro::python {

/// Keeps alive all that the arguments point to.
class Arguments {
 public:
  Arguments(PyObject* const* given, std::size_t count, const Launcher& launcher);

  const Argument* data() const { return arguments_.data(); }

 private:
  Argument read(py::handle value, const StreamRef& stream);
  Argument read_bytes(py::handle bytes);
  Argument read_sequence(py::handle sequence);
  Argument hold(const Argument& argument);

  std::vector<Argument> arguments_;
  std::vector<Ref<Object>> held_;
  std::forward_list<py::object> objects_;
  std::forward_list<std::vector<Argument>> sequences_;
};

}  // namespace oro::python
