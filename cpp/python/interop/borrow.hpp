// torch's, CuPy's and JAX's arrays for one launch, without making a buffer of each.
#pragma once

#include "interop/dlpack.hpp"
#include "interop/libraries.hpp"
#include "runtime/arena.hpp"
#include "runtime/publish.hpp"

namespace oro::python {

struct Kept;

class Borrower {
 public:
  Borrower(Arena& arena, const StreamRef& named) : arena_(arena), named_(named) {}

  /// False if the object is anything else, is of another library or device than the first of this launch, or
  /// needs the checks of the slower way.
  bool try_borrow(py::handle object, Argument::Array& out) {
    // Spares numbers and records the questions.
    return Py_TYPE(object.ptr())->tp_as_mapping && is_open_ && borrow(object, out);
  }
  void begin_no_more() { is_open_ = first_ != nullptr; }

 private:
  bool borrow(py::handle object, Argument::Array& out);
  bool borrow_tensor(py::handle object, Argument::Array& out);
  bool borrow_cupy(py::handle object, Argument::Array& out);
  bool borrow_jax(py::handle object, Argument::Array& out);
  bool describe_tensor(const dlpack::Tensor& tensor, Argument::Array& out);
  bool take_keeper(Kept kept, Argument::Array& out);

  Arena& arena_;
  const StreamRef& named_;
  const Argument::Array* first_ = nullptr;
  Library first_library_ = Library::other;
  bool is_open_ = true;
};

}  // namespace oro::python
