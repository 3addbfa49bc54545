// Events.
#include "api/sharing.hpp"
#include "api/waits.hpp"
#include "runtime/convert.hpp"

namespace oro::python {

void bind_events(py::module_& module) {
  Resource<Event>(module, "orochi_py.Event", "A point in a stream's work.",
                  [](Event& self) { return hex(self.handle()); })
      .constructor(
          "{Context | None, bool, bool -> Self}",
          [](Context* context, bool timing, bool interprocess) {
            return Event::create(context, {timing, interprocess});
          },
          py::arg("context") = py::none(), py::arg("timing") = false, py::kw_only(),
          py::arg("interprocess") = false, NoGil())
      .property("handle", "{int} The driver's handle.", [](Event& self) { return self.handle(); })
      .property(
          "done", "{bool} Whether the work before it has run.", [](Event& self) { return self.done(); },
          NoGil())
      .def(
          "synchronize", "{-> None} Waits for the work before it.", [](Event& self) { self.synchronize(); },
          NoGil())
      .def(
          "record",
          "{StreamLike | None -> Self} Records it on any stream, or on its context's default one, and gives "
          "it.",
          [](Event& self, const StreamRef& stream) {
            unlocked([&] { self.record(stream); });
            return &self;
          },
          py::arg("stream") = py::none())
      .def(
          "elapsed_ms",
          "{Event -> float} Milliseconds from `start` to this event. Waits for both, which need "
          "`timing=True`.",
          [](Event& self, Event& start) { return self.elapsed_ms(start); }, py::arg("start"), NoGil())
      .def("__await__", await_types, begin_await<Event>)
      .def("share", "{-> SharedEvent} A handle that another process can open. Needs `interprocess=True`.",
           share_event);
}

}  // namespace oro::python
