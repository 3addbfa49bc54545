// Memory pools.
#include "runtime/convert.hpp"
#include "runtime/records.hpp"

namespace oro::python {
namespace {

py::handle usage_type;

/// Each read of a context's pool gives an object that can be closed by itself.
py::object equals(py::handle self, py::handle other) {
  if (!is_box<Ref<MemoryPool>>(other)) return py::reinterpret_borrow<py::object>(Py_NotImplemented);
  const Ref<MemoryPool> a = unwrap_if_open<MemoryPool>(self), b = unwrap_if_open<MemoryPool>(other);
  return py::bool_(self.is(other) ||
                   (a && b && a->handle() == b->handle() && &a->context() == &b->context()));
}

}  // namespace

void bind_pools(py::module_& module) {
  usage_type = define_record(module, "PoolUsage", "used used_peak reserved reserved_peak",
                             "{int, int, int, int} A pool's memory, in bytes.");
  Resource<MemoryPool>(module, "orochi_py.MemoryPool",
                       "A source of stream-ordered device memory, for `pool=`.",
                       [](MemoryPool& self) { return hex(self.handle()); })
      .constructor(
          "{Context | None, SupportsIndex -> Self}",
          [](Context* context, py::handle threshold) {
            const std::uint64_t bytes = to_uint64(threshold, "release_threshold");
            return unlocked([&] { return MemoryPool::create(context, bytes); });
          },
          py::arg("context") = py::none(), py::kw_only(),
          py::arg("release_threshold") = MemoryPool::default_release_threshold)
      .property("handle", "{int} The driver's handle.", [](MemoryPool& self) { return self.handle(); })
      .def("__eq__", "", equals, py::arg("other"))
      // Closing an object ends its equality with others, and may not change its hash.
      .def("__hash__", "", [](py::handle) { return 0; })
      .setting(
          "release_threshold",
          "{int, SupportsIndex} Above this many reserved bytes, idle memory goes back to the device at the "
          "next wait.",
          [](MemoryPool& self) { return unlocked([&] { return self.release_threshold(); }); },
          [](MemoryPool& self, py::handle given) {
            const std::uint64_t bytes = to_uint64(given, "release_threshold");
            unlocked([&] { self.set_release_threshold(bytes); });
          })
      .def("usage", "{-> PoolUsage} Bytes in use and reserved, now and at their peak.",
           [](MemoryPool& self) {
             const PoolUsage usage = unlocked([&] { return self.usage(); });
             return usage_type(usage.used, usage.used_peak, usage.reserved, usage.reserved_peak);
           })
      .def(
          "trim",
          "{SupportsIndex -> None} Waits for queued frees, then gives back idle memory down to `keep` "
          "reserved bytes.",
          [](MemoryPool& self, py::handle keep) {
            const std::size_t bytes = to_uint64(keep, "keep");
            unlocked([&] { self.trim(bytes); });
          },
          py::arg("keep") = 0)
      .def("set_access",
           "{DeviceLike, Access | str -> None} Sets what a peer device may do with the pool's memory.",
           set_access<MemoryPool>, py::arg("device"), py::arg("access") = "read_write");
}

}  // namespace oro::python
