#include "interop/arrays.hpp"

#include "interop/jax_arrays.hpp"
#include "interop/numpy.hpp"

namespace oro::python {
namespace {

std::optional<Buffer> import_without_dlpack(py::handle object) {
  if (PyObject* interface = PyObject_GetAttrString(object.ptr(), "__cuda_array_interface__")) {
    return import_by_array_interface(object, py::reinterpret_steal<py::object>(interface));
  }
  if (!PyErr_ExceptionMatches(PyExc_AttributeError)) throw py::error_already_set();
  PyErr_Clear();
  if (!PyObject_CheckBuffer(object.ptr())) return std::nullopt;
  // The memoryview holds the export, so that the object cannot be resized under us.
  const py::memoryview view(py::reinterpret_borrow<py::object>(object));
  return view_of_numpy(py::module_::import("numpy").attr("asarray")(view), view);
}

}  // namespace

bool is_array(py::handle object) {
  if (PyType_Check(object.ptr()) || is_numpy_scalar(object)) return false;
  return is_box<BufferState>(object) || PyObject_CheckBuffer(object.ptr()) ||
         py::hasattr(object, "__dlpack__") || py::hasattr(object, "__dlpack_c_exchange_api__") ||
         py::hasattr(object, "__cuda_array_interface__");
}

std::optional<Buffer> try_to_buffer(py::handle object, const StreamRef& stream) {
  if (is_box<BufferState>(object)) {
    const Buffer& buffer = content<BufferState>(object).get();
    if (buffer.closed()) refuse_closed(object);
    return buffer;
  }
  if (is_numpy_array(object)) return view_of_numpy(object);
  if (PyType_Check(object.ptr())) return std::nullopt;
  if (auto buffer = import_from_jax_on_host(object)) return buffer;
  if (auto buffer = import_by_table(object, stream)) return buffer;
  if (!py::hasattr(object, "__dlpack__")) return import_without_dlpack(object);
  try {
    return import_by_dlpack(object, stream);
  } catch (const py::error_already_set& error) {
    // DLPack cannot describe every array: it has no records, for one.
    if (!error.matches(PyExc_BufferError)) throw;
    if (auto buffer = import_without_dlpack(object)) return buffer;
    throw;
  }
}

Owner keep_array_alive(py::handle array) {
  // `set_` and `.data =` give a tensor other storage, and free the old.
  if (!comes_from(array, "torch") || !py::hasattr(array, "untyped_storage")) return keep_alive(array);
  return keep_alive(py::make_tuple(array, array.attr("untyped_storage")()));
}

Buffer to_buffer(py::handle object, const StreamRef& stream) {
  if (auto buffer = try_to_buffer(object, stream)) return std::move(*buffer);
  refuse_type("a Buffer, or an array with DLPack, __cuda_array_interface__ or the buffer protocol", object);
}

}  // namespace oro::python
