// Publishes functions and classes, each with a docstring and a signature that `inspect` can read.
//
// This is the one source of the stub and of docs/api.md, which tools/write_interface.py makes. So a docstring
// begins with types, in the words of orochi_py/_types.pyi: "{A, B -> R} " for the parameters and the result
// of a function, "{T} " for a property, "{T, U} " if it can be set to a U, and one for each field of a
// record.
#pragma once

#include <vector>

#include "runtime/box.hpp"
#include "runtime/mistakes.hpp"

namespace oro::python {

/// By the name that a caller writes, as in "Stream.wait".
py::handle declared_types();
/// Moves the types from `doc` to there. The rest lasts for the process.
const char* without_types(const std::string& name, std::string doc);

inline constexpr const char* exit_types =
    "{type[BaseException] | None, BaseException | None, TracebackType | None -> None}";

/// For `def`: the function runs without the GIL, so it must take and give no Python object.
using NoGil = py::call_guard<Unlocked>;

inline void spell(std::string& out, const py::arg& argument) { out += std::string(", ") + argument.name; }
inline void spell(std::string& out, const py::kw_only&) { out += ", *"; }
inline void spell(std::string&, const NoGil&) {}
void spell(std::string& out, const py::arg_v& argument);
std::string with_signature(const char* name, const std::string& arguments, const char* doc);

template <class... Extra>
std::string document(const char* name, const char* doc, const char* first, const Extra&... extra) {
  std::string arguments = first;
  (spell(arguments, extra), ...);
  return with_signature(name, arguments, doc);
}

template <class Function, class... Extra>
void def(py::module_& module, const char* name, const char* doc, Function&& function, const Extra&... extra) {
  module.attr(name) =
      naming_mistakes(py::cpp_function(std::forward<Function>(function), py::name(name), extra...), name,
                      without_types(name, document(name, doc, "", extra...)));
}

/// A hot function, written against the C API. `definition` must last for the process.
void def_raw(py::module_& module, PyMethodDef& definition);

using FastCall = PyObject* (*)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*);
PyMethodDef fast_call(const char* name, FastCall function, const char* doc);

class ClassBase {
 public:
  ClassBase(const ClassBase&) = delete;
  ClassBase& operator=(const ClassBase&) = delete;
  /// Seals the type: assigning to `__class__` would pass one content off as another.
  ~ClassBase() { type_->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE; }

  template <class Function, class... Extra>
  ClassBase& def(const char* name, const char* doc, Function&& function, const Extra&... extra) {
    return set_method(
        name,
        py::cpp_function(std::forward<Function>(function), py::name(name), py::is_method(handle()), extra...),
        document(name, doc, ", self", extra...));
  }
  template <class Function>
  ClassBase& def_variadic(const char* name, const std::string& arguments, const char* doc,
                          Function&& function) {
    return set_method(
        name, py::cpp_function(std::forward<Function>(function), py::name(name), py::is_method(handle())),
        with_signature(name, ", self, " + arguments, doc));
  }
  template <class Function, class... Extra>
  ClassBase& def_static(const char* name, const char* doc, Function&& function, const Extra&... extra) {
    return set_static(name, py::cpp_function(std::forward<Function>(function), py::name(name), extra...),
                      document(name, doc, "", extra...));
  }
  /// What calling the class does. A class without one cannot be called.
  template <class Function, class... Extra>
  ClassBase& constructor(const char* types, Function&& function, const Extra&... extra) {
    def_static("_create", types, std::forward<Function>(function), extra...);
    return document_call(document(short_name(), doc_, "", extra...));
  }
  template <class Getter, class... Extra>
  ClassBase& property(const char* name, const char* doc, Getter&& getter, const Extra&... extra) {
    return set_property(name, doc,
                        py::cpp_function(std::forward<Getter>(getter), py::is_method(handle()), extra...),
                        py::none());
  }
  template <class Getter, class Setter>
  ClassBase& setting(const char* name, const char* doc, Getter&& getter, Setter&& setter) {
    return set_property(name, doc, py::cpp_function(std::forward<Getter>(getter), py::is_method(handle())),
                        py::cpp_function(std::forward<Setter>(setter), py::is_method(handle())));
  }
  /// `closed`, `close` and `with`, for an object whose `close` empties it.
  ClassBase& closable(bool (*is_closed)(py::handle), void (*close)(py::handle));
  ClassBase& def_raw(PyMethodDef& definition);
  /// For a method that was given as a slot.
  ClassBase& slot_types(const char* name, const char* types);

