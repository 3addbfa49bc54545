// Making buffers, and copying.
#include "interop/arrays.hpp"
#include "interop/dtypes.hpp"
#include "interop/numbers.hpp"
#include "interop/numpy.hpp"
#include "runtime/records.hpp"

namespace oro::python {
namespace {

#define ALLOCATION_KEYWORDS \
  "kind", "stream", "context", "pool", "pooled", "pitched", "portable", "write_combined", "attach"
#define ALLOCATION_SIGNATURE                                                                             \
  "*, kind='device', stream=None, context=None, pool=None, pooled=True, pitched=False, portable=False, " \
  "write_combined=False, attach='global')\n--\n\n"

#define ALLOCATION_TYPES                                                                                    \
  "MemoryKind | str, StreamLike | None, Context | None, MemoryPool | None, bool, bool, bool, bool, Attach " \
  "| str -> Buffer} "

/// The arguments that say what to allocate, then the keywords that say where.
constexpr std::size_t keyword_count = 9;
template <std::size_t Leading>
using Given = std::array<py::handle, Leading + keyword_count>;

py::handle stats_type;

struct Placement {
  template <std::size_t Count>
  Placement(const std::array<py::handle, Count>& given, bool has_keywords) {
    if (has_keywords) read(given.end() - keyword_count);
  }

  void read(const py::handle* keywords) {
    Given<0> given;
    std::copy_n(keywords, keyword_count, given.begin());
    const auto& [kind, stream, in_context, from_pool, pooled, pitched, portable, write_combined, attach] =
        given;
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
    Given<2> given;
    signature.bind(arguments, count, keywords, given.data());
    Dims shape = to_dims(given[0], "shape");
    const DType dtype = to_dtype(given[1]);
    const Placement placement(given, keywords != nullptr);
    return wrap(unlocked([&] { return Allocate(std::move(shape), dtype, placement.options); }));
  });
}

PyObject* call_full(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"full", {"shape", "value", "dtype", ALLOCATION_KEYWORDS}, 3, 3};
    Given<3> given;
    signature.bind(arguments, count, keywords, given.data());
    Dims shape = to_dims(given[0], "shape");
    const DType dtype = to_dtype(given[2]);
    const std::string element = element_bytes(given[1], dtype);
    const Placement placement(given, keywords != nullptr);
    return wrap(unlocked([&] { return full(std::move(shape), dtype, element.data(), placement.options); }));
  });
}

template <Buffer (*Allocate)(Dims, DType, const AllocationOptions&)>
PyObject* call_like(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{
        Allocate == empty ? "empty_like" : "zeros_like", {"a", "dtype", ALLOCATION_KEYWORDS}, 1, 2};
    Given<2> given;
    signature.bind(arguments, count, keywords, given.data());
    const Placement placement(given, keywords != nullptr);
    const Buffer other = to_buffer(given[0]);
    const DType dtype = given[1] && !given[1].is_none() ? to_dtype(given[1]) : other.dtype();
    return wrap(
        unlocked([&] { return Allocate(other.shape(), dtype, placed_like(other, placement.options)); }));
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
    Given<2> given;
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
  const Buffer buffer = content<BufferState>(ours).get();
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
                "empty(shape, dtype, " ALLOCATION_SIGNATURE "{Shape, DType, " ALLOCATION_TYPES
                "A new Buffer of device, pinned or managed memory, not initialized. Device memory is cached "
                "and stream-ordered "
                "unless `pooled=False` or `pitched=True`, which aligns its rows."),
      fast_call("zeros", call_allocate<zeros>,
                "zeros(shape, dtype, " ALLOCATION_SIGNATURE "{Shape, DType, " ALLOCATION_TYPES
                "Like `empty`, filled with zeros."),
      fast_call("full", call_full,
                "full(shape, value, dtype, " ALLOCATION_SIGNATURE "{Shape, object, DType, " ALLOCATION_TYPES
                "Like `empty`, filled with `value`."),
      fast_call(
          "empty_like", call_like<empty>,
          "empty_like(a, dtype=None, " ALLOCATION_SIGNATURE "{Array, DType | None, " ALLOCATION_TYPES
          "Like `empty`, with the shape and dtype of any array, and in its context if it is device memory."),
      fast_call("zeros_like", call_like<zeros>,
                "zeros_like(a, dtype=None, " ALLOCATION_SIGNATURE "{Array, DType | None, " ALLOCATION_TYPES
                "Like `empty_like`, filled with zeros."),
      fast_call("to_device", call_to_device,
                "to_device(array, dtype=None, " ALLOCATION_SIGNATURE
                "{Array | ArrayLike, DType | None, " ALLOCATION_TYPES
                "Like `empty`, with a copy of any array."),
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
  stats_type = define_record(
      module, "MemoryStats", "used used_peak reserved reserved_peak",
      "{int, int, int, int} A context's device memory, in bytes. What is reserved includes idle blocks.");
  def(
      module, "memory_stats",
      "{Context | None -> MemoryStats} The device memory of a context's buffers, now and at its peak.",
      [](Context* context) {
        const PoolUsage stats = unlocked([&] { return memory_stats(context); });
        return stats_type(stats.used, stats.used_peak, stats.reserved, stats.reserved_peak);
      },
      py::arg("context") = py::none());
  def(
      module, "empty_cache",
      "{Context | None -> None} Waits for a context's work, and gives its idle device and pinned memory "
      "back.",
      [](Context* context) { unlocked([&] { empty_cache(context); }); }, py::arg("context") = py::none());
  def(
      module, "_staging_bytes", "{Device -> int}", [](Device& device) { return staging_bytes(device); },
      py::arg("device"));
}

}  // namespace oro::python
