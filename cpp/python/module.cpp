// The extension module, and the bridge that it offers to other extensions.
#include "interop/arrays.hpp"
#include "orochi_py/python_bridge.hpp"
#include "runtime/signals.hpp"

namespace oro::python {
namespace {

template <class Action>
bool succeeds(Action&& action) {
  PyObject* none = guarded([&] {
    action();
    return py::none();
  });
  Py_XDECREF(none);
  return none != nullptr;
}

constexpr Bridge bridge{
    OROCHI_VERSION,
    &version,
    [](Context* context) { return guarded([&] { return wrap(context); }); },
    [](Stream* stream) { return guarded([&] { return wrap(stream); }); },
    [](const Buffer& buffer) { return guarded([&] { return wrap(buffer); }); },
    [](PyObject* object, Ref<Context>& out) {
      return succeeds([&] { out = unwrap_optional<Context>(object); });
    },
    [](PyObject* object, StreamRef& out) { return succeeds([&] { out = to_stream(object); }); },
    [](PyObject* object, Buffer& out) { return succeeds([&] { out = to_buffer(object); }); },
    &raise_current_exception,
};

/// The registry, and the objects that stand for its entries, are the process's.
bool is_main_interpreter() {
  if (PyInterpreterState_Get() == PyInterpreterState_Main()) return true;
  PyErr_SetString(PyExc_ImportError, "orochi_py cannot be imported in a sub-interpreter");
  return false;
}

void bind_all(py::module_& module) {
  if (!is_main_interpreter()) throw py::error_already_set();
  if (std::strcmp(version(), OROCHI_VERSION) != 0) {
    throw py::import_error(std::string("orochi_py " OROCHI_VERSION " found liborochi_py ") + version() +
                           " in this process: an extension was built against another release");
  }
  py::options options;
  options.disable_function_signatures();
  bind_errors(module);
  join_interpreter();
  answer_signals_in_waits();
  for (const auto bind : {bind_enums, bind_devices, bind_contexts, bind_pointers, bind_streams, bind_events,
                          bind_graphs, bind_buffers, bind_memory, bind_pools, bind_virtual_memory,
                          bind_textures, bind_sharing, bind_programs, bind_kernels, bind_algorithms}) {
    bind(module);
  }
  for (const auto bind : {bind_waits, bind_profiling, bind_jax}) bind(module);
  module.attr("__version__") = OROCHI_VERSION;
  module.attr("_declared_types") = declared_types();
  module.attr("_bridge") = py::capsule(&bridge, "orochi_py._core._bridge");
}

}  // namespace
}  // namespace oro::python

#ifdef OROCHI_NEEDS_NO_GIL
PYBIND11_MODULE(bindings, module, py::mod_gil_not_used()) { oro::python::bind_all(module); }
#else
PYBIND11_MODULE(bindings, module) { oro::python::bind_all(module); }
#endif

// pybind11's own entry point hangs in a sub-interpreter of Python 3.11.
PyMODINIT_FUNC PyInit__core() {  // NOLINT(bugprone-reserved-identifier): Python chooses the name.
  return oro::python::is_main_interpreter() ? PyInit_bindings() : nullptr;
}