  py::handle handle() const { return reinterpret_cast<PyObject*>(type_); }

 protected:
  ClassBase(py::module_& module, const char* qualified_name, const char* doc, std::size_t size,
            destructor deallocate, std::vector<PyType_Slot> slots);

  PyTypeObject* type_ = nullptr;

 private:
  ClassBase& set(const char* name, const py::object& value);
  ClassBase& set_method(const char* name, const py::cpp_function& function, const std::string& doc);
  ClassBase& set_static(const char* name, const py::cpp_function& function, const std::string& doc);
  std::string title_of(std::string_view method) const;
  ClassBase& set_property(const char* name, const char* doc, const py::object& getter,
                          const py::object& setter);
  ClassBase& document_call(const std::string& doc);
  const char* short_name() const;

  const char* doc_;
};

template <class T>
class Class : public ClassBase {
 public:
  Class(py::module_& module, const char* qualified_name, const char* doc, std::vector<PyType_Slot> slots = {})
      : ClassBase(module, qualified_name, doc, sizeof(Box<T>), deallocate, std::move(slots)) {
    box_type<T> = type_;
  }

 private:
  template <class Value>
  static void unlink(Value&, PyObject*) {}
  template <class Held>
  static void unlink(Ref<Held>& held, PyObject* self) {
    if (held) forget_wrapper(*held, self);
  }

  static void deallocate(PyObject* self) {
    PyTypeObject* type = Py_TYPE(self);
    if (PyType_IS_GC(type)) PyObject_GC_UnTrack(self);
    // First, since weak references' callbacks and the release below both let other Python code run.
    unlink(content<T>(self), self);
    if (reinterpret_cast<BoxHead*>(self)->weak_references) PyObject_ClearWeakRefs(self);
    static_cast<Box<T>*>(reinterpret_cast<BoxHead*>(self))->~Box();
    type->tp_free(self);
    Py_DECREF(type);
  }
};

/// The class of a driver object that `close` lets go of, with `context` and a repr.
template <class T>
class Resource : public Class<Ref<T>> {
 public:
  Resource(py::module_& module, const char* qualified_name, const char* doc, std::string (*describe)(T&))
      : Class<Ref<T>>(module, qualified_name, doc) {
    this->closable([](py::handle self) { return !unwrap_if_open<T>(self); },
                   [](py::handle self) {
                     if (const Ref<T> held = take<T>(self)) held->close();
                   });
    this->property("context", "{Context} The context that it belongs to.",
                   [](T& self) { return &self.context(); });
    this->def("__repr__", "", [describe](py::handle self) {
      const Ref<T> held = unwrap_if_open<T>(self);
      const std::string state = held ? describe(*held) + " on " + held->context().device().label() : "closed";
      return "<" + std::string(Py_TYPE(self.ptr())->tp_name) + " " + state + ">";
    });
  }
};

std::string hex(std::uintptr_t value);
/// For `__reduce__`: pickle finds the class by name, and calls its `_restore(state)`.
py::tuple reduced(py::handle self, const py::tuple& state);

void bind_enums(py::module_& module);
void bind_devices(py::module_& module);
void bind_contexts(py::module_& module);
void bind_pointers(py::module_& module);
void bind_streams(py::module_& module);
void bind_events(py::module_& module);
void bind_graphs(py::module_& module);
void bind_waits(py::module_& module);
void bind_profiling(py::module_& module);
void bind_jax(py::module_& module);
void bind_buffers(py::module_& module);
void bind_memory(py::module_& module);
void bind_pools(py::module_& module);
void bind_virtual_memory(py::module_& module);
void bind_textures(py::module_& module);
void bind_sharing(py::module_& module);
void bind_programs(py::module_& module);
void bind_algorithms(py::module_& module);
void bind_kernels(py::module_& module);

}  // namespace oro::python
