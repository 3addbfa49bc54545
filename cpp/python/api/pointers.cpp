// What an address is, and who can reach it.
#include "interop/arrays.hpp"
#include "runtime/records.hpp"

namespace oro::python {
namespace {

py::handle resolved_type;

/// An integer address, or the first element of an array, which it keeps alive.
struct Pointer {
  Pointer(py::handle given, py::handle named_backend) : backend(to_backend(named_backend)) {
    // One-element arrays have __index__ too, but stand for their address, not their value.
    const bool is_integer =
        PyLong_Check(given.ptr()) || (PyIndex_Check(given.ptr()) && !py::hasattr(given, "__len__"));
    if (is_integer) {
      address = to_uint64(given, "an address");
      return;
    }
    array = std::make_unique<Buffer>(to_buffer(given));
    address = array->address();
    if (!backend && array->context()) backend = &array->context()->backend();
  }

  Address address = 0;
  Backend* backend;
  std::unique_ptr<Buffer> array;
};

py::object unless_zero(std::uint64_t value) { return value ? py::object(py::int_(value)) : py::none(); }

// A hot call: libraries ask it of every pointer that they are handed.
PyObject* call_pointer_info(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"pointer_info", {"p", "backend"}, 1, 1};
    std::array<py::handle, 2> given;
    signature.bind(arguments, count, keywords, given.data());
    const Pointer pointer(given[0], given[1]);
    return box(pointer_info(pointer.address, pointer.backend));
  });
}

struct Field {
  const char* name;
  const char* doc;
  py::object (*read)(const PointerInfo&);
};

constexpr std::array<Field, 9> fields{{
    {"kind", "{MemoryKind} Its `MemoryKind`.", [](const PointerInfo& info) { return from_kind(info.kind); }},
    {"device", "{Device | None} The device that it was allocated or registered for.",
     [](const PointerInfo& info) { return wrap(info.device); }},
    {"context",
     "{Context | None} The context that owns it. Pool and virtual memory belong to a device, and have none.",
     [](const PointerInfo& info) { return wrap(info.context.get()); }},
    {"base", "{int | None} Where its allocation begins.",
     [](const PointerInfo& info) { return unless_zero(info.base); }},
    {"size", "{int | None} The size of its allocation, in bytes.",
     [](const PointerInfo& info) { return unless_zero(info.size); }},
    {"device_address",
     "{int | None} The address for kernels of the current context, if there is one that reaches it.",
     [](const PointerInfo& info) { return unless_zero(info.device_address); }},
    {"host_address", "{int | None} The address for the host, if that reaches it.",
     [](const PointerInfo& info) { return unless_zero(info.host_address); }},
    {"is_managed", "{bool} Whether it is managed memory.",
     [](const PointerInfo& info) -> py::object { return py::bool_(info.kind == MemoryKind::managed); }},
    {"is_stream_ordered", "{bool | None} Whether it comes from a pool; None where the vendor cannot tell.",
     [](const PointerInfo& info) { return py::cast(info.is_stream_ordered); }},
}};

py::dict fields_of(py::handle self) {
  py::dict values;
  for (const Field& field : fields) values[field.name] = field.read(unbox<PointerInfo>(self));
  return values;
}

PyObject* name_of_kind = nullptr;

// `kind` is what nearly every caller wants, and Python's own search for it costs a tenth of the call.
PyObject* get_info_attribute(PyObject* self, PyObject* name) {
  if (name != name_of_kind) return PyObject_GenericGetAttr(self, name);
  return guarded([&] { return from_kind(content<PointerInfo>(self).kind); });
}

