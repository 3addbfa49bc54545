// `benchmark` and `annotate`.
#include <cstring>

#include "runtime/convert.hpp"
#include "runtime/records.hpp"

namespace oro::python {
namespace {

py::handle timing_type;

py::object time_function(py::handle function, const StreamRef& stream) {
  if (!PyCallable_Check(function.ptr())) refuse_type("a callable", function);
  const auto call = [&] {
    const Locked gil;
    try {
      function();
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    } catch (abi::__forced_unwind&) {
      park_thread();
    }
  };
  const Timing timing = unlocked([&] { return benchmark(call, stream); });
  return timing_type(timing.median_ms, timing.min_ms, timing.spread, timing.runs);
}

struct RangeName {
  py::object text;
  const char* bytes;  ///< They belong to `text`.
};

py::object make_range_name(py::handle given) {
  if (!PyUnicode_Check(given.ptr())) refuse_type("a str for the name of a range", given);
  // A subclass could refer to the result, in a cycle that the collector does not see.
  py::object text = checked(PyUnicode_FromObject(given.ptr()));
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw py::error_already_set();
  if (std::strlen(bytes) != static_cast<std::size_t>(size))
    throw py::value_error("the name of a range must not hold a NUL");
  return box(RangeName{std::move(text), bytes});
}

// These three are hot calls: ranges are left in code that nobody is profiling.

PyObject* call_annotate(PyObject* /*type*/, PyObject* const* arguments, std::size_t count,
                        PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"annotate", {"name"}, 1, 1};
    py::handle name;
    signature.bind(arguments, PyVectorcall_NARGS(count), keywords, &name);
    return make_range_name(name);
  });
}

PyObject* enter_range(PyObject* self, PyObject* /*unused*/) {
  return guarded([&] {
    push_range(content<RangeName>(self).bytes);
    return py::reinterpret_borrow<py::object>(self);
  });
}

PyObject* exit_range(PyObject* /*self*/, PyObject* const* /*arguments*/, Py_ssize_t /*count*/,
                     PyObject* /*keywords*/) {
  pop_range();
  Py_RETURN_NONE;
}

}  // namespace

void bind_profiling(py::module_& module) {
  timing_type =
      define_record(module, "Timing", "median_ms min_ms spread runs",
                    "{float, float, float, int} What `benchmark` measured. `spread` is the distance "
                    "between the quartiles, as a share of the median.");
  def(module, "benchmark",
      "{Callable[[], object], StreamLike | None -> Timing} Calls `function()` many times, after a warm-up, "
      "and "
      "times the work that it queues on `stream`, or on the default stream, with the device's cache cold.",
      time_function, py::arg("function"), py::kw_only(), py::arg("stream") = py::none());

  static PyMethodDef enter{"__enter__", enter_range, METH_NOARGS, "__enter__($self)\n--\n\n{-> Self} "};
  static const auto& exit_doc =
      *new std::string(std::string("__exit__($self, kind, error, traceback)\n--\n\n") + exit_types + " ");
  static PyMethodDef leave = fast_call("__exit__", exit_range, exit_doc.c_str());
  Class<RangeName>(module, "orochi_py.annotate",
                   "A named range in Nsight (NVTX) or rocprof (ROCTX), for `with` or as a decorator. It does "
                   "nothing where neither listens.")
      .constructor("{str -> Self}", make_range_name, py::arg("name"))
      .def_raw(enter)
      .def_raw(leave)
      .property("name", "{str} What the profiler shows.",
                [](py::handle self) { return unbox<RangeName>(self).text; })
      .def(
          "__call__", "{Decorated -> Decorated}",
          [](py::handle self, py::handle function) {
            return py::module_::import("orochi_py._ranges").attr("decorate")(self, function);
          },
          py::arg("function"))
      .def("_start", "{-> tuple[int, int]} Begins a range that need not nest.",
           [](py::handle self) {
             const RangeId range = start_range(unbox<RangeName>(self).bytes);
             return std::pair(range.nvtx, range.roctx);
           })
      .def_static(
          "_end", "{int, int -> None} Ends that.",
          [](std::uint64_t nvtx, std::uint64_t roctx) { end_range({nvtx, roctx}); }, py::arg("nvtx"),
          py::arg("roctx"))
      .def("__reduce__", "",
           [](py::handle self) {
             return py::make_tuple(py::type::handle_of(self), py::make_tuple(unbox<RangeName>(self).text));
           })
      .def("__repr__", "", [](py::handle self) {
        return py::str("orochi_py.annotate({!r})").format(unbox<RangeName>(self).text);
      });
  box_type<RangeName>->tp_vectorcall = call_annotate;
}

}  // namespace oro::python
