// The Buffer class.
#include "api/sharing.hpp"
#include "interop/arrays.hpp"
#include "interop/dtypes.hpp"
#include "interop/numbers.hpp"
#include "interop/numpy.hpp"
#include "runtime/owners.hpp"

namespace oro::python {
namespace {

/// Ordinary host memory belongs to the cpu device.
Ref<Context> context_of(const Buffer& buffer) {
  return buffer.context() ? Ref<Context>(buffer.context()) : backend("cpu").device(0).primary_context();
}

Buffer apply_slice(const Buffer& buffer, std::size_t axis, py::handle slice) {
  Py_ssize_t start = 0, stop = 0, step = 0;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) != 0) throw py::error_already_set();
  const Py_ssize_t count = PySlice_AdjustIndices(buffer.shape()[axis], &start, &stop, step);
  return buffer.slice(axis, start, count, step);
}

Buffer index(const Buffer& whole, const py::object& key) {
  const py::tuple parts = PyTuple_Check(key.ptr()) ? py::tuple(key) : py::tuple(py::make_tuple(key));
  std::size_t consumed = 0, ellipses = 0;
  for (const py::handle part : parts) {
    ellipses += part.ptr() == Py_Ellipsis;
    consumed += part.ptr() != Py_Ellipsis && !part.is_none();
  }
  if (ellipses > 1) throw py::index_error("an index can have only one ellipsis");
  if (consumed > whole.shape().size()) {
    throw py::index_error(
        py::str("too many indices for a buffer of shape {}").format(to_tuple(whole.shape())));
  }
  Buffer view = whole.view(whole.dtype());
  std::size_t axis = 0;
  for (const py::handle part : parts) {
    if (part.ptr() == Py_Ellipsis) {
      axis += whole.shape().size() - consumed;
    } else if (part.is_none()) {
      view = view.insert_axis(axis++);
    } else if (PySlice_Check(part.ptr())) {
      view = apply_slice(view, axis++, part);
    } else if (PyIndex_Check(part.ptr()) && !PyBool_Check(part.ptr()) && !PySequence_Check(part.ptr())) {
      view = view.select(axis, to_int64(part, "an index"));
    } else {
      refuse_type("integers, slices, None or ... as an index, since a view cannot be made of anything else",
                  part);
    }
  }
  return view;
}

/// `f(2, 3)` and `f((2, 3))` alike.
Dims spread_dims(const py::args& given, const char* what) {
  return to_dims(given.size() == 1 ? py::object(given[0]) : py::object(given), what);
}

