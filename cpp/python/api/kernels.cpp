// Kernels and their parameters.
#include "api/launcher.hpp"
#include "interop/dtypes.hpp"
#include "runtime/records.hpp"

namespace oro::python {
namespace {

py::handle parameter_type, shape_type;

py::object to_record(const Parameter& parameter) {
  constexpr std::array kinds{"scalar", "vector", "struct", "pointer", "texture", "view", "array", "untyped"};
  const py::object dtype =
      parameter.element.kind == DType::opaque ? py::none() : from_dtype(parameter.element);
  return parameter_type(lenient_str(parameter.type), kinds.at(static_cast<std::size_t>(parameter.kind)),
                        parameter.size, parameter.alignment, dtype, parameter.lanes, parameter.is_const);
}

}  // namespace

void bind_kernels(py::module_& module) {
  parameter_type = define_record(
      module, "Parameter", "type kind size alignment dtype lanes is_const",
      "{str, Literal['scalar', 'vector', 'struct', 'pointer', 'texture', 'view', 'untyped'], int, int, "
      "np.dtype[Any] | "
      "None, "
      "int, bool} A kernel's parameter, as compiled. `kind` is scalar, vector, struct, pointer, texture, "
      "view "
      "or untyped;\n"
      "`dtype`, `lanes` and `is_const` describe the value, or the elements of a pointer or a view.");
  shape_type = define_record(module, "LaunchShape", "grid block",
                             "{int, int} A block size, and the fewest blocks that fill the device.");
  bind_launcher(module);

  const auto context = py::arg("context") = py::none();
  const auto shared_bytes = py::arg("shared_bytes") = 0;
  static PyMethodDef over = fast_call("over", call_over,
                                      "over($self, shape, *, block=None, stream=None, shared_bytes=0)\n--\n\n"
                                      "{Shape, Shape | None, StreamLike | None, SupportsIndex -> Launcher} A "
                                      "launcher with at least `shape` threads, as (x, y, z). "
                                      "The block is chosen if not given. With a 0 in `shape` a call checks "
                                      "its arguments and launches nothing.");
  Class<Ref<Kernel>>(module, "orochi_py.Kernel",
                     "A kernel of a Program. `kernel[grid, block, stream, shared_bytes]` gives a Launcher.",
                     {{Py_mp_subscript, reinterpret_cast<void*>(subscript_kernel)}})
      .slot_types("__getitem__",
                  "{tuple[Shape, Shape] | tuple[Shape, Shape, StreamLike | None] | "
                  "tuple[Shape, Shape, StreamLike | None, SupportsIndex] -> Launcher}")
      .property("name", "{str} The name that it was asked for by.", [](Kernel& self) { return self.name(); })
      .property("program", "{Program} The program that defines it.",
                [](Kernel& self) { return &self.program(); })
      .property("parameters", "{tuple[Parameter, ...]} A `Parameter` for each, from the compiler.",
                [](Kernel& self) {
                  py::list records;
                  for (const Parameter& parameter : self.parameters()) records.append(to_record(parameter));
                  return py::tuple(records);
                })
      .def(
          "launcher",
          "{Shape, Shape, StreamLike | None, SupportsIndex, bool, Shape | None -> Launcher} `kernel[...]` "
          "with keywords. "
          "In a `cooperative` launch the kernel may call `orochi::grid_sync()`. `cluster` groups blocks, "
          "where the device has `Feature.CLUSTERS`.",
          [](Kernel& self, py::handle grid, py::handle block, py::handle stream, py::handle shared,
             bool cooperative, py::handle cluster) {
            return make_launcher(&self, grid, block, stream, shared, cooperative, cluster);
          },
          py::arg("grid"), py::arg("block"), py::kw_only(), py::arg("stream") = py::none(), shared_bytes,
          py::arg("cooperative") = false, py::arg("cluster") = py::none())
      .def_raw(over)
      .def(
          "attribute", "{KernelAttribute | str, Context | None -> int} A `KernelAttribute`.",
          [](Kernel& self, py::handle given, Context* context) {
            const auto attribute = to_enum<KernelAttribute>(given, "attribute");
            return unlocked([&] { return self.attribute(attribute, context); });
          },
          py::arg("attribute"), py::kw_only(), context)
      .def(
          "set_attribute",
          "{KernelAttribute | str, SupportsIndex, Context | None -> None} Sets `PREFERRED_SHARED_CARVEOUT`, "
          "or raises `MAX_DYNAMIC_SHARED_BYTES` ahead of a launch.",
          [](Kernel& self, py::handle given, py::handle value, Context* context) {
            const auto attribute = to_enum<KernelAttribute>(given, "attribute");
            const int number = to_integer<int>(value, "value");
            unlocked([&] { self.set_attribute(attribute, number, context); });
          },
          py::arg("attribute"), py::arg("value"), py::kw_only(), context)
      .def(
          "occupancy",
          "{SupportsIndex, SupportsIndex, Context | None -> int} How many blocks of `block` threads one "
          "multiprocessor runs at once.",
          [](Kernel& self, py::handle block, py::handle shared, Context* context) {
            const int threads = to_integer<int>(block, "block");
            const std::size_t bytes = to_uint64(shared, "shared_bytes");
            return unlocked([&] { return self.occupancy(threads, bytes, context); });
          },
          py::arg("block"), shared_bytes, py::kw_only(), context)
      .def(
          "suggest_block",
          "{SupportsIndex, Context | None -> LaunchShape} The block size with the highest occupancy, as a "
          "`LaunchShape`.",
          [](Kernel& self, py::handle shared, Context* context) {
            const std::size_t bytes = to_uint64(shared, "shared_bytes");
            const LaunchShape shape = unlocked([&] { return self.suggest_block(bytes, context); });
            return shape_type(shape.grid, shape.block);
          },
          shared_bytes, py::kw_only(), context)
      .def_variadic("__call__", "*args, **kwargs", "",
                    [](Kernel& self, const py::args&, const py::kwargs&) {
                      throw py::type_error("a kernel needs a grid and a block: write " + self.name() +
                                           "[grid, block](...)");
                    })
      .def("__reduce__", "",
           [](py::handle self) {
             return reduced(self, py::make_tuple(self.attr("program"), self.attr("name")));
           })
      // Unchecked, so that unpickling compiles nothing and opens no driver.
      .def_static(
          "_restore", "",
          [](const py::tuple& state) {
            return unwrap<Program>(state[0])->unchecked_kernel(state[1].cast<std::string>());
          },
          py::arg("state"))
      .def("__repr__", "", [](Kernel& self) {
        return lenient_str("<orochi_py.Kernel " + self.name() + " of " + self.program().name() + ">");
      });
}

}  // namespace oro::python