void bind_pointer_info(py::module_& module) {
  name_of_kind = checked(PyUnicode_InternFromString("kind")).release().ptr();
  static std::array<PyGetSetDef, fields.size() + 1> getters{};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const getter read = [](PyObject* self, void* field) {
      return guarded([&] { return static_cast<const Field*>(field)->read(content<PointerInfo>(self)); });
    };
    getters[i] = {fields[i].name, read, nullptr,
                  without_types(std::string("PointerInfo.") + fields[i].name, fields[i].doc),
                  const_cast<Field*>(&fields[i])};
  }
  Class<PointerInfo>(
      module, "orochi_py.PointerInfo",
      "What the driver knows of an address. None stands for what does not apply or cannot be known.",
      {{Py_tp_getset, getters.data()}, {Py_tp_getattro, reinterpret_cast<void*>(get_info_attribute)}})
      .def(
          "__eq__", "",
          [](py::handle self, py::handle other) {
            return is_box<PointerInfo>(other) && fields_of(self).equal(fields_of(other));
          },
          py::arg("other"))
      .def("__hash__", "",
           [](py::handle self) { return py::hash(py::tuple(fields_of(self).attr("values")())); })
      .def("__repr__", "", [](py::handle self) {
        py::list parts;
        for (const auto& [name, value] : fields_of(self)) parts.append(py::str("{}={}").format(name, value));
        return py::str("PointerInfo({})").format(py::str(", ").attr("join")(parts));
      });
  static PyMethodDef definition = fast_call(
      "pointer_info", call_pointer_info,
      "pointer_info(p, *, backend=None)\n--\n\n{Pointer, BackendLike -> PointerInfo} "
      "Describes an address or an array's first element. Creates no context. Ordinary host memory,\n"
      "a freed address and 0 are UNREGISTERED, not errors.");
  def_raw(module, definition);
}

PointerAttribute to_pointer_attribute(py::handle given) {
  if (PyLong_CheckExact(given.ptr()))
    return static_cast<PointerAttribute>(to_integer<std::uint16_t>(given, "attribute"));
  return to_enum<PointerAttribute>(given, "attribute");
}

py::object read_attribute(const Pointer& pointer, py::handle given) {
  using A = PointerAttribute;
  const A attribute = to_pointer_attribute(given);
  const auto value = pointer_attribute(pointer.address, attribute, pointer.backend);
  if (!value) return py::none();
  const std::uint64_t word = value->words[0];
  switch (attribute) {
    case A::context:
      return wrap(value->context.get());
    case A::memory_type:
      for (const MemoryKind kind : {MemoryKind::pinned, MemoryKind::device, MemoryKind::managed}) {
        if (word == static_cast<std::uint64_t>(kind)) return from_kind(kind);
      }
      return py::int_(word);
    case A::access_flags:
      for (const Access access : {Access::none, Access::read, Access::read_write}) {
        if (word == static_cast<std::uint64_t>(access)) return from_enum(access);
      }
      return py::int_(word);
    case A::p2p_tokens:
      return py::make_tuple(word, static_cast<std::uint32_t>(value->words[1]));
    case A::sync_memops:
    case A::is_managed:
    case A::is_legacy_ipc_capable:
    case A::mapped:
    case A::is_gpu_direct_rdma_capable:
    case A::is_hw_decompress_capable:
      return py::bool_(word != 0);
    case A::device_ordinal:
      return py::int_(static_cast<std::int32_t>(word));
    case A::mempool_handle:
      return unless_zero(word);
    default:
      return py::int_(word);
  }
}

py::object read_range(const Pointer& pointer, py::handle nbytes, py::handle given) {
  const auto attribute = to_enum<RangeAttribute>(given, "attribute");
  const auto values =
      range_attribute(pointer.address, to_uint64(nbytes, "nbytes"), attribute, pointer.backend);
  if (attribute == RangeAttribute::read_mostly) return py::bool_(values.at(0) != 0);
  const Device* owner = pointer_info(pointer.address, pointer.backend).device;
  py::list places;
  for (const std::int32_t ordinal : values) {
    if (ordinal >= 0 && owner) {
      places.append(wrap(&owner->backend().device(ordinal)));
    } else {
      places.append(ordinal == host_ordinal ? py::object(py::str("host")) : py::none());
    }
  }
  if (attribute == RangeAttribute::accessed_by) return places;
  return places[0];
}

