#include "interop/torch_pools.hpp"

#include "runtime/convert.hpp"

namespace oro::python {
namespace {

py::object call_in_module(Interned& function, const py::tuple& arguments) {
  static std::atomic<PyObject*> module{nullptr};
  if (!module) module = py::module_::import("orochi_py._torch_pools").release().ptr();
  return checked(PyObject_Call(py::getattr(module.load(), function.get()).ptr(), arguments.ptr(), nullptr));
}

}  // namespace

std::unique_ptr<TorchPool> TorchPool::for_capture(const Stream& stream, const Graph* update) {
  static Interned torch("torch"), pool_for("pool_for");
  const Context& context = stream.context();
  if (context.backend().runs_on_host() || !context.is_primary() ||
      PyDict_Contains(PyImport_GetModuleDict(), torch.get()) != 1)
    return {};
  const py::object pool = call_in_module(
      pool_for, py::make_tuple(context.backend().name(), context.device().ordinal(),
                               reinterpret_cast<Address>(update), !host::any_capture_is_open()));
  return pool.is_none() ? nullptr : std::make_unique<TorchPool>(pool);
}

void TorchPool::open(const Stream& stream, Graph& capturing, const Graph* update) {
  static Interned begin("begin");
  unlocked([&] { host::keep_in_graph(capturing, pool_); });
  call_in_module(begin, py::make_tuple(py::handle(kept_by(pool_)), stream.handle(),
                                       reinterpret_cast<Address>(update ? update : &capturing)));
}

TorchPool::~TorchPool() {
  with_gil([this] {
    // torch refuses if the pool was never opened.
    Py_XDECREF(PyObject_CallMethod(kept_by(pool_), "close", nullptr));
    PyErr_Clear();
    if (PyObject_SetAttrString(kept_by(pool_), "is_taken", Py_False) != 0) PyErr_Clear();
  });
}

}  // namespace oro::python
