// What orochi_py._waits is built on.
#include "runtime/convert.hpp"

namespace oro::python {
namespace {

bool watch(Notifier& notifier, py::handle awaited, Notifier::Ticket ticket) {
  if (is_box<Ref<Event>>(awaited)) {
    const Ref<Event> event = unwrap<Event>(awaited);
    return unlocked([&] { return notifier.watch(*event, ticket); });
  }
  const Ref<Stream> stream = unwrap<Stream>(awaited);
  return unlocked([&] { return notifier.watch(*stream, ticket); });
}

py::object to_exception(const std::exception_ptr& failure) {
  guarded([&]() -> py::object { std::rethrow_exception(failure); });
  return py::error_already_set().value();
}

py::list take_finished(Notifier& notifier) {
  py::list all;
  for (const auto& [ticket, failure] : unlocked([&] { return notifier.take(); }))
    all.append(py::make_tuple(ticket, failure ? to_exception(failure) : py::none()));
  return all;
}

}  // namespace

void bind_waits(py::module_& module) {
  Class<Ref<Notifier>>(module, "orochi_py._Notifier", "The waits of one event loop, for its thread alone.")
      .constructor("{-> Self}", [] { return Notifier::create(); })
      .def("fileno", "{-> int} Readable when there is something to take.",
           [](Notifier& self) { return self.descriptor(); })
      .def("watch", "{Stream | Event, int -> bool} False if there is nothing to wait for.", watch,
           py::arg("awaited"), py::arg("ticket"))
      .def("take", "{-> list[tuple[int, BaseException | None]]} The waits that have ended, and how.",
           take_finished);
}

}  // namespace oro::python
