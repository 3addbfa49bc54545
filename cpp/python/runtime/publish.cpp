#include "runtime/publish.hpp"

#include <structmember.h>

#include <cstring>

namespace oro::python {
namespace {

PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  return guarded([&] {
    const py::handle self = reinterpret_cast<PyObject*>(type);
    if (!py::hasattr(self, "_create")) {
      throw py::type_error(std::string(type->tp_name) +
                           " objects are made by the library, not by calling the class");
    }
    return checked(PyObject_Call(self.attr("_create").ptr(), arguments, keywords));
  });
}

}  // namespace

void refuse_closed(py::handle object) {
  throw ClosedError(std::string("the ") + Py_TYPE(object.ptr())->tp_name + " is closed");
}

std::string hex(std::uintptr_t value) { return py::str("{:#x}").format(value); }

py::tuple reduced(py::handle self, const py::tuple& state) {
  const py::object call = py::module_::import("operator").attr("methodcaller")("_restore", state);
  return py::make_tuple(call, py::make_tuple(py::type::handle_of(self)));
}

void spell(std::string& out, const py::arg_v& argument) {
  out += std::string(", ") + argument.name + "=" + std::string(py::repr(argument.value));
}

std::string with_signature(const char* name, const std::string& arguments, const char* doc) {
  return std::string(name) + "(" + (arguments.empty() ? "" : arguments.substr(2)) + ")\n--\n\n" + doc;
}

py::handle declared_types() {
  static const py::handle types = py::dict().release();
  return types;
}

const char* without_types(const std::string& name, std::string doc) {
  if (const std::size_t end = doc.find('}'); end != std::string::npos) {
    const std::size_t start = doc.find('{');
    declared_types()[py::str(name)] = doc.substr(start + 1, end - start - 1);
    doc.erase(start, end - start + 2);
  }
  return (new std::string(std::move(doc)))->c_str();
}

PyMethodDef fast_call(const char* name, FastCall function, const char* doc) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_FASTCALL | METH_KEYWORDS, doc};
}

void def_raw(py::module_& module, PyMethodDef& definition) {
  definition.ml_doc = without_types(definition.ml_name, definition.ml_doc);
  module.attr(definition.ml_name) =
      checked(PyCFunction_NewEx(&definition, module.ptr(), module.attr("__name__").ptr()));
}

ClassBase::ClassBase(py::module_& module, const char* qualified_name, const char* doc, std::size_t size,
                     destructor deallocate, std::vector<PyType_Slot> slots)
    : doc_(doc) {
  std::vector<PyMemberDef> members{
      {"__weaklistoffset__", T_PYSSIZET, offsetof(BoxHead, weak_references), READONLY, nullptr}};
  unsigned flags = Py_TPFLAGS_DEFAULT;
  for (const PyType_Slot& slot : slots) {
    if (slot.slot == Py_tp_traverse) flags |= Py_TPFLAGS_HAVE_GC;
    if (slot.slot != Py_tp_call) continue;
    flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    members.push_back({"__vectorcalloffset__", T_PYSSIZET, offsetof(BoxHead, call), READONLY, nullptr});
  }
  members.push_back({});
  slots.insert(slots.end(), {{Py_tp_new, reinterpret_cast<void*>(construct)},
                             {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                             {Py_tp_doc, const_cast<char*>(doc)},
                             {Py_tp_members, members.data()},
                             {0, nullptr}});
  PyType_Spec spec{qualified_name, static_cast<int>(size), 0, flags, slots.data()};
  type_ = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
  module.attr(short_name()) = handle();
}

const char* ClassBase::short_name() const { return std::strrchr(type_->tp_name, '.') + 1; }

ClassBase& ClassBase::set(const char* name, const py::object& value) {
  py::setattr(handle(), name, value);
  return *this;
}

ClassBase& ClassBase::set_method(const char* name, const py::cpp_function& function, const std::string& doc) {
  return set(name, checked(PyInstanceMethod_New(
                       naming_mistakes(function, title_of(name), without_types(title_of(name), doc)).ptr())));
}

ClassBase& ClassBase::set_static(const char* name, const py::cpp_function& function, const std::string& doc) {
  return set(name,
             py::staticmethod(naming_mistakes(function, title_of(name), without_types(title_of(name), doc))));
}

std::string ClassBase::title_of(std::string_view method) const {
  return method == "_create" ? short_name() : short_name() + ("." + std::string(method));
}

ClassBase& ClassBase::set_property(const char* name, const char* doc, const py::object& getter,
                                   const py::object& setter) {
  const auto bare = [](const py::object& method) {
    return method.is_none() ? method : method.attr("__func__");
  };
  return set(name, py::handle(reinterpret_cast<PyObject*>(&PyProperty_Type))(
                       bare(getter), bare(setter), py::none(), without_types(title_of(name), doc)));
}

ClassBase& ClassBase::document_call(const std::string& doc) {
  // `__text_signature__` is read from here. The type is never freed, so neither is the text.
  type_->tp_doc = (new std::string(doc))->c_str();
  return *this;
}

ClassBase& ClassBase::def_raw(PyMethodDef& definition) {
  definition.ml_doc = without_types(title_of(definition.ml_name), definition.ml_doc);
  return set(definition.ml_name, checked(PyDescr_NewMethod(type_, &definition)));
}

ClassBase& ClassBase::slot_types(const char* name, const char* types) {
  without_types(title_of(name), types);
  return *this;
}

ClassBase& ClassBase::closable(bool (*is_closed)(py::handle), void (*close)(py::handle)) {
  property("closed", "{bool} Whether `close` has been called.", is_closed);
  def("close",
      "{-> None} Refuses new work, and frees it once queued work, views and exports are done. May be "
      "repeated.",
      close);
  def("__enter__", "{-> Self}", [](py::object self) { return self; });
  return def(
      "__exit__", exit_types, [close](py::handle self, py::handle, py::handle, py::handle) { close(self); },
      py::arg("kind"), py::arg("error"), py::arg("traceback"));
}

}  // namespace oro::python
