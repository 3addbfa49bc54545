// torch's and CuPy's arrays for one launch, without making a buffer of each.
#pragma once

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
  bool take_keeper(const Kept& kept, Argument::Array& out);

  Arena& arena_;
  const StreamRef& named_;
  const Argument::Array* first_ = nullptr;
  bool first_is_torch_ = false;
  bool is_open_ = true;
};

}  // namespace oro::python
