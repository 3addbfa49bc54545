#include "runtime/errors.hpp"

#include <system_error>

#include "orochi_py/errors.hpp"
#include "orochi_py/interrupt.hpp"
#include "runtime/signals.hpp"

namespace oro::python {
namespace {

struct Classes {
  py::handle base, unavailable, driver, out_of_memory, compile, invalid_pointer, unsupported, closed, lost,
      program_file, kernel_check, backend_warning, portability_warning;
};
Classes classes;

void raise(py::handle type, const std::exception& error, const py::dict& attributes = {}) {
  const py::object instance = type(lenient_str(error.what()));
  // In the instance's dictionary, which is how they survive pickling.
  for (const auto& [name, value] : attributes) py::setattr(instance, name, value);
  PyErr_SetObject(type.ptr(), instance.ptr());
}

py::dict attributes_of(const DriverError& error) {
  return py::dict(py::arg("backend") = error.backend, py::arg("call") = error.call,
                  py::arg("code") = error.code, py::arg("name") = error.name);
}

/// Lets what it does not know pass, as pybind11 expects of a translator.
void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const host::Interrupted&) {
    raise_interruption();
  } catch (const OutOfMemoryError& error) {
    raise(classes.out_of_memory, error, attributes_of(error));
  } catch (const KernelCheckError& error) {
    raise(classes.kernel_check, error, py::dict(**attributes_of(error), py::arg("kind") = error.kind));
  } catch (const DriverError& error) {
    raise(classes.driver, error, attributes_of(error));
  } catch (const CompileError& error) {
    raise(classes.compile, error, py::dict(py::arg("log") = lenient_str(error.log)));
  } catch (const BackendUnavailableError& error) {
    raise(classes.unavailable, error);
  } catch (const InvalidPointerError& error) {
    raise(classes.invalid_pointer, error);
  } catch (const UnsupportedError& error) {
    raise(classes.unsupported, error);
  } catch (const ClosedError& error) {
    raise(classes.closed, error);
  } catch (const ContextLostError& error) {
    raise(classes.lost, error);
  } catch (const ProgramFileError& error) {
    raise(classes.program_file, error);
  } catch (const Error& error) {
    raise(classes.base, error);
  } catch (const TypeError& error) {
    raise(PyExc_TypeError, error);
  } catch (const std::invalid_argument& error) {
    raise(PyExc_ValueError, error);
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError, py::make_tuple(error.code().value(), lenient_str(error.what())).ptr());
  }
}

/// Called from a handler.
void raise_standard_exception() noexcept {
  try {
    throw;
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::out_of_range& error) {
    PyErr_SetString(PyExc_IndexError, error.what());
  } catch (const std::overflow_error& error) {
    PyErr_SetString(PyExc_OverflowError, error.what());
  } catch (const std::length_error& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (...) {
    PyErr_SetString(PyExc_RuntimeError, "an unknown C++ exception");
  }
}

}  // namespace

py::str lenient_str(const std::string& text) {
  return checked<py::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

PyObject* backend_warning() { return classes.backend_warning.ptr(); }
PyObject* portability_warning() { return classes.portability_warning.ptr(); }

void raise_current_exception() noexcept {
  try {
    translate(std::current_exception());
  } catch (...) {
    raise_standard_exception();
  }
}

void bind_errors(py::module_& module) {
  const auto define = [&](const std::string& name, const py::tuple& bases, const char* doc,
                          const py::dict& defaults = {}) {
    py::object type =
        checked(PyErr_NewExceptionWithDoc(("orochi_py." + name).c_str(), doc, bases.ptr(), defaults.ptr()));
    module.attr(name.c_str()) = type;
    return type.release();
  };
  const auto of = [](auto... bases) { return py::make_tuple(py::handle(bases)...); };
  Classes& c = classes;
  c.base = define("OrochiError", of(PyExc_Exception),
                  "The base of every failure that is not the caller's own mistake.");
  c.unavailable = define("BackendUnavailableError", of(c.base),
                         "A back end, its device or its compiler cannot be used in this process.");
  c.driver =
      define("DriverError", of(c.base), "A vendor call failed. See `backend`, `call`, `code` and `name`.",
             attributes_of({"", "", "", 0, ""}));
  c.out_of_memory = define("OutOfMemoryError", of(c.driver, PyExc_MemoryError),
                           "An allocation failed, even after idle pool memory was given back.");
  c.kernel_check = define("KernelCheckError", of(c.driver),
                          "`OROCHI_CPU_CHECK` has found a bug. `kind` is memory, races, init or streams.",
                          py::dict(py::arg("kind") = ""));
  c.compile = define("CompileError", of(c.base), "Source did not compile. `log` is what the compiler said.",
                     py::dict(py::arg("log") = ""));
  c.invalid_pointer =
      define("InvalidPointerError", of(c.base), "An address is not the kind of memory that the call needs.");
  c.unsupported =
      define("UnsupportedError", of(c.base), "The back end or the device lacks what the call needs.");
  c.closed = define("ClosedError", of(c.base), "The object, or its context, has been closed.");
  c.lost = define("ContextLostError", of(c.base), "Someone else destroyed or reset the context.");
  c.program_file = define("ProgramFileError", of(c.base, PyExc_ValueError),
                          "A file is not a saved program that this release can read.");
  c.backend_warning =
      define("BackendWarning", of(PyExc_UserWarning),
             "No GPU could be used, so the cpu back end was taken; or that cannot check a program.");
  c.portability_warning = define("PortabilityWarning", of(PyExc_UserWarning),
                                 "Source that may assume warps of 32 lanes was compiled for 64.");
  py::register_local_exception_translator(translate);
}

}  // namespace oro::python
