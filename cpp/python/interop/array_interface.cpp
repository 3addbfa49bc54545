// `__cuda_array_interface__`, both ways.
#include "interop/arrays.hpp"
#include "interop/dtypes.hpp"

namespace oro::python {
namespace {

constexpr std::int64_t our_version = 3;

[[noreturn]] void refuse(const std::string& why) { throw py::value_error("__cuda_array_interface__ " + why); }

class Interface {
 public:
  explicit Interface(py::handle given) {
    if (!PyDict_Check(given.ptr())) refuse_type("a dict from __cuda_array_interface__", given);
    entries_ = py::reinterpret_borrow<py::dict>(given);
  }
  py::object optional(const char* key) const { return entries_.attr("get")(key); }
  py::object required(const char* key) const {
    py::object value = optional(key);
    if (value.is_none()) refuse(std::string("lacks the key '") + key + "'");
    return value;
  }

 private:
  py::dict entries_;
};

DType dtype_in(const Interface& interface) {
  const py::object typestr = interface.required("typestr");
  if (!PyUnicode_Check(typestr.ptr())) refuse_type("a str for typestr", typestr);
  const py::object fields = interface.optional("descr");
  if (fields.is_none() || !typestr.contains("V")) return to_dtype(typestr);
  const DType described = to_dtype(py::module_::import("numpy.lib.format").attr("descr_to_dtype")(fields));
  if (described.size != to_dtype(typestr).size) refuse("has a descr whose size is not that of its typestr");
  return described;
}

/// The interface names no vendor, and the one that knows the address may not be in use yet.
void open_backend_of(Address address) {
  for (const dlpack::Vendor& vendor : dlpack::vendors) {
    if (pointer_info(address).kind != MemoryKind::unregistered) return;
    try {
      backend(vendor.backend);
    } catch (const BackendUnavailableError&) {  // NOLINT(bugprone-empty-catch): then it is not this one's.
    }
  }
}

}  // namespace

Buffer import_by_array_interface(py::handle object, py::handle given) {
  const Interface interface(given);
  const std::int64_t version = to_int64(interface.required("version"), "the interface's version");
  if (version < 0 || version > our_version)
    refuse("has version " + std::to_string(version) + ", and only 0 to 3 are known");
  if (!interface.optional("mask").is_none()) refuse("has a mask, which is not supported");
  const py::object data = interface.required("data");
  if (!py::isinstance<py::tuple>(data) || py::len(data) != 2)
    refuse("needs data as a pair (address, read-only)");

  ForeignMemory memory;
  memory.layout = {to_uint64(data[py::int_(0)], "the array's address"),
                   dtype_in(interface),
                   to_dims(interface.required("shape"), "shape"),
                   {}};
  if (const py::object strides = interface.optional("strides"); !strides.is_none()) {
    memory.layout.strides = to_dims(strides, "strides");
    if (memory.layout.strides.size() != memory.layout.shape.size())
      refuse("needs as many strides as it has axes");
  }
  memory.read_only = to_bool(data[py::int_(1)]);
  memory.owner = keep_array_alive(object);
  if (const py::object stream = interface.optional("stream"); !stream.is_none()) {
    const std::int64_t number = to_int64(stream, "the interface's stream");
    if (number <= 0)
      refuse("has stream " + std::to_string(number) + ", which is not allowed: the default stream is 1");
    // An array must keep the stream that it names alive, but CuPy's do not.
    constexpr int current_device = -1;
    memory.ready_on = comes_from(object, "cupy")
                          ? current_stream_of(object, current_device)
                          : ForeignStream{static_cast<std::uintptr_t>(number), no_ordinal, {}};
    memory.rejoin = true;
  } else if (comes_from(object, "torch")) {
    // Its interface names no stream, and is all that a tensor has which is not on torch's current device.
    memory.ready_on =
        current_stream_of(object, to_integer<int>(object.attr("device").attr("index"), "device.index"));
    memory.rejoin = true;
  }
  return unlocked([&] {
    if (memory.layout.address != 0) open_backend_of(memory.layout.address);
    return adopt(std::move(memory));
  });
}

py::dict export_array_interface(BufferState& state) {
  const Buffer buffer = state.get();
  const Context* context = buffer.context();
  // Its consumers take any address for CUDA's.
  if (!context || context->backend().name() != "cuda") {
    throw py::attribute_error("only a buffer of the cuda back end has __cuda_array_interface__; use DLPack");
  }
  exclusively(&state, [&] {
    if (!state.shown) state.shown = std::make_unique<Buffer>(buffer);
  });
  unlocked([&] {
    lend(buffer, 0);
    lend(buffer, std::nullopt);  // The consumer waits for that stream, and then works on any.
  });
  const py::object dtype = from_dtype(buffer.dtype());
  const py::object strides = buffer.is_contiguous() ? py::object(py::none()) : to_tuple(buffer.strides());
  constexpr int default_stream = 1;
  return py::dict(py::arg("version") = our_version, py::arg("shape") = to_tuple(buffer.shape()),
                  py::arg("strides") = strides, py::arg("typestr") = dtype.attr("str"),
                  py::arg("descr") = dtype.attr("descr"),
                  py::arg("data") = py::make_tuple(buffer.nbytes() == 0 ? 0 : buffer.device_address(),
                                                   buffer.is_read_only()),
                  py::arg("stream") = default_stream);
}

}  // namespace oro::python
