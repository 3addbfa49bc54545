// What orochi_py.algorithms publishes. These are hot calls: on short arrays the host's time is all there is.
#include "orochi_py/algorithms.hpp"

#include "interop/arrays.hpp"
#include "interop/borrow.hpp"
#include "runtime/publish.hpp"

namespace oro::python {
namespace {

using algorithms::Op;
using algorithms::Order;

bool is_given(py::handle argument) { return argument && !argument.is_none(); }

Order to_order(py::handle descending) {
  return descending && to_bool(descending) ? Order::descending : Order::ascending;
}

Op to_op(py::handle op) {
  if (!op) return Op::sum;
  if (!PyUnicode_Check(op.ptr())) refuse_type("'sum', 'min' or 'max' for op", op);
  for (const auto& [name, value] : {std::pair("sum", Op::sum), {"min", Op::min}, {"max", Op::max}}) {
    if (PyUnicode_CompareWithASCIIString(op.ptr(), name) == 0) return value;
  }
  throw py::value_error(py::str("op is {!r}, but must be 'sum', 'min' or 'max'").format(op));
}

/// The `stream` and `out` of one call. What the caller gave as `out` is what it gets back.
class Destination {
 public:
  Destination(py::handle stream, py::handle out, bool is_pair = false) {
    options.stream = to_stream(stream);
    if (!is_given(out)) return;
    if (is_pair) {
      if (!PyTuple_Check(out.ptr()) && !PyList_Check(out.ptr())) refuse_type("a pair of arrays for out", out);
      const py::object pair = checked(PySequence_Tuple(out.ptr()));
      if (PyTuple_GET_SIZE(pair.ptr()) != 2)
        throw py::value_error(py::str("out must be a pair, but has {} items").format(py::len(pair)));
      first_ = pair[py::int_(0)];
      second_ = pair[py::int_(1)];
    } else {
      first_ = py::reinterpret_borrow<py::object>(out);
    }
    if (is_given(first_)) options.out = read(first_, is_pair ? "out[0]" : "out");
    if (is_given(second_)) options.second_out = read(second_, "out[1]");
  }

  Buffer read(py::handle array, const char* name) {
    if (!is_box<BufferState>(array)) {
      auto& borrowed = *new (arena_.take<Argument::Array>(1)) Argument::Array{};
      if (borrower_.try_borrow(array, borrowed)) return host::borrowed_for_algorithms(borrowed);
    }
    if (auto buffer = try_to_buffer(array, options.stream)) return std::move(*buffer);
    refuse_type((std::string("an array for ") + name).c_str(), array);
  }

  py::object give(const Buffer& result) const { return is_given(first_) ? first_ : wrap(result); }
  py::object give(const std::pair<Buffer, Buffer>& results) const {
    return py::make_tuple(give(results.first), is_given(second_) ? second_ : wrap(results.second));
  }

  algorithms::Options options;

 private:
  py::object first_, second_;
  Arena arena_;
  Borrower borrower_{arena_, options.stream};
};

template <Buffer (*Sort)(const Buffer&, Order, const algorithms::Options&)>
PyObject* call_sort(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{
        Sort == algorithms::sort ? "sort" : "argsort", {"keys", "descending", "stream", "out"}, 1, 1};
    std::array<py::handle, 4> given;
    signature.bind(arguments, count, keywords, given.data());
    const Order order = to_order(given[1]);
    Destination to(given[2], given[3]);
    const Buffer keys = to.read(given[0], "keys");
    return to.give(unlocked([&] { return Sort(keys, order, to.options); }));
  });
}

PyObject* call_sort_pairs(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"sort_pairs", {"keys", "values", "descending", "stream", "out"}, 2, 2};
    std::array<py::handle, 5> given;
    signature.bind(arguments, count, keywords, given.data());
    const Order order = to_order(given[2]);
    Destination to(given[3], given[4], true);
    const Buffer keys = to.read(given[0], "keys"), values = to.read(given[1], "values");
    return to.give(unlocked([&] { return algorithms::sort_pairs(keys, values, order, to.options); }));
  });
}

PyObject* call_scan(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"scan", {"x", "op", "exclusive", "stream", "out"}, 1, 2};
    std::array<py::handle, 5> given;
    signature.bind(arguments, count, keywords, given.data());
    const Op op = to_op(given[1]);
    const auto scan = given[2] && to_bool(given[2]) ? algorithms::exclusive_scan : algorithms::scan;
    Destination to(given[3], given[4]);
    const Buffer x = to.read(given[0], "x");
    return to.give(unlocked([&] { return scan(x, op, to.options); }));
  });
}

PyObject* call_reduce(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"reduce", {"x", "op", "stream", "out"}, 1, 2};
    std::array<py::handle, 4> given;
    signature.bind(arguments, count, keywords, given.data());
    const Op op = to_op(given[1]);
    Destination to(given[2], given[3]);
    const Buffer x = to.read(given[0], "x");
    return to.give(unlocked([&] { return algorithms::reduce(x, op, to.options); }));
  });
}

PyObject* call_select(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"select", {"x", "flags", "stream", "out"}, 2, 2};
    std::array<py::handle, 4> given;
    signature.bind(arguments, count, keywords, given.data());
    Destination to(given[2], given[3], true);
    const Buffer x = to.read(given[0], "x"), flags = to.read(given[1], "flags");
    return to.give(unlocked([&] { return algorithms::select(x, flags, to.options); }));
  });
}

}  // namespace

#define TO_ONE "StreamLike | None, Array | None -> Result} "
#define TO_PAIR "StreamLike | None, tuple[Array | None, Array | None] | None -> tuple[Result, Result]} "

void bind_algorithms(py::module_& module) {
  static std::array definitions{
      fast_call(
          "sort", call_sort<algorithms::sort>,
          "sort(keys, *, descending=False, stream=None, out=None)\n--\n\n{Array, bool, " TO_ONE
          "The keys in order. It is stable in both directions. Ascending, NaN is last and -0.0 equals 0.0."),
      fast_call("argsort", call_sort<algorithms::argsort>,
                "argsort(keys, *, descending=False, stream=None, out=None)\n--\n\n{Array, bool, " TO_ONE
                "The positions of the keys in the order of `sort`, as int64."),
      fast_call(
          "sort_pairs", call_sort_pairs,
          "sort_pairs(keys, values, *, descending=False, stream=None, out=None)\n--\n\n{Array, Array, "
          "bool, " TO_PAIR
          "The keys as `sort` gives them, and the values in the same order. A value has 1 to 16 bytes."),
      fast_call("scan", call_scan,
                "scan(x, op='sum', *, exclusive=False, stream=None, out=None)\n--\n\n{Array, Operation, "
                "bool, " TO_ONE "The running sum, min or max, in the dtype of `x`. An exclusive scan starts "
                "with the operation's identity."),
      fast_call("reduce", call_reduce,
                "reduce(x, op='sum', *, stream=None, out=None)\n--\n\n{Array, Operation, " TO_ONE
                "The sum, min or max, with shape `()` and the dtype of `x`. It has the same bits on every "
                "run on one device."),
      fast_call("select", call_select,
                "select(x, flags, *, stream=None, out=None)\n--\n\n{Array, Array, " TO_PAIR
                "An array as long as `x` that begins with the elements whose bool is set, and their count: "
                "an int64 of shape `()`."),
  };
  for (PyMethodDef& definition : definitions) def_raw(module, definition);
}

}  // namespace oro::python
