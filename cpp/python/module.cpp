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

void bind_all(py::module_& module) {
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
                          bind_textures, bind_sharing, bind_programs, bind_kernels}) {
    bind(module);
  }
  module.attr("__version__") = OROCHI_VERSION;
  module.attr("_bridge") = py::capsule(&bridge, "orochi_py._core._bridge");
}

}  // namespace
}  // namespace oro::python

PYBIND11_MODULE(_core, module) { oro::python::bind_all(module); }
