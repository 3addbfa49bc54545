#include "runtime/keepers.hpp"

#include <unordered_map>

namespace oro::python {
namespace {

using Table = std::unordered_map<PyObject*, Kept>;

Table& table() {
  static auto& instance = *new Table;
  return instance;
}

PyObject* on_array_gone(PyObject* address, PyObject* /*watch*/) {
  // Taken out first, since letting go runs other code.
  table().extract(static_cast<PyObject*>(PyLong_AsVoidPtr(address)));
  Py_RETURN_NONE;
}

}  // namespace

const Kept* find_kept(py::handle array, const void* identity) {
  const auto found = table().find(array.ptr());
  return found != table().end() && found->second.identity == identity ? &found->second : nullptr;
}

const Kept* keep_for_launches(py::handle array, const void* identity, py::handle storage, Address address,
                              Device& device) {
  static PyMethodDef gone{"on_array_gone", on_array_gone, METH_O, nullptr};
  if (!PyType_SUPPORTS_WEAKREFS(Py_TYPE(array.ptr()))) return nullptr;
  {
    Kept made{{}, identity};
    Owner owner = keep_alive(storage);
    unlocked([&] {
      const PointerInfo info = pointer_info(address, &device.backend());
      if (info.kind != MemoryKind::device || info.device != &device) return;
      made.begin = info.base;
      made.end = info.base + info.size;
      made.keeper = host::make_keeper(std::move(owner));
    });
    if (!made.keeper) return nullptr;
    const py::object callback =
        checked(PyCFunction_New(&gone, checked(PyLong_FromVoidPtr(array.ptr())).ptr()));
    made.watch = checked(PyWeakref_NewRef(array.ptr(), callback.ptr()));
    std::swap(table()[array.ptr()], made);
  }
  return find_kept(array, identity);
}

void forget_all_kept() {
  Table all;
  all.swap(table());
}

}  // namespace oro::python
