// Streams.
#include "api/graphs.hpp"
#include "api/waits.hpp"
#include "runtime/convert.hpp"

namespace oro::python {
namespace {

// A hot call: every hand-over between two streams records an event.
PyObject* call_record(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"record", {"event"}, 0, 1};
    py::handle given;
    signature.bind(arguments, count, keywords, &given);
    const Ref<Stream> stream = unwrap<Stream>(self);
    const Ref<Event> event = unwrap_optional<Event>(given);
    if (!event) return wrap(unlocked([&] { return stream->record(); }).get());
    unlocked([&] { stream->record(*event); });
    return py::reinterpret_borrow<py::object>(given);
  });
}

void add_callback(Stream& stream, py::handle callback) {
  if (!PyCallable_Check(callback.ptr())) refuse_type("a callable", callback);
  auto run = [kept = keep_alive(callback)] {
    with_gil([&] {
      auto* function = static_cast<PyObject*>(kept.get());
      PyObject* result = PyObject_CallNoArgs(function);
      if (!result) PyErr_WriteUnraisable(function);
      Py_XDECREF(result);
    });
  };
  unlocked([&] { stream.add_callback(std::move(run)); });
}

void wait(Stream& stream, py::handle other) {
  if (is_box<Ref<Event>>(other)) {
    const Ref<Event> event = unwrap<Event>(other);
    return unlocked([&] { stream.wait(*event); });
  }
  if (!is_stream(other)) refuse_type("an Event or a stream", other);
  const StreamRef earlier = to_stream(other);
  unlocked([&] { stream.wait(earlier); });
}

}  // namespace

void bind_streams(py::module_& module) {
  static PyMethodDef record =
      fast_call("record", call_record,
                "record($self, event=None)\n--\n\n{Event | None -> Event} "
                "Marks the end of the work queued so far with `event`, or a new one, and gives it.");
  Resource<Stream>(module, "orochi_py.Stream",
                   "A queue of work. A lower `priority` number is a higher priority.",
                   [](Stream& self) { return hex(self.handle()); })
      .constructor(
          "{Context | None, SupportsIndex -> Self}",
          [](Context* context, py::handle priority) {
            const int number = to_integer<int>(priority, "priority");
            return unlocked([&] { return Stream::create(context, number); });
          },
          py::arg("context") = py::none(), py::arg("priority") = 0)
      .property("handle", "{int} The driver's handle.", give_handle)
      .property(
          "priority", "{int} Its priority, as clamped to the device's range.",
          [](Stream& self) { return self.priority(); }, NoGil())
      .property(
          "done", "{bool} Whether all its work has run.", [](Stream& self) { return self.done(); }, NoGil())
      .def(
          "synchronize", "{-> None} Waits for all its work.", [](Stream& self) { self.synchronize(); },
          NoGil())
      .def("wait",
           "{Event | StreamLike -> None} Makes later work wait for an event, or for what another stream "
           "holds now.",
           wait, py::arg("other"))
      .def_raw(record)
      .def("add_callback",
           "{Callable[[], object] -> None} Calls `callback()` on a thread of the driver's when the stream "
           "gets there. It must not call "
           "this library, nor use the GPU.",
           add_callback, py::arg("callback"))
      .def("capture",
           "{Graph | None -> _Capture} For `with`: work queued in the block is recorded into the Graph that "
           "it gives, not "
           "run. With `update` it replaces that graph's work, unless the block raises.",
           pending_capture, py::kw_only(), py::arg("update") = py::none())
      .def("__await__", await_types, begin_await<Stream>)
      .def("__cuda_stream__", "{-> tuple[int, int]} The stream protocol: `(0, handle)`.",
           [](py::handle self) { return py::make_tuple(0, give_handle(self)); });
}

}  // namespace oro::python
