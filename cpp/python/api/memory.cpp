// Making buffers, and copying.
#include "interop/arrays.hpp"
#include "interop/dtypes.hpp"
#include "interop/numpy.hpp"

namespace oro::python {
namespace {

#define ALLOCATION_KEYWORDS \
  "kind", "stream", "context", "pool", "pooled", "pitched", "portable", "write_combined", "attach"
#define ALLOCATION_SIGNATURE                                                                             \
  "*, kind='device', stream=None, context=None, pool=None, pooled=True, pitched=False, portable=False, " \
  "write_combined=False, attach='global')\n--\n\n"

/// Two arguments that say what to allocate, then the keywords that say where.
using Given = std::array<py::handle, 11>;

struct Placement {
  Placement(const Given& given, bool has_keywords) {
    if (has_keywords) read(given);
  }

  void read(const Given& given) {
    const auto& [first, second, kind, stream, in_context, from_pool, pooled, pitched, portable,
                 write_combined, attach] = given;
    if (kind) options.kind = to_enum<MemoryKind>(kind, "kind");
    options.stream = to_stream(stream);
    options.context = context = unwrap_optional<Context>(in_context);
    options.pool = pool = unwrap_optional<MemoryPool>(from_pool);
    options.pooled = !pooled || to_bool(pooled);
    options.pitched = pitched && to_bool(pitched);
    options.portable = portable && to_bool(portable);
    options.write_combined = write_combined && to_bool(write_combined);
    if (attach) options.attach = to_enum<Attach>(attach, "attach");
  }

  AllocationOptions options;
  Ref<Context> context;
  Ref<MemoryPool> pool;
};

// `empty` is a hot call. `zeros` and `to_device` take the same keywords, and so share its way in.
template <Buffer (*Allocate)(Dims, DType, const AllocationOptions&)>
PyObject* call_allocate(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{
        Allocate == empty ? "empty" : "zeros", {"shape", "dtype", ALLOCATION_KEYWORDS}, 2, 2};
    Given given;
    signature.bind(arguments, count, keywords, given.data());
    Dims shape = to_dims(given[0], "shape");
    const DType dtype = to_dtype(given[1]);
    const Placement placement(given, keywords != nullptr);
    return wrap(unlocked([&] { return Allocate(std::move(shape), dtype, placement.options); }));
  });
}

/// Also takes what NumPy can make an array of, and converts host data if a dtype is asked for.
Buffer to_source(py::handle array, py::handle dtype, const StreamRef& stream) {
  const bool converts = dtype && !dtype.is_none();
  const bool is_left_to_numpy = is_numpy_scalar(array) || (converts && is_numpy_array(array));
  auto source = is_left_to_numpy ? std::nullopt : try_to_buffer(array, stream);
  if (source && (!converts || source->dtype() == to_dtype(dtype))) return std::move(*source);
  if (source && !is_host_visible(*source))
    throw py::type_error("only host data can be converted to another dtype");
  if (is_numpy_array(array)) refuse_if_masked(array);
  const py::object wanted = converts ? from_dtype(to_dtype(dtype)) : py::none();
  return view_of_numpy(py::module_::import("numpy").attr("asarray")(array, wanted));
}

PyObject* call_to_device(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"to_device", {"array", "dtype", ALLOCATION_KEYWORDS}, 1, 2};
    Given given;
    signature.bind(arguments, count, keywords, given.data());
    const Placement placement(given, keywords != nullptr);
    const Buffer source = to_source(given[0], given[1], placement.options.stream);
    return wrap(unlocked([&] { return to_device(source, placement.options); }));
  });
}

/// Calls `use` with a TextureArray or a Buffer.
template <class Use>
void with_end(py::handle end, const StreamRef& stream, Use&& use) {
  if (is_box<Ref<TextureArray>>(end)) return use(*unwrap<TextureArray>(end));
  use(to_buffer(end, stream));
}

