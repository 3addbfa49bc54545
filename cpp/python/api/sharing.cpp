#include "api/sharing.hpp"

#include "interop/dtypes.hpp"

namespace oro::python {
namespace {

py::tuple state_of(const SharedHandle& handle) {
  return py::make_tuple(handle.backend, handle.pci, handle.process,
                        py::bytes(handle.bytes.data(), handle.bytes.size()), py::bytes(handle.partition));
}

SharedHandle handle_from(const py::tuple& state) {
  SharedHandle handle{
      state[0].cast<std::string>(), state[1].cast<std::array<int, 3>>(), state[2].cast<std::int64_t>(), {}};
  const auto bytes = state[3].cast<std::string>();
  if (bytes.size() != handle.bytes.size()) throw py::value_error("the shared handle has the wrong size");
  std::copy(bytes.begin(), bytes.end(), handle.bytes.begin());
  if (state.size() > 4) handle.partition = state[4].cast<std::string>();
  return handle;
}

std::string origin(const SharedHandle& handle) {
  return handle.backend + ", from process " + std::to_string(handle.process);
}

}  // namespace

py::object share_buffer(const Buffer& buffer) {
  return box(unlocked([&] { return share(buffer); }));
}
py::object share_event(Event& event) {
  return box(unlocked([&] { return share(event); }));
}

void bind_sharing(py::module_& module) {
  Class<SharedBuffer>(module, "orochi_py.SharedBuffer",
                      "What `Buffer.share` gives. It pickles, for another process to open.")
      .def(
          "open",
          "{Context | None -> Buffer} A view of the memory. Close it before the process that shared the "
          "buffer drops that.",
          [](py::handle self, Context* context) {
            const SharedBuffer& shared = unbox<SharedBuffer>(self);
            return unlocked([&] { return open_buffer(shared, context); });
          },
          py::arg("context") = py::none())
      .def("__reduce__", "",
           [](py::handle self) {
             const auto& [handle, layout, read_only] = unbox<SharedBuffer>(self);
             return reduced(self,
                            py::make_tuple(state_of(handle), layout.address, from_dtype(layout.dtype),
                                           to_tuple(layout.shape), to_tuple(layout.strides), read_only));
           })
      .def_static(
          "_restore", "",
          [](const py::tuple& state) {
            Layout layout{to_uint64(state[1], "offset"), to_dtype(state[2]), to_dims(state[3], "shape"),
                          to_dims(state[4], "strides")};
            return box(SharedBuffer{handle_from(state[0]), std::move(layout), to_bool(state[5])});
          },
          py::arg("state"))
      .def("__repr__", "", [](py::handle self) {
        const SharedBuffer& shared = unbox<SharedBuffer>(self);
        return py::str("<orochi_py.SharedBuffer {} {} on {}>")
            .format(to_tuple(shared.layout.shape), dtype_name(shared.layout.dtype), origin(shared.handle));
      });

  Class<SharedHandle>(module, "orochi_py.SharedEvent",
                      "What `Event.share` gives. It pickles, for another process to open.")
      .def(
          "open", "{Context | None -> Event} The event, to wait for in this process.",
          [](py::handle self, Context* context) {
            const SharedHandle& shared = unbox<SharedHandle>(self);
            return unlocked([&] { return open_event(shared, context); });
          },
          py::arg("context") = py::none())
      .def("__reduce__", "",
           [](py::handle self) { return reduced(self, state_of(unbox<SharedHandle>(self))); })
      .def_static(
          "_restore", "", [](const py::tuple& state) { return box(handle_from(state)); }, py::arg("state"))
      .def("__repr__", "", [](py::handle self) {
        return "<orochi_py.SharedEvent on " + origin(unbox<SharedHandle>(self)) + ">";
      });
}

}  // namespace oro::python
