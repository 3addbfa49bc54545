// Virtual memory.
#include "interop/dtypes.hpp"

namespace oro::python {

void bind_virtual_memory(py::module_& module) {
  Resource<VirtualMemory>(module, "orochi_py.VirtualMemory",
                          "Reserves `nbytes` of addresses, for device memory that grows in place.",
                          [](VirtualMemory& self) {
                            return std::to_string(self.mapped()) + " of " + std::to_string(self.reserved()) +
                                   " bytes mapped";
                          })
      .constructor(
          "{SupportsIndex, Context | None -> Self}",
          [](py::handle nbytes, Context* context) {
            const std::size_t size = to_uint64(nbytes, "nbytes");
            return unlocked([&] { return VirtualMemory::reserve(size, context); });
          },
          py::arg("nbytes"), py::kw_only(), py::arg("context") = py::none())
      .property("ptr", "{int} Where the range begins. It never moves.",
                [](VirtualMemory& self) { return self.address(); })
      .property("granularity", "{int} Sizes are rounded up to this.",
                [](VirtualMemory& self) { return self.granularity(); })
      .property("reserved", "{int} The most bytes that it can grow to.",
                [](VirtualMemory& self) { return self.reserved(); })
      .property("mapped", "{int} The bytes that are backed by memory.",
                [](VirtualMemory& self) { return self.mapped(); })
      .def(
          "grow",
          "{SupportsIndex -> None} Maps memory until at least `nbytes` are mapped. What was there stays.",
          [](VirtualMemory& self, py::handle nbytes) {
            const std::size_t size = to_uint64(nbytes, "nbytes");
            unlocked([&] { self.grow(size); });
          },
          py::arg("nbytes"))
      .def("set_access",
           "{DeviceLike, Access | str -> None} Sets what a device may do with the memory that is mapped now "
           "and later.",
           set_access<VirtualMemory>, py::arg("device"), py::arg("access") = "read_write")
      .def(
          "buffer",
          "{Shape, DType, SupportsIndex -> Buffer} A view of mapped memory, from `offset` bytes on.",
          [](VirtualMemory& self, py::handle shape, py::handle dtype, py::handle offset) {
            const Dims sizes = to_dims(shape, "shape");
            const DType element = to_dtype(dtype);
            const std::size_t start = to_uint64(offset, "offset");
            return unlocked([&] { return self.buffer(sizes, element, start); });
          },
          py::arg("shape"), py::arg("dtype"), py::arg("offset") = 0);
}

}  // namespace oro::python
