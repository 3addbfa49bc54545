#include "runtime/mistakes.hpp"

#include "runtime/box.hpp"

namespace oro::python {
namespace {

/// The state of a module that serves as the function's `self`, with which it still pickles by name.
struct Target {
  PyObject* function;
  PyObject* published;
  const std::string* title;
};

/// What `refuse_type` was last given. It is only compared.
thread_local const PyObject* last_refused = nullptr;

std::string type_name(py::handle value) { return value.is_none() ? "None" : Py_TYPE(value.ptr())->tp_name; }

/// Empty if the error is not about the call's own arguments.
std::string explain(const Target& target, const std::string& error, const PyObject* refused,
                    const py::tuple& positional, const py::dict& keywords) {
  const bool does_not_fit = error.find("(): incompatible function arguments") != std::string::npos;
  if (!does_not_fit && !refused) return {};
  const py::object signature = py::module_::import("inspect").attr("signature")(py::handle(target.published));
  py::dict arguments;
  try {
    arguments = signature.attr("bind")(*positional, **keywords).attr("arguments");
  } catch (const py::error_already_set& unbound) {
    return *target.title + "() " + std::string(py::str(unbound.value()));
  }
  std::string given;
  for (const auto& [key, value] : arguments) {
    const std::string name = py::str(key);
    if (name == "self") continue;
    if (!does_not_fit && value.ptr() == refused)
      return std::string(*target.title).append("(), argument '").append(name).append("': ").append(error);
    given += (given.empty() ? "" : ", ") + type_name(value) + " for '" + name + "'";
  }
  return does_not_fit ? *target.title + "() cannot take " + (given.empty() ? "this object" : given) : "";
}

[[gnu::cold]] py::object raise_explained(const Target& target, PyObject* const* given, Py_ssize_t count,
                                         PyObject* names) {
  const PyObject* refused = std::exchange(last_refused, nullptr);
  py::error_already_set error;
  py::tuple positional(count);
  py::dict keywords;
  for (Py_ssize_t i = 0; i < count; ++i) positional[i] = py::handle(given[i]);
  for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); ++i)
    keywords[PyTuple_GET_ITEM(names, i)] = py::handle(given[count + i]);
  // One with a traceback comes from the caller's own code.
  const std::string message =
      error.trace() ? "" : explain(target, py::str(error.value()), refused, positional, keywords);
  if (message.empty()) throw std::move(error);
  throw py::type_error(message);
}

PyObject* call(PyObject* self, PyObject* const* given, Py_ssize_t count, PyObject* names) {
  const Target& target = *static_cast<Target*>(PyModule_GetState(self));
  PyObject* result = PyObject_Vectorcall(target.function, given, static_cast<std::size_t>(count), names);
  if (result || PyErr_Occurred() != PyExc_TypeError) return result;
  return guarded([&] { return raise_explained(target, given, count, names); });
}

}  // namespace

void refuse_type(const std::string& expected, py::handle given) {
  last_refused = given.ptr();
  throw py::type_error("expected " + expected + ", got " + Py_TYPE(given.ptr())->tp_name);
}

// Functions last for the process, so nothing here is freed.
py::object naming_mistakes(const py::cpp_function& function, const std::string& title, const char* doc) {
  static PyModuleDef holder{PyModuleDef_HEAD_INIT,
                            "orochi_py._core",
                            nullptr,
                            sizeof(Target),
                            nullptr,
                            nullptr,
                            nullptr,
                            nullptr,
                            nullptr};
  const py::object self = checked(PyModule_Create(&holder));
  const auto* name = new std::string(py::str(function.attr("__name__")));
  auto* outer =
      new PyMethodDef{name->c_str(), reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
                      METH_FASTCALL | METH_KEYWORDS, doc};
  py::object published = checked(PyCFunction_NewEx(outer, self.ptr(), self.attr("__name__").ptr()));
  *static_cast<Target*>(PyModule_GetState(self.ptr())) = {function.inc_ref().ptr(), published.inc_ref().ptr(),
                                                          new std::string(title)};
  return published;
}

}  // namespace oro::python
