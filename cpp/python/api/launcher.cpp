#include "api/launcher.hpp"

#include "api/arguments.hpp"
#include "interop/arrays.hpp"
#include "interop/numbers.hpp"

namespace oro::python {
namespace {

[[gnu::hot]] PyObject* call_launcher(PyObject* self, PyObject* const* given, std::size_t flagged_count,
                                     PyObject* keywords) {
  return guarded([&] {
    if (keywords && PyTuple_GET_SIZE(keywords) != 0)
      throw py::type_error("a kernel's arguments are given by position");
    const Launcher& launcher = content<Launcher>(self);
    const auto count = static_cast<std::size_t>(PyVectorcall_NARGS(flagged_count));
    ArgumentReader reader(launcher);
    const Argument* arguments = reader.read_all(given, count);
    // A launch blocks when the device's queue is full.
    unlocked([&] { launcher.launch(arguments, count); });
    return py::none();
  });
}

std::uint32_t to_size(std::int64_t size, const char* what) {
  if (size < 0 || size > UINT32_MAX) {
    throw py::value_error(py::str("{} has size {}, which is outside 1 to the device's MAX_{}_DIM")
                              .format(what, size, py::str(what).attr("upper")()));
  }
  return static_cast<std::uint32_t>(size);
}

[[gnu::noinline]] Dim3 to_any_dim3(py::handle value, const char* what) {
  const Dims sizes = to_dims(value, what);
  if (sizes.empty() || sizes.size() > 3)
    throw py::value_error(std::string(what) + " is an int, or one to three of them");
  const auto at = [&](std::size_t axis) { return axis < sizes.size() ? to_size(sizes[axis], what) : 1; };
  return {at(0), at(1), at(2)};
}

inline Dim3 to_dim3(py::handle value, const char* what) {
  long size = 0;
  if (read_small_int(value.ptr(), size) && size > 0 && size <= UINT32_MAX)
    return static_cast<std::uint32_t>(size);
  return to_any_dim3(value, what);
}

bool is_same(Dim3 a, Dim3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

py::tuple to_tuple(Dim3 size) { return py::make_tuple(size.x, size.y, size.z); }

// Too much for any device stays too much, so that the error can name this device's limit.
std::uint32_t to_shared_bytes(py::handle given) {
  return given ? static_cast<std::uint32_t>(
                     std::min<std::uint64_t>(to_uint64(given, "shared_bytes"), UINT32_MAX))
               : 0;
}

std::optional<Dim3> to_optional_dim3(py::handle value, const char* what) {
  return value && !value.is_none() ? std::optional(to_dim3(value, what)) : std::nullopt;
}

}  // namespace

py::object make_launcher(Ref<Kernel> kernel, py::handle grid, py::handle block, py::handle stream,
                         py::handle shared_bytes, bool cooperative, py::handle cluster) {
  return box(Launcher(std::move(kernel),
                      {to_dim3(grid, "grid"), to_dim3(block, "block"), to_stream(stream),
                       to_shared_bytes(shared_bytes), cooperative, to_optional_dim3(cluster, "cluster")}),
             call_launcher);
}

[[gnu::hot]] PyObject* call_over(PyObject* kernel, PyObject* const* arguments, Py_ssize_t count,
                                 PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"over", {"shape", "block", "stream", "shared_bytes"}, 1, 1};
    std::array<py::handle, 4> given;
    signature.bind(arguments, count, keywords, given.data());
    const auto [shape, block, stream, shared_bytes] = given;
    const Dims sizes = to_dims(shape, "shape");
    if (sizes.empty() || sizes.size() > 3) throw py::value_error("shape is an int, or one to three of them");
    Launcher::Threads threads{1, 1, 1};
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (sizes[axis] < 0) throw py::value_error("shape must not be negative");
      threads[axis] = static_cast<std::uint64_t>(sizes[axis]);
    }
    return box(Launcher::over(unwrap<Kernel>(kernel), threads, to_optional_dim3(block, "block"),
                              to_stream(stream), to_shared_bytes(shared_bytes)),
               call_launcher);
  });
}

[[gnu::hot]] PyObject* subscript_kernel(PyObject* kernel, PyObject* key) {
  return guarded([&] {
    const Py_ssize_t count = PyTuple_Check(key) ? PyTuple_GET_SIZE(key) : 1;
    if (count < 2 || count > 4) {
      throw py::type_error(
          "write kernel[grid, block], kernel[grid, block, stream] or kernel[grid, block, stream, "
          "shared_bytes]");
    }
    const auto item = [&](Py_ssize_t i) {
      return py::handle(i < count ? PyTuple_GET_ITEM(key, i) : nullptr);
    };
    auto& self = *static_cast<Box<Ref<Kernel>>*>(reinterpret_cast<BoxHead*>(kernel));
    // Remembering a launcher with a stream would keep the stream alive.
    if (count > 2) return make_launcher(self.value, item(0), item(1), item(2), item(3), false, {});
    const Dim3 grid = to_dim3(item(0), "grid"), block = to_dim3(item(1), "block");
    // Threads would spend longer on sharing one than on making their own.
    if constexpr (!has_gil) return box(Launcher(self.value, {grid, block}), call_launcher);
    if (self.last_launcher) {
      const LaunchConfig& last = content<Launcher>(self.last_launcher).config();
      if (is_same(last.grid, grid) && is_same(last.block, block)) return self.last_launcher;
    }
    py::object made = box(Launcher(self.value, {grid, block}), call_launcher);
    self.last_launcher = made;
    return made;
  });
}

void bind_launcher(py::module_& module) {
  const Class<Strided> wrapper(module, "orochi_py._Strided",
                               "An array that a pointer parameter takes whatever its strides.");
  def(
      module, "strided",
      "{Array -> _Strided} Passes an array that is not contiguous for a plain pointer. It is still checked, "
      "ordered and kept alive.",
      [](const py::object& array) {
        if (is_box<Strided>(array)) return array;
        if (!is_array(array)) refuse_type("an array", array);
        return box(Strided{array});
      },
      py::arg("array"));
  Class<Launcher>(
      module, "orochi_py.Launcher",
      "A kernel with its grid, block and stream. Call it with the kernel's arguments, as often as you like.",
      {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)}})
      .slot_types("__call__", "{Argument -> None}")
      .property("kernel", "{Kernel} The kernel that it launches.",
                [](py::handle self) { return &unbox<Launcher>(self).kernel(); })
      .property("grid", "{tuple[int, int, int]} Blocks in x, y and z.",
                [](py::handle self) { return to_tuple(unbox<Launcher>(self).config().grid); })
      .property("block", "{tuple[int, int, int]} Threads in x, y and z.",
                [](py::handle self) { return to_tuple(unbox<Launcher>(self).config().block); })
      .def("__repr__", "", [](py::handle self) {
        return py::str("<orochi_py.Launcher {0.kernel.name}[{0.grid}, {0.block}]>").format(self);
      });
}

}  // namespace oro::python
