// Any of Python's values as kernel arguments. Whether they fit the kernel is the core's to say.
#pragma once

#include "interop/borrow.hpp"
#include "interop/numbers.hpp"

namespace oro::python {

/// What `strided` gives.
struct Strided {
  py::object array;
};

/// For one call. It copies or keeps alive all that the arguments point to, since the GIL is then released.
class ArgumentReader {
 public:
  explicit ArgumentReader(const Launcher& launcher)
      : launcher_(launcher), borrower_(arena_, launcher.config().stream) {}

  const Argument* read_all(PyObject* const* given, std::size_t count) {
    auto* arguments = arena_.take<Argument>(count);
    std::size_t& position = path_[0];
    try {
      for (position = 0; position < count; ++position) read(given[position], &arguments[position]);
    } catch (...) {
      refuse_with_place();
    }
    return arguments;
  }

 private:
  /// `out` is not initialized.
  [[gnu::always_inline]] void read(PyObject* value, Argument* out) {
    if (is_box<BufferState>(value)) {
      BufferState& state = content<BufferState>(value);
      // Another thread may close it meanwhile.
      if constexpr (has_gil) {
        new (out) Argument(state.buffer);
        arena_.at_end([](void* held) { static_cast<BufferState*>(held)->end_call(); }, &state);
        ++state.calls;
      } else {
        new (out) Argument(arena_.keep(state.get()));
      }
    } else if (PyFloat_CheckExact(value)) {
      new (out) Argument(PyFloat_AS_DOUBLE(value));
    } else if (long number = 0; read_small_int(value, number)) {
      new (out) Argument(number);
    } else if (PyBool_Check(value)) {
      new (out) Argument(value == Py_True);
    } else {
      read_other(value, *new (out) Argument());
    }
  }
  void read_other(py::handle value, Argument& out);
  void read_rare(py::handle value, Argument& out);
  void read_items(py::handle tuple, Argument& out);
  void read_record(py::handle value, const std::vector<Argument::Member>& members, Argument& out);
  [[noreturn, gnu::cold]] void refuse_with_place() const;
  std::string place() const;
  /// The one that is being read; null if the kernel has none there.
  const Parameter* parameter(std::string* field_names = nullptr) const;
  bool is_for_pointer(py::handle record) const;

  const Launcher& launcher_;
  std::size_t depth_ = 0, items_ = 0;
  std::array<std::size_t, 32> path_;  ///< The position at each depth.
  Arena arena_;
  Borrower borrower_;
};

}  // namespace oro::python
