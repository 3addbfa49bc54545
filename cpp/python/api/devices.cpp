// Back ends and devices.
#include "runtime/convert.hpp"

namespace oro::python {
namespace {

py::dict to_dict(const Diagnosis& diagnosis) {
  py::list tried;
  for (const auto& attempt : diagnosis.search.attempts) {
    tried.append(py::dict(py::arg("path") = lenient_str(attempt.path),
                          py::arg("outcome") = lenient_str(attempt.outcome)));
  }
  return py::dict(py::arg("version") = lenient_str(diagnosis.version),
                  py::arg("loaded") = lenient_str(diagnosis.search.loaded), py::arg("tried") = tried,
                  py::arg("problem") = lenient_str(diagnosis.problem),
                  py::arg("remedy") = lenient_str(diagnosis.remedy));
}

void bind_backend(py::module_& module) {
  Class<Ref<Backend>>(module, "orochi_py.Backend", "CUDA, HIP or the CPU. There is one object for each.")
      .property("name", "{Literal['cuda', 'hip', 'cpu']} `cuda`, `hip` or `cpu`.",
                [](Backend& self) { return self.name(); })
      .property("devices", "{list[Device]} Its devices, by ordinal.",
                [](Backend& self) { return self.devices(); })
      .property("driver_version", "{str} As the vendor writes it.",
                [](Backend& self) { return self.driver_version(); })
      .def("__repr__", "", [](Backend& self) {
        return "<orochi_py.Backend " + self.name() + " " + self.driver_version() + ">";
      });
}

void bind_device(py::module_& module) {
  Class<Ref<Device>>(module, "orochi_py.Device", "A GPU, or the CPU. There is one object for each.")
      .property("backend", "{Backend} The back end that drives it.",
                [](Device& self) { return &self.backend(); })
      .property("ordinal", "{int} Its number within its back end.",
                [](Device& self) { return self.ordinal(); })
      .property("name", "{str} The product's name.", [](Device& self) { return lenient_str(self.name()); })
      .property("arch", "{str} Its compiler target: `sm_90`, `gfx942` or `cpu`.",
                [](Device& self) { return self.arch(); })
      .property("warp_size", "{int} Threads in a warp or wavefront.",
                [](Device& self) { return self.warp_size(); })
      .property("total_memory", "{int} In bytes.", [](Device& self) { return self.total_memory(); })
      .property("primary_context", "{Context} The context that all libraries in the process share.",
                [](Device& self) { return self.primary_context(); })
      .def(
          "create_context",
          "{ContextFlags | str | None -> Context} A new context, not made current. On HIP, where a context "
          "is the device, the primary one.",
          [](Device& self, py::handle flags) {
            const auto chosen =
                flags.is_none() ? ContextFlags::schedule_auto : to_enum<ContextFlags>(flags, "flags");
            return unlocked([&] { return self.create_context(chosen); });
          },
          py::arg("flags") = py::none())
      .def(
          "attribute",
          "{DeviceAttribute | str -> int} A `DeviceAttribute`: a bool for those that are flags, else an int.",
          [](Device& self, py::handle given) -> py::object {
            const auto attribute = to_enum<DeviceAttribute>(given, "attribute");
            const int value = self.attribute(attribute);
            if (attribute >= DeviceAttribute::integrated) return py::bool_(value != 0);
            return py::int_(value);
          },
          py::arg("attribute"))
      .def(
          "supports", "{Feature | str -> bool} Whether the device and its driver have a `Feature`.",
          [](Device& self, py::handle feature) {
            return self.supports(to_enum<Feature>(feature, "feature"));
          },
          py::arg("feature"))
      .def(
          "can_access_peer",
          "{DeviceLike -> bool} Whether its kernels can be given access to the memory of `peer`.",
          [](Device& self, py::handle peer) { return self.can_access_peer(to_required_device(peer)); },
          py::arg("peer"))
      .def("__str__", "", [](Device& self) { return self.label(); })
      .def("__repr__", "", [](Device& self) {
        return lenient_str("<orochi_py.Device " + self.label() + " " + self.name() + " (" + self.arch() +
                           ")>");
      });
}

}  // namespace

void bind_devices(py::module_& module) {
  bind_backend(module);
  bind_device(module);
  def(
      module, "backend",
      "{BackendLike -> Backend} The default back end, which `OROCHI_BACKEND` chooses, or the named one.",
      [](py::handle name) { return name.is_none() ? &backend() : to_backend(name); },
      py::arg("name") = py::none());
  def(module, "devices",
      "{-> list[Device]} Under `auto` every GPU of both vendors, or the cpu device; else the named back "
      "end's.",
      devices);
  def(
      module, "device",
      "{DeviceLike -> Device} An ordinal of the default back end, or a label such as `hip:1`.",
      [](py::handle which) { return &to_required_device(which); }, py::arg("which") = 0);
  def(module, "live_handles", "{-> dict[str, int]} How many driver objects the library holds now, by kind.",
      live_handles);

  def(
      module, "_add_package_root", "{Path -> None}",
      [](py::handle folder) { host::add_package_root(to_path(folder)); }, py::arg("folder"));
  def(module, "_backend_names", "{-> list[str]}", backend_names);
  def(module, "_default_backend_reason", "{-> str}", [] { return lenient_str(default_backend_reason()); });
  def(
      module, "_diagnose_driver", "{str -> dict[str, Any]}",
      [](const std::string& name) { return to_dict(diagnose_driver(name)); }, py::arg("name"));
  def(
      module, "_diagnose_compiler", "{str -> dict[str, Any]}",
      [](const std::string& name) { return to_dict(diagnose_compiler(name)); }, py::arg("name"));
}

}  // namespace oro::python
