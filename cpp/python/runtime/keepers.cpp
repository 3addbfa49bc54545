#include "runtime/keepers.hpp"

#include <unordered_map>

namespace oro::python {
namespace {

struct Watched {
  Kept kept;
  const void* identity = nullptr;
  py::object watch{};
};
using Table = std::unordered_map<PyObject*, Watched>;

Table& table() {
  static auto& instance = *new Table;
  return instance;
}

PyObject* on_array_gone(PyObject* address, PyObject* /*watch*/) {
  auto* array = static_cast<PyObject*>(PyLong_AsVoidPtr(address));
  // Taken out first, since letting go runs other code.
  exclusively(&table(), [&] { return table().extract(array); });
  Py_RETURN_NONE;
}

}  // namespace

Kept find_kept(py::handle array, const void* identity) {
  return exclusively(&table(), [&] {
    const auto found = table().find(array.ptr());
    return found != table().end() && found->second.identity == identity ? found->second.kept : Kept();
  });
}

Kept keep_for_launches(py::handle array, const void* identity, py::handle storage, Address address,
                       Device& device) {
  static PyMethodDef gone{"on_array_gone", on_array_gone, METH_O, nullptr};
  if (!PyType_SUPPORTS_WEAKREFS(Py_TYPE(array.ptr()))) return {};
  Kept kept;
  Owner owner = keep_alive(storage);
  unlocked([&] {
    const PointerInfo info = pointer_info(address, &device.backend());
    if (info.kind != MemoryKind::device || info.device != &device) return;
    kept = {host::make_keeper(std::move(owner)), info.base, info.base + info.size};
  });
  if (!kept.keeper) return kept;
  const py::object callback = checked(PyCFunction_New(&gone, checked(PyLong_FromVoidPtr(array.ptr())).ptr()));
  Watched made{kept, identity, checked(PyWeakref_NewRef(array.ptr(), callback.ptr()))};
  exclusively(&table(), [&] { std::swap(table()[array.ptr()], made); });
  return kept;
}

void forget_all_kept() {
  Table all;
  exclusively(&table(), [&] { all.swap(table()); });
}

}  // namespace oro::python