Buffer transpose(const Buffer& buffer, Dims axes) {
  const auto rank = static_cast<std::int64_t>(buffer.shape().size());
  for (std::int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  for (std::int64_t axis = axes.empty() ? rank : 0; axis-- > 0;) axes.push_back(axis);
  return buffer.transpose(axes);
}

py::object item_of(const Buffer& buffer) {
  if (buffer.size() != 1)
    throw py::value_error(
        py::str("a buffer of shape {} is not one element").format(to_tuple(buffer.shape())));
  const py::object array = copy_to_numpy(buffer);
  if (!host::is_small_float(buffer.dtype())) return array.attr("item")();
  return py::float_(
      host::decode_small_float(array.attr("tobytes")().cast<std::string>().data(), buffer.dtype()));
}

py::object number_of(const Buffer& buffer) {
  if (buffer.size() != 1)
    throw py::type_error(py::str("a buffer of shape {} is not one number").format(to_tuple(buffer.shape())));
  return item_of(buffer);
}

py::object as_numpy(const Buffer& buffer, py::handle dtype, py::handle copy) {
  if (!is_host_visible(buffer)) {
    throw py::type_error("the host cannot read device memory in place: call buffer.numpy() for a copy");
  }
  unlocked([&] { buffer.synchronize(); });
  const py::object view = numpy_over(buffer);
  const py::module_ numpy = py::module_::import("numpy");
  return copy.is_none() ? numpy.attr("asarray")(view, dtype)
                        : numpy.attr("array")(view, dtype, py::arg("copy") = copy);
}

py::str describe(const Buffer& buffer) {
  const py::str form = py::str("{} {}").format(to_tuple(buffer.shape()), dtype_name(buffer.dtype()));
  if (buffer.closed()) return py::str("<orochi_py.Buffer {}, closed>").format(form);
  const std::string place = buffer.context() ? buffer.context()->device().label() : "the host";
  return py::str("<orochi_py.Buffer {}, {} memory on {} at {}>")
      .format(form, from_kind(buffer.kind()).attr("name").attr("lower")(), place, hex(buffer.address()));
}

Buffer from_pointer(py::handle address, py::handle shape, py::handle dtype, py::handle owner,
                    py::handle strides, bool read_only, py::handle backend) {
  ForeignMemory memory;
  memory.layout = {to_uint64(address, "address"), to_dtype(dtype), to_dims(shape, "shape"),
                   strides.is_none() ? Dims{} : to_dims(strides, "strides")};
  memory.read_only = read_only;
  memory.owner = keep_alive(owner);
  memory.backend = to_backend(backend);
  memory.ready_on = ForeignStream{};
  return unlocked([&] {
    // On a GPU an unknown address is far more likely freed or foreign device memory than the host's.
    memory.may_be_pageable = (memory.backend ? *memory.backend : oro::backend()).runs_on_host() &&
                             std::count(memory.layout.shape.begin(), memory.layout.shape.end(), 0) == 0;
    return adopt(std::move(memory));
  });
}

/// Whoever has its address can bring the same bytes back as another array.
template <class Address>
Address given_out(const Buffer& buffer, Address address) {
  host::note_alias(buffer);
  return address;
}

void bind_description(ClassBase& type) {
  type.property(
          "ptr", "{int} The address of its first element.",
          [](const Buffer& self) { return given_out(self, self.address()); }, NoGil())
      .property(
          "device_ptr", "{int} The address that kernels use. It differs from `ptr` for some pinned memory.",
          [](const Buffer& self) { return given_out(self, self.device_address()); }, NoGil())
      .property("shape", "{tuple[int, ...]} The size of each axis.",
                [](const Buffer& self) { return to_tuple(self.shape()); })
      .property("strides", "{tuple[int, ...]} In bytes.",
                [](const Buffer& self) { return to_tuple(self.strides()); })
      .property("dtype", "{np.dtype[Any]} A NumPy dtype.",
                [](const Buffer& self) { return from_dtype(self.dtype()); })
      .property("ndim", "{int} The number of axes.", [](const Buffer& self) { return self.shape().size(); })
      .property("size", "{int} The number of elements.", [](const Buffer& self) { return self.size(); })
      .property("nbytes", "{int} The size of its elements together.",
                [](const Buffer& self) { return self.nbytes(); })
      .property("kind", "{MemoryKind} Its `MemoryKind`.",
                [](const Buffer& self) { return from_kind(self.kind()); })
      .property("context", "{Context} The context that it belongs to.", context_of)
      .property("device", "{Device} The device that it belongs to.",
                [](const Buffer& self) { return &context_of(self)->device(); })
      .property("is_contiguous", "{bool} Whether it has no gaps, in C order.",
                [](const Buffer& self) { return self.is_contiguous(); })
      .property("read_only", "{bool} Whether writing to it is refused.",
                [](const Buffer& self) { return self.is_read_only(); })
      .def("__len__", "{-> int}",
           [](const Buffer& self) {
             if (self.shape().empty()) throw py::type_error("a buffer with no axes has no length");
             return self.shape()[0];
           })
      .def("__bool__", "{-> bool}",
           [](const Buffer& self) { return self.size() != 1 || self.closed() || to_bool(item_of(self)); })
      .def("__int__", "{-> int}",
           [](const Buffer& self) { return checked(PyNumber_Long(number_of(self).ptr())); })
      .def("__float__", "{-> float}",
           [](const Buffer& self) { return checked(PyNumber_Float(number_of(self).ptr())); })
      .def("__repr__", "", describe);
}

void bind_views(ClassBase& type) {
  type.def("__getitem__",
           "{Index | tuple[Index, ...] -> Buffer} A view, by NumPy's rules for basic indexing.", index,
           py::arg("key"))
      .def(
          "view", "{DType -> Buffer} The same bytes as another dtype.",
          [](const Buffer& self, py::handle dtype) { return self.view(to_dtype(dtype)); }, py::arg("dtype"))
      .def_variadic(
          "reshape", "*shape",
          "{Shape -> Buffer} A view of another shape, in which one size may be -1. Never copies.",
          [](const Buffer& self, const py::args& shape) { return self.reshape(spread_dims(shape, "shape")); })
      .def_variadic(
          "transpose", "*axes", "{Shape -> Buffer} A view with its axes in that order, or reversed.",
          [](const Buffer& self, const py::args& axes) { return transpose(self, spread_dims(axes, "axes")); })
      .property("T", "{Buffer} A view with its axes reversed.",
                [](const Buffer& self) { return transpose(self, {}); })
      .def_static("from_pointer",
                  "{SupportsIndex, Shape, DType, object, Shape | None, bool, BackendLike -> Buffer} A view "
                  "of memory at a raw address. `owner` is kept alive for as long as it is used.",
                  from_pointer, py::arg("address"), py::arg("shape"), py::arg("dtype"),
                  py::arg("owner") = py::none(), py::kw_only(), py::arg("strides") = py::none(),
                  py::arg("read_only") = false, py::arg("backend") = py::none());
}

void bind_operations(ClassBase& type) {
  const auto stream = py::arg("stream") = py::none();
  type.def(
          "fill", "{object, StreamLike | None -> None} Sets every element.",
          [](const Buffer& self, py::handle value, const StreamRef& stream) {
            const std::string element = element_bytes(value, self.dtype());
            unlocked([&] { self.fill(element.data(), stream); });
          },
          py::arg("value"), stream)
      .def(
          "copy", "{StreamLike | None -> Buffer} A contiguous copy, in the same context and kind of memory.",
          [](const Buffer& self, const StreamRef& stream) {
            return unlocked([&] { return self.copy(stream); });
          },
          stream)
      .def("item",
           "{-> Any} Its one element as a Python number. `bool`, `int` and `float` of such a buffer give "
           "that element's.",
           item_of)
      .def("numpy",
           "{-> NDArray[Any]} Its contents as a new array, once the work that this library queued on it has "
           "run.",
           copy_to_numpy<const Buffer>)
      .def(
          "synchronize", "{-> None} Waits for the work that this library queued on its memory.",
          [](const Buffer& self) { self.synchronize(); }, NoGil())
      .def(
          "advise",
          "{Advice | str, DeviceLike | None -> None} Gives `Advice` on managed memory. A `device` of None is "
          "the host.",
          [](const Buffer& self, py::handle given, py::handle device) {
            const auto advice = to_enum<Advice>(given, "advice");
            const Device* place = to_device_or_none(device);
            unlocked([&] { self.advise(advice, place); });
          },
          py::arg("advice"), py::arg("device") = py::none())
      .def(
          "prefetch",
          "{DeviceLike | None, StreamLike | None -> None} Moves managed memory to a device, or to the host "
          "for None.",
          [](const Buffer& self, py::handle device, const StreamRef& stream) {
            const Device* place = to_device_or_none(device);
            unlocked([&] { self.prefetch(place, stream); });
          },
          py::arg("device"), stream)
      .def(
          "attach",
          "{StreamLike | None, Attach | str -> None} Attaches its whole managed allocation: to `stream` "
          "alone, to the host, or globally.",
          [](const Buffer& self, const StreamRef& stream, py::handle given) {
            const auto scope = to_enum<Attach>(given, "scope");
            unlocked([&] { self.attach(scope, stream); });
          },
          stream, py::arg("scope") = "single")
      .def("share",
           "{-> SharedBuffer} A handle that another process can open. Needs device memory made with "
           "`pooled=False`.",
           share_buffer);
}

void bind_protocols(ClassBase& type) {
  type.def("__array__",
           "{DTypeLike | None, bool | None -> NDArray[Any]} Pinned or managed memory as a NumPy array, once "
           "queued work has run.",
           as_numpy, py::arg("dtype") = py::none(), py::arg("copy") = py::none())
      .def("__dlpack_device__", "{-> tuple[int, int]} DLPack's device type and ordinal.", dlpack_device)
      .def("__dlpack__",
           "{int | None, tuple[int, int] | None, tuple[int, int] | None, bool | None -> CapsuleType} A "
           "DLPack capsule, which keeps the memory alive past `close`.",
           export_dlpack, py::kw_only(), py::arg("stream") = py::none(), py::arg("max_version") = py::none(),
           py::arg("dl_device") = py::none(), py::arg("copy") = py::none())
      .property("__cuda_array_interface__", "{dict[str, Any]} Version 3, on the cuda back end.",
                [](py::handle self) { return export_array_interface(unbox<BufferState>(self)); });
}

}  // namespace

void BufferState::close() {
  if (calls != 0 && !shown) {
    shown = std::make_unique<Buffer>(buffer);
    shown_for_calls = true;
  }
  // The free lets other threads run, so it comes only after the object is seen to be closed.
  Buffer last;
  py::object link;
  exclusively(this, [&] {
    last = buffer;
    link = std::move(owner_link);
    buffer.close();
  });
}

void bind_buffers(py::module_& module) {
  Class<BufferState> type(module, "orochi_py.Buffer",
                          "A typed, strided view of memory, which it keeps alive. It has `len`, indexing by "
                          "NumPy's basic rules,\n"
                          "`__dlpack__`, `__cuda_array_interface__` on `cuda`, and `np.asarray` where the "
                          "host reaches the memory.",
                          collector_slots());
  join_collector();
  type.closable([](py::handle self) { return unbox<BufferState>(self).get().closed(); },
                [](py::handle self) { unbox<BufferState>(self).close(); });
  bind_description(type);
  bind_views(type);
  bind_operations(type);
  bind_protocols(type);
}

}  // namespace oro::python
