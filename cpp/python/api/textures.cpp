// Texture arrays and textures.
#include "interop/dtypes.hpp"
#include "interop/numpy.hpp"

namespace oro::python {

void bind_textures(py::module_& module) {
  Resource<TextureArray>(
      module, "orochi_py.TextureArray",
      "Memory laid out for sampling, in one to three dimensions. Fill and read it with `copy`.",
      [](TextureArray& self) {
        return std::string(py::str(to_tuple(self.shape()))) + " " + dtype_name(self.dtype());
      })
      .constructor(
          "{Shape, DType, SupportsIndex, Context | None -> Self}",
          [](py::handle shape, py::handle dtype, py::handle channels, Context* context) {
            const Dims sizes = to_dims(shape, "shape");
            const DType element = to_dtype(dtype);
            const auto count = to_integer<unsigned>(channels, "channels");
            return unlocked([&] { return TextureArray::create(sizes, element, count, context); });
          },
          py::arg("shape"), py::arg("dtype"), py::kw_only(), py::arg("channels") = 1,
          py::arg("context") = py::none())
      .property("shape",
                "{tuple[int, ...]} As copies see it: with more than one channel, they are a last axis.",
                [](TextureArray& self) { return to_tuple(self.shape()); })
      .property("dtype", "{np.dtype[Any]} The dtype of each channel.",
                [](TextureArray& self) { return from_dtype(self.dtype()); })
      .property("channels", "{int} 1, 2 or 4.", [](TextureArray& self) { return self.channels(); })
      .def("numpy", "{-> NDArray[Any]} Its contents as a new array.", copy_to_numpy<TextureArray>);

  Resource<Texture>(module, "orochi_py.Texture",
                    "How a kernel samples a TextureArray. Pass it for a `cudaTextureObject_t`.",
                    [](Texture& self) { return hex(self.handle()); })
      .constructor(
          "{TextureArray, AddressMode | str, FilterMode | str, bool, bool -> Self}",
          [](TextureArray& array, py::handle address_mode, py::handle filter_mode, bool coordinates,
             bool values) {
            const Sampling sampling{to_enum<AddressMode>(address_mode, "address_mode"),
                                    to_enum<FilterMode>(filter_mode, "filter_mode"), coordinates, values};
            return unlocked([&] { return Texture::create(array, sampling); });
          },
          py::arg("array"), py::kw_only(), py::arg("address_mode") = "clamp",
          py::arg("filter_mode") = "point", py::arg("normalized_coordinates") = false,
          py::arg("normalized_values") = false)
      .property("handle", "{int} The driver's handle.", [](Texture& self) { return self.handle(); });
}

}  // namespace oro::python
