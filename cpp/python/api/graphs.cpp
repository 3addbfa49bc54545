#include "api/graphs.hpp"

#include "runtime/convert.hpp"

namespace oro::python {
namespace {

struct PendingCapture {
  Ref<Stream> stream;
  Ref<Graph> update;
  Ref<Graph> graph;
};

/// Gives the capture that was under way.
Ref<Graph> exchange_capture(py::handle self, Ref<Graph> graph) {
  PendingCapture& pending = unbox<PendingCapture>(self);
  exclusively(&pending, [&] { std::swap(pending.graph, graph); });
  return graph;
}

// A hot call: a graph exists to make launching cheap.
PyObject* call_launch(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"launch", {"stream"}, 0, 1};
    py::handle given;
    signature.bind(arguments, count, keywords, &given);
    const Ref<Graph> graph = unwrap<Graph>(self);
    const StreamRef stream = to_stream(given);
    unlocked([&] { graph->launch(stream); });
    return py::none();
  });
}

void end_capture(py::handle self, py::handle kind, py::handle /*error*/, py::handle /*traceback*/) {
  const Ref<Graph> graph = exchange_capture(self, nullptr);
  if (!graph) throw py::value_error("the capture was not entered");
  // Half of the work must not be replayed as if it were all.
  if (!kind.is_none()) {
    if (const py::object wrapper = find_wrapper(*graph)) take<Graph>(wrapper);
    graph->close();
  }
  try {
    unlocked([&] { graph->end_capture(); });
  } catch (const Error&) {
    // What went wrong in the block is the cause, and is what the caller should see.
    if (kind.is_none()) throw;
  }
}

}  // namespace

py::object pending_capture(Stream& stream, Graph* update) { return box(PendingCapture{&stream, update, {}}); }

void bind_graphs(py::module_& module) {
  static PyMethodDef launch =
      fast_call("launch", call_launch,
                "launch($self, stream=None)\n--\n\n{StreamLike | None -> None} Queues the recorded work.");
  Resource<Graph>(module, "orochi_py.Graph",
                  "Work recorded by `Stream.capture`. It keeps what it uses alive.",
                  [](Graph&) { return std::string("recorded"); })
      .def_raw(launch);
  Class<PendingCapture>(module, "orochi_py._Capture", "A stream capture, for `with`.")
      .def("__enter__", "{-> Graph}",
           [](py::handle self) {
             const Ref<Stream>& stream = unbox<PendingCapture>(self).stream;
             const Ref<Graph>& update = content<PendingCapture>(self).update;
             const Ref<Graph> graph = unlocked([&] {
               return update ? Graph::begin_capture(*stream, *update) : Graph::begin_capture(*stream);
             });
             exchange_capture(self, graph);
             return update ? update : graph;
           })
      .def("__exit__", exit_types, end_capture, py::arg("kind"), py::arg("error"), py::arg("traceback"))
      .def("__repr__", "", [](py::handle self) {
        return "<orochi_py capture of stream " + hex(unbox<PendingCapture>(self).stream->handle()) + ">";
      });
}

}  // namespace oro::python
