#include "interop/libraries.hpp"

#include "interop/type_table.hpp"

namespace oro::python {
namespace {

Library find_library(py::handle object) {
  const py::handle type = py::type::handle_of(object);
  if (comes_from(object, "cupy") && type.is(py::getattr(py::module_::import("cupy"), "ndarray", py::none())))
    return Library::cupy;
  if (comes_from(object, "torch")) return Library::torch;
  const std::string_view name = Py_TYPE(object.ptr())->tp_name;
  if (comes_from(object, "jax") && name.find("Tracer") != std::string_view::npos) return Library::jax_tracer;
  const bool is_jax =
      comes_from(object, "jaxlib") && py::hasattr(type, "platform") && py::hasattr(type, "is_deleted");
  return is_jax ? Library::jax : Library::other;
}

}  // namespace

[[gnu::hot]] Library library_of(py::handle object) {
  OROCHI_MEMO std::pair<PyObject*, Library> last;
  const py::handle type = py::type::handle_of(object);
  if (type.ptr() == last.first) return last.second;
  static auto& known = *new TypeTable<Library>;
  const Library* found = known.find(type);
  const Library library = found ? *found : find_library(object);
  if (found || known.add(type, library)) last = {type.ptr(), library};
  return library;
}

}  // namespace oro::python