void bind_attributes(py::module_& module) {
  const py::arg p("p"), attribute("attribute"), attributes("attributes"), nbytes("nbytes");
  const auto backend = py::arg("backend") = py::none();
  def(
      module, "pointer_attribute",
      "{Pointer, PointerAttribute | int | str, BackendLike -> Any} A `PointerAttribute`, typed; None where "
      "it does not apply to that memory.",
      [](py::handle p, py::handle attribute, py::handle backend) {
        return read_attribute({p, backend}, attribute);
      },
      p, attribute, py::kw_only(), backend);
  def(
      module, "pointer_attributes",
      "{Pointer, Iterable[PointerAttribute | int | str], BackendLike -> list[Any]} A list of "
      "`pointer_attribute`'s answers. No failure is hidden.",
      [](py::handle p, const py::iterable& attributes, py::handle backend) {
        const Pointer pointer(p, backend);
        py::list values;
        for (const py::handle attribute : attributes) values.append(read_attribute(pointer, attribute));
        return values;
      },
      p, attributes, py::kw_only(), backend);
  def(
      module, "set_pointer_attribute",
      "{Pointer, PointerAttribute | int | str, SupportsIndex, BackendLike -> None} Sets a "
      "`PointerAttribute`. Drivers allow it for `SYNC_MEMOPS` alone.",
      [](py::handle p, py::handle attribute, py::handle value, py::handle backend) {
        const Pointer pointer(p, backend);
        const std::uint64_t bits =
            PyBool_Check(value.ptr()) ? value.ptr() == Py_True : to_uint64(value, "value");
        set_pointer_attribute(pointer.address, to_pointer_attribute(attribute), bits, pointer.backend);
      },
      p, attribute, py::arg("value"), py::kw_only(), backend);
  def(
      module, "range_attribute",
      "{Pointer, SupportsIndex, RangeAttribute | str, BackendLike -> Any} A `RangeAttribute` of managed "
      "memory. A location is a Device, 'host' or None.",
      [](py::handle p, py::handle nbytes, py::handle attribute, py::handle backend) {
        return read_range({p, backend}, nbytes, attribute);
      },
      p, nbytes, attribute, py::kw_only(), backend);
  def(
      module, "range_attributes",
      "{Pointer, SupportsIndex, Iterable[RangeAttribute | str], BackendLike -> list[Any]} A list of "
      "`range_attribute`'s answers.",
      [](py::handle p, py::handle nbytes, const py::iterable& attributes, py::handle backend) {
        const Pointer pointer(p, backend);
        py::list values;
        for (const py::handle attribute : attributes) values.append(read_range(pointer, nbytes, attribute));
        return values;
      },
      p, nbytes, attributes, py::kw_only(), backend);
}

}  // namespace

void bind_pointers(py::module_& module) {
  resolved_type = define_record(
      module, "ResolvedPointer", "context address",
      "{Context, int} A context that can reach some memory, and the address that its kernels must use.");
  bind_pointer_info(module);
  bind_attributes(module);
  def(
      module, "resolve_pointer",
      "{Pointer, bool, BackendLike -> ResolvedPointer} A context that reaches the memory, and the address to "
      "use there: its own context, else the current\n"
      "one, else its device's primary one. An unknown address gives the current context, unless `strict`.",
      [](py::handle p, bool strict, py::handle backend) {
        const Pointer pointer(p, backend);
        const ResolvedPointer resolved = resolve_pointer(pointer.address, pointer.backend, strict);
        return resolved_type(resolved.context, resolved.address);
      },
      py::arg("p"), py::kw_only(), py::arg("strict") = false, py::arg("backend") = py::none());
  def(
      module, "require_stream_ordered",
      "{Pointer, Context | None, BackendLike -> int} The device address, if `p` is pool memory on the device "
      "of `context` and reachable from it.",
      [](py::handle p, Context* context, py::handle backend) {
        const Pointer pointer(p, backend);
        return require_stream_ordered(pointer.address, context, pointer.backend);
      },
      py::arg("p"), py::arg("context") = py::none(), py::kw_only(), py::arg("backend") = py::none());
}

}  // namespace oro::python