/// Between a Buffer and a NumPy array, with no stream: the copy is done with the array when it returns, so
/// nothing needs to own it. False, with nothing done, for other ends.
bool try_copy_plain(py::handle dst, py::handle src) {
  const bool up = is_box<BufferState>(dst);
  const py::handle ours = up ? dst : src, array = up ? src : dst;
  if (!is_box<BufferState>(ours) || !is_numpy_array(array) || (!up && !is_writable_numpy(array)))
    return false;
  const Layout layout = layout_of_numpy(array);
  const Buffer buffer = content<BufferState>(ours).buffer;
  if (buffer.closed()) refuse_closed(ours);
  unlocked([&] { up ? host::copy_from(buffer, layout) : host::copy_to(layout, buffer); });
  return true;
}

// A hot call: small copies are as frequent as launches.
PyObject* call_copy(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"copy", {"dst", "src", "stream"}, 2, 2};
    std::array<py::handle, 3> given;
    signature.bind(arguments, count, keywords, given.data());
    const StreamRef stream = to_stream(given[2]);
    if (!stream && try_copy_plain(given[0], given[1])) return py::none();
    with_end(given[0], stream, [&](auto&& dst) {
      with_end(given[1], stream, [&](auto&& src) { unlocked([&] { copy(dst, src, stream); }); });
    });
    return py::none();
  });
}

}  // namespace

void bind_memory(py::module_& module) {
  static std::array definitions{
      fast_call("empty", call_allocate<empty>,
                "empty(shape, dtype, " ALLOCATION_SIGNATURE
                "{Shape, DType, MemoryKind | str, StreamLike | None, Context | None, MemoryPool | None, "
                "bool, bool, bool, bool, Attach | str -> Buffer} A new Buffer of device, pinned or managed "
                "memory, not initialized. Device memory comes from the\n"
                "stream-ordered pool unless `pooled=False` or `pitched=True`, which aligns its rows."),
      fast_call("zeros", call_allocate<zeros>,
                "zeros(shape, dtype, " ALLOCATION_SIGNATURE
                "{Shape, DType, MemoryKind | str, StreamLike | None, Context | None, MemoryPool | None, "
                "bool, bool, bool, bool, Attach | str -> Buffer} Like `empty`, filled with zeros."),
      fast_call(
          "to_device", call_to_device,
          "to_device(array, dtype=None, " ALLOCATION_SIGNATURE
          "{Array | ArrayLike, DType | None, MemoryKind | str, StreamLike | None, Context | None, MemoryPool "
          "| None, bool, bool, bool, bool, Attach | str -> Buffer} Like `empty`, with a copy of any array."),
      fast_call(
          "copy", call_copy,
          "copy(dst, src, *, stream=None)\n--\n\n{Array | TextureArray, Array | TextureArray, StreamLike | "
          "None -> None} "
          "Copies between any two buffers, host arrays, foreign arrays or texture arrays of equal shape and\n"
          "dtype. Without a stream it returns when a host `dst` may be read and a host `src` reused."),
  };
  for (PyMethodDef& definition : definitions) def_raw(module, definition);

  def(
      module, "asbuffer",
      "{Array, StreamLike | None -> Buffer} A view of any DLPack, `__cuda_array_interface__` or "
      "buffer-protocol object, which it keeps alive.",
      [](py::handle object, const StreamRef& stream) {
        const Buffer buffer = to_buffer(object, stream);
        if (stream) unlocked([&] { prepare(buffer, stream); });
        return buffer.view(buffer.dtype());
      },
      py::arg("obj"), py::kw_only(), py::arg("stream") = py::none());
  def(
      module, "register_host",
      "{Array, bool, bool, bool, Context | None -> Buffer} Pins and maps the caller's memory until the "
      "Buffer and its views are closed or dropped.",
      [](py::handle array, bool portable, bool read_only, bool io_memory, Context* context) {
        const Buffer host = to_buffer(array);
        return unlocked([&] { return register_host(host, {context, portable, read_only, io_memory}); });
      },
      py::arg("array"), py::kw_only(), py::arg("portable") = false, py::arg("read_only") = false,
      py::arg("io_memory") = false, py::arg("context") = py::none());
  def(
      module, "_staging_bytes", "{Device -> int}", [](Device& device) { return staging_bytes(device); },
      py::arg("device"));
}

}  // namespace oro::python
