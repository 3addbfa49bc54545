#include "interop/numpy.hpp"

#include <pybind11/numpy.h>

#include "interop/dtypes.hpp"

namespace oro::python {
namespace {

std::atomic<PyObject*> array_type, scalar_type;

bool find_numpy() {
  if (scalar_type) return true;
  PyObject* numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
  if (!numpy || !py::hasattr(numpy, "ndarray") || !py::hasattr(numpy, "generic")) return false;
  array_type = py::getattr(numpy, "ndarray").release().ptr();
  scalar_type = py::getattr(numpy, "generic").release().ptr();
  return true;
}

bool is_instance(py::handle object, py::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

std::vector<py::ssize_t> sizes(const Dims& dims) { return {dims.begin(), dims.end()}; }

}  // namespace

bool is_numpy_array(py::handle object) { return find_numpy() && is_instance(object, array_type.load()); }
bool is_numpy_scalar(py::handle object) { return find_numpy() && is_instance(object, scalar_type.load()); }

void refuse_if_masked(py::handle array) {
  if (!find_numpy() || py::type::handle_of(array).is(py::handle(array_type.load()))) return;
  PyObject* masked = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy.ma");
  if (!masked || !py::isinstance(array, py::getattr(masked, "MaskedArray"))) return;
  // As bytes, because the mask of a record has a field for each of the record's.
  const py::object mask = py::getattr(masked, "getmask")(array).attr("tobytes")();
  if (mask.contains(py::int_(1))) {
    throw py::type_error(
        "the array has masked elements, and its mask would be lost: pass array.filled(value), or array.data");
  }
}

Layout layout_of_numpy(py::handle object) {
  refuse_if_masked(object);
  const auto array = py::reinterpret_borrow<py::array>(object);
  const DType dtype = to_dtype(array.dtype());
  const auto rank = static_cast<std::size_t>(array.ndim());
  return {reinterpret_cast<Address>(array.data()), dtype, {array.shape(), rank}, {array.strides(), rank}};
}

bool is_writable_numpy(py::handle array) { return py::reinterpret_borrow<py::array>(array).writeable(); }

Buffer view_of_numpy(py::handle array, py::handle owner) {
  return host_view(layout_of_numpy(array), !is_writable_numpy(array), keep_alive(owner ? owner : array));
}

py::object new_numpy(const Dims& shape, DType dtype) {
  return py::array(py::dtype(from_dtype(dtype)), sizes(shape));
}

py::object numpy_over(const Buffer& buffer) {
  const py::dtype dtype = from_dtype(buffer.dtype());
  if (buffer.nbytes() == 0) return py::array(dtype, sizes(buffer.shape()));
  unlocked([&] { host::note_alias(buffer); });
  // Not a Buffer object, which could be closed through the array's `base`.
  const py::capsule base(new Buffer(buffer), [](void* kept) { delete static_cast<Buffer*>(kept); });
  py::array array(dtype, sizes(buffer.shape()), sizes(buffer.strides()),
                  reinterpret_cast<void*>(buffer.address()), base);
  if (buffer.is_read_only()) array.attr("flags").attr("writeable") = false;
  return array;
}

}  // namespace oro::python
