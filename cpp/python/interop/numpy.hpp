// NumPy's arrays as buffers, and buffers as NumPy's arrays.
#pragma once

#include "runtime/convert.hpp"

namespace oro::python {

/// These two import nothing: without NumPy in the process, no object is one.
bool is_numpy_array(py::handle object);
bool is_numpy_scalar(py::handle object);

void refuse_if_masked(py::handle array);
Layout layout_of_numpy(py::handle array);
bool is_writable_numpy(py::handle array);
/// A host view that keeps the array alive, or `owner` in its place.
Buffer view_of_numpy(py::handle array, py::handle owner = {});
py::object new_numpy(const Dims& shape, DType dtype);
/// An array over memory that the host reaches, which it keeps alive.
py::object numpy_over(const Buffer& buffer);

/// A new array with the contents of a Buffer or a TextureArray.
template <class Memory>
py::object copy_to_numpy(Memory& source) {
  py::object array = new_numpy(source.shape(), source.dtype());
  const Buffer host = view_of_numpy(array);
  unlocked([&] { copy(host, source); });
  return array;
}

}  // namespace oro::python
