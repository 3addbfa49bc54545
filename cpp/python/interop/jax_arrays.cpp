// An export must last until our work on it has run, and JAX cannot donate an array while one does. So recent
// exports are kept together, under one keeper, until the next wait. An array never changes, so a launch that
// finds it there need not export it again.
#include "interop/jax_arrays.hpp"

#include "interop/dlpack_tensor.hpp"
#include "interop/libraries.hpp"

namespace oro::python {
namespace {

struct Exported {
  py::object array;
  Ref<Stream> stream;
  Taken taken;
};

/// The exports that later launches may use and add to. The keeper owns them.
struct RecentExports {
  static constexpr std::size_t most = 16, most_bytes = 64 << 20;

  Ref<Object> keeper;
  std::vector<Exported>* all = nullptr;
  std::size_t bytes = 0;
  std::uint64_t number = 0;
};

RecentExports& recent_exports() {
  static auto& recent = *new RecentExports;
  return recent;
}

py::object call_method(py::handle object, Interned& name) {
  return checked(PyObject_CallMethodNoArgs(object.ptr(), name.get()));
}

void refuse_if_deleted(py::handle array) {
  static Interned name("is_deleted");
  if (to_bool(call_method(array, name))) throw py::value_error("the JAX array has been deleted or donated");
}

bool is_on_platform(py::handle array, const char* platform) {
  static Interned name("platform");
  const py::object answer = call_method(array, name);
  return PyUnicode_Check(answer.ptr()) && PyUnicode_CompareWithASCIIString(answer.ptr(), platform) == 0;
}

/// JAX serves one vendor in a process. Null if the array is not in that one's device memory.
const dlpack::Vendor* vendor_of_jax(py::handle array) {
  static std::atomic<const dlpack::Vendor*> known{nullptr};
  if (known) return known;
  const Dims place = to_dims(array.attr("__dlpack_device__")(), "__dlpack_device__");
  const dlpack::Vendor* vendor = place.size() == 2 ? dlpack::vendor_of(place[0]) : nullptr;
  if (vendor) known = vendor;
  return vendor;
}

/// Empty if DLPack cannot describe the array.
std::optional<Taken> take_from_jax(py::handle array, py::handle stream) {
  static Interned method("__dlpack__"), keyword("stream");
  const py::tuple keywords = py::make_tuple(py::handle(keyword.get()));
  const std::array<PyObject*, 2> arguments{array.ptr(), stream.ptr()};
  if (PyObject* capsule = PyObject_VectorcallMethod(method.get(), arguments.data(), 1, keywords.ptr()))
    return take_capsule(py::reinterpret_steal<py::object>(capsule));
  if (!PyErr_ExceptionMatches(PyExc_BufferError)) throw py::error_already_set();
  PyErr_Clear();
  return std::nullopt;
}

std::size_t bytes_of(const dlpack::Tensor& tensor) {
  std::size_t bytes = tensor.type_bits / 8U;
  for (std::int32_t axis = 0; axis < tensor.rank; ++axis)
    bytes *= static_cast<std::size_t>(tensor.shape[axis]);
  return bytes;
}

JaxExport find_export(py::handle array, const Stream* stream) {
  RecentExports& recent = recent_exports();
  return exclusively(&recent, [&]() -> JaxExport {
    if (!recent.keeper) return {};
    for (const Exported& one : *recent.all) {
      if (one.array.is(array) && one.stream.get() == stream) return {recent.keeper, one.taken.tensor};
    }
    return {};
  });
}

/// They go once the work on them has run.
void give_up_exports(std::uint64_t number) {
  RecentExports& recent = recent_exports();
  exclusively(&recent, [&] { return recent.number == number ? std::move(recent.keeper) : nullptr; });
}

Ref<Object> begin_exports(Exported first, std::size_t bytes) {
  using All = std::vector<Exported>;
  std::shared_ptr<All> all(new All, [](All* kept) { with_gil([kept] { delete kept; }); });
  all->reserve(RecentExports::most);
  all->push_back(std::move(first));
  Ref<Object> keeper = unlocked([&] { return host::make_keeper(all); });

  static std::atomic<std::uint64_t> last_number{0};
  const std::uint64_t number = ++last_number;
  RecentExports others{keeper, all.get(), bytes, number};
  exclusively(&recent_exports(), [&] { std::swap(recent_exports(), others); });
  Owner reminder(nullptr, [number](void*) { with_gil([number] { give_up_exports(number); }); });
  unlocked([&] { host::drop_later(std::move(reminder)); });
  return keeper;
}

Ref<Object> add_export(Exported exported) {
  const std::size_t bytes = bytes_of(*exported.taken.tensor);
  RecentExports& recent = recent_exports();
  Ref<Object> keeper = exclusively(&recent, [&]() -> Ref<Object> {
    if (!recent.keeper || recent.all->size() == RecentExports::most ||
        recent.bytes > RecentExports::most_bytes)
      return {};
    recent.all->push_back(std::move(exported));
    recent.bytes += bytes;
    return recent.keeper;
  });
  return keeper ? keeper : begin_exports(std::move(exported), bytes);
}

}  // namespace

JaxExport export_from_jax(py::handle array, const Ref<Stream>& stream) try {
  refuse_if_deleted(array);
  if (JaxExport found = find_export(array, stream); found.keeper) return found;
  const dlpack::Vendor* vendor = is_on_platform(array, "gpu") ? vendor_of_jax(array) : nullptr;
  if (!vendor) return {};
  const std::uintptr_t number = stream ? stream_number(stream, *vendor) : vendor->default_stream;
  std::optional<Taken> taken = take_from_jax(array, py::int_(number));
  if (!taken || dlpack::vendor_of(taken->tensor->place.type) != vendor) return {};
  const dlpack::Tensor* tensor = taken->tensor;
  return {add_export({py::reinterpret_borrow<py::object>(array), stream, std::move(*taken)}), tensor};
} catch (const py::error_already_set& error) {
  if (!error.matches(PyExc_BufferError)) throw;
  return {};
}

std::optional<Buffer> import_from_jax_on_host(py::handle object) {
  if (library_of(object) != Library::jax) return std::nullopt;
  refuse_if_deleted(object);
  if (!is_on_platform(object, "cpu")) return std::nullopt;
  std::optional<Taken> taken = take_from_jax(object, py::none());
  if (!taken) return std::nullopt;
  taken->read_only = true;
  return adopt_tensor(object, std::move(*taken), {}, false);
}

}  // namespace oro::python
