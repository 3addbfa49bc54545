// Contexts.
#include "runtime/convert.hpp"
#include "runtime/records.hpp"

namespace oro::python {
namespace {

py::handle memory_info_type;

// A hot call: libraries ask before each of their own. The driver answers from a thread-local, so the GIL is
// kept.
PyObject* call_current_context(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"current_context", {"backend"}, 0, 1};
    py::handle backend;
    signature.bind(arguments, count, keywords, &backend);
    return wrap(current_context(backend ? to_backend(backend) : nullptr).get());
  });
}

std::string describe_context(Context& context) {
  const char* kind = context.is_primary() ? "primary" : context.is_borrowed() ? "borrowed" : "created";
  return std::string("<orochi_py.Context ") + kind + " " + hex(context.handle()) + " on " +
         context.device().label() + (context.closed() ? ", closed>" : ">");
}

void bind_settings(ClassBase& type) {
  type.def(
          "limit", "{Limit | str -> int} The value of a `Limit`.",
          [](Context& self, py::handle given) {
            const auto limit = to_enum<Limit>(given, "limit");
            return unlocked([&] { return self.limit(limit); });
          },
          py::arg("limit"))
      .def(
          "set_limit", "{Limit | str, SupportsIndex -> None} Sets a `Limit`. The driver may round the value.",
          [](Context& self, py::handle given, py::handle value) {
            const auto limit = to_enum<Limit>(given, "limit");
            const std::uint64_t size = to_uint64(value, "value");
            unlocked([&] { self.set_limit(limit, size); });
          },
          py::arg("limit"), py::arg("value"))
      .setting(
          "flags", "{ContextFlags, ContextFlags | str} Its `ContextFlags`.",
          [](Context& self) { return from_enum(unlocked([&] { return self.flags(); })); },
          [](Context& self, py::handle given) {
            const auto flags = to_enum<ContextFlags>(given, "flags");
            unlocked([&] { self.set_flags(flags); });
          })
      .setting(
          "cache_config", "{CacheConfig, CacheConfig | str} Its preferred `CacheConfig`.",
          [](Context& self) { return from_enum(unlocked([&] { return self.cache_config(); })); },
          [](Context& self, py::handle given) {
            const auto config = to_enum<CacheConfig>(given, "cache_config");
            unlocked([&] { self.set_cache_config(config); });
          })
      .def(
          "enable_peer_access",
          "{Context -> None} Lets this context's kernels reach the memory of `peer`. May be repeated.",
          [](Context& self, Context& peer) { self.set_peer_access(peer, true); }, py::arg("peer"), NoGil())
      .def(
          "disable_peer_access", "{Context -> None} Undoes `enable_peer_access`. May be repeated.",
          [](Context& self, Context& peer) { self.set_peer_access(peer, false); }, py::arg("peer"), NoGil());
}

}  // namespace

void bind_contexts(py::module_& module) {
  memory_info_type =
      define_record(module, "MemoryInfo", "free total", "{int, int} A device's memory, in bytes.");
  Class<Ref<Context>> type(
      module, "orochi_py.Context",
      "One live context is one object, whoever made it. `with` makes it current for a block.");
  type.def_static(
          "from_handle",
          "{SupportsIndex, BackendLike -> Context} The object of a context that is registered, current, or "
          "an active primary one.",
          [](py::handle handle, py::handle backend) {
            return Context::from_handle(to_uint64(handle, "handle"), to_backend(backend));
          },
          py::arg("handle"), py::arg("backend") = py::none())
      .property("handle", "{int} The driver's handle, which it may use again once the context has gone.",
                [](Context& self) { return self.handle(); })
      .property("device", "{Device} Its device.", [](Context& self) { return &self.device(); })
      .property("backend", "{Backend} Its back end.", [](Context& self) { return &self.backend(); })
      .property("is_primary", "{bool} Whether it is its device's primary context.",
                [](Context& self) { return self.is_primary(); })
      .property("is_lost", "{bool} Whether someone else has destroyed or reset it.",
                [](Context& self) { return self.is_lost(); })
      .property("closed", "{bool} Whether `close` has closed it.",
                [](Context& self) { return self.closed(); })
      .property(
          "memory_pool", "{MemoryPool} The pool that its device memory comes from.",
          [](Context& self) { return self.memory_pool(); }, NoGil())
      .def("make_current", "{-> None} Makes it current on this thread.",
           [](Context& self) { self.make_current(); })
      .def(
          "synchronize", "{-> None} Waits for all its work.", [](Context& self) { self.synchronize(); },
          NoGil())
      .def("memory_info", "{-> MemoryInfo} Its device's free and total memory.",
           [](Context& self) {
             const MemoryInfo info = unlocked([&] { return self.memory_info(); });
             return memory_info_type(info.free, info.total);
           })
      .def("close",
           "{-> None} Refuses new work; the driver's context goes with its last child. Does nothing to a "
           "primary or "
           "borrowed one.",
           [](Context& self) { self.close(); })
      .def("__enter__", "{-> Self}",
           [](Context& self) {
             self.enter();
             return &self;
           })
      .def(
          "__exit__", exit_types, [](Context& self, py::handle, py::handle, py::handle) { self.leave(); },
          py::arg("kind"), py::arg("error"), py::arg("traceback"))
      // Not the address: the object of a context that nobody holds is made anew, and must hash the same.
      .def("__hash__", "", [](Context& self) { return py::hash(py::make_tuple(self.handle(), self.id())); })
      .def("__repr__", "", describe_context);
  bind_settings(type);

  static PyMethodDef current = fast_call(
      "current_context", call_current_context,
      "current_context(backend=None)\n--\n\n{BackendLike -> Context | None} "
      "The context that the driver says is current, or None. `backend` defaults to that of the context\n"
      "this thread last made current through this library, else to the default back end.");
  def_raw(module, current);
}

}  // namespace oro::python
