#include "api/graphs.hpp"

#include "interop/torch_pools.hpp"
#include "runtime/convert.hpp"

namespace oro::python {
namespace {

struct OpenCapture {
  Ref<Graph> graph;
  std::unique_ptr<TorchPool> torch_pool;
};

struct PendingCapture {
  Ref<Stream> stream;
  Ref<Graph> update;
  OpenCapture open;
};

/// Gives the capture that was under way.
OpenCapture exchange_capture(py::handle self, OpenCapture open) {
  PendingCapture& pending = unbox<PendingCapture>(self);
  exclusively(&pending, [&] { std::swap(pending.open, open); });
  return open;
}

Box<Ref<Stream>>& box_of_stream(py::handle stream) {
  return static_cast<Box<Ref<Stream>>&>(*reinterpret_cast<BoxHead*>(stream.ptr()));
}

/// Whether the stream's handle has been given out. If not, `give_handle` will find the capture.
bool may_torch_join(Stream& stream, py::handle capture) {
  const py::object wrapper = find_wrapper(stream);
  if (!wrapper) return false;
  Box<Ref<Stream>>& box = box_of_stream(wrapper);
  // One that is about to be refused must not take the place of the one under way.
  py::object weak = stream.is_capturing() ? py::object() : py::weakref(capture);
  return exclusively(&box, [&] {
    if (!box.has_given_handle && weak) std::swap(box.last_capture, weak);
    return box.has_given_handle;
  });
}

Ref<Graph> begin_capture(py::handle self) {
  const Ref<Stream>& stream = unbox<PendingCapture>(self).stream;
  const Ref<Graph>& update = content<PendingCapture>(self).update;
  auto torch_pool = may_torch_join(*stream, self) ? TorchPool::for_capture(*stream, update.get()) : nullptr;
  const Ref<Graph> graph = unlocked(
      [&] { return update ? Graph::begin_capture(*stream, *update) : Graph::begin_capture(*stream); });
  if (torch_pool) torch_pool->open(*stream, *graph, update.get());
  exchange_capture(self, {graph, std::move(torch_pool)});
  return update ? update : graph;
}

void let_torch_join(PendingCapture& pending) {
  const Ref<Graph> graph = exclusively(&pending, [&] { return pending.open.graph; });
  auto torch_pool = graph ? TorchPool::for_capture(*pending.stream, pending.update.get()) : nullptr;
  if (!torch_pool) return;
  torch_pool->open(*pending.stream, *graph, pending.update.get());
  exclusively(&pending, [&] {
    if (pending.open.graph == graph) std::swap(pending.open.torch_pool, torch_pool);
  });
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
  const OpenCapture open = exchange_capture(self, {});
  const Ref<Graph>& graph = open.graph;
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

std::uintptr_t give_handle(py::handle stream) {
  const std::uintptr_t handle = unwrap<Stream>(stream)->handle();
  Box<Ref<Stream>>& box = box_of_stream(stream);
  const py::object weak = exclusively(&box, [&] {
    box.has_given_handle = true;
    return std::move(box.last_capture);
  });
  if (const py::object capture = weak ? weak() : py::none(); !capture.is_none())
    let_torch_join(content<PendingCapture>(capture));
  return handle;
}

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
      .def("__enter__", "{-> Graph}", begin_capture)
      .def("__exit__", exit_types, end_capture, py::arg("kind"), py::arg("error"), py::arg("traceback"))
      .def("__repr__", "", [](py::handle self) {
        return "<orochi_py capture of stream " + hex(unbox<PendingCapture>(self).stream->handle()) + ">";
      });
}

}  // namespace oro::python
