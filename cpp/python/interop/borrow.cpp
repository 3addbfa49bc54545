#include "interop/borrow.hpp"

#include <unordered_set>

#include "interop/arrays.hpp"
#include "interop/dlpack_tensor.hpp"
#include "interop/dtypes.hpp"
#include "interop/jax_arrays.hpp"
#include "runtime/keepers.hpp"

namespace oro::python {
namespace {

py::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

/// Only then does dropping the tensor leave its memory alone until the work on torch's stream has run. Asking
/// costs a tenth of a launch, so a yes is remembered.
bool is_from_torchs_allocator(py::handle object, const void* data) {
  constexpr unsigned bits = 10;
  OROCHI_MEMO std::array<std::pair<const void*, const void*>, 1U << bits> known;
  constexpr std::uintptr_t golden_ratio = 0x9e3779b97f4a7c15U;
  const std::pair<const void*, const void*> key{data, object.ptr()};
  auto& slot =
      known[(reinterpret_cast<Address>(data) ^ reinterpret_cast<Address>(object.ptr())) * golden_ratio >>
            (64 - bits)];
  if (slot == key) return true;
  const py::object storage = py::getattr(object, "untyped_storage", py::none());
  if (!storage.is_none() && !to_bool(storage().attr("resizable")())) return false;
  slot = key;
  return true;
}

/// A stream that torch was only given has its handle for an id.
bool is_of_torchs_pool(std::uintptr_t handle, int ordinal) try {
  const py::object stream = py::module_::import("torch").attr("cuda").attr("current_stream")(ordinal);
  const py::int_ number(handle);
  return number.equal(stream.attr("cuda_stream")) && !number.equal(stream.attr("stream_id"));
} catch (const py::error_already_set& error) {
  if (!error.matches(PyExc_Exception)) throw;
  return false;
}

/// torch never destroys the streams of its own pool.
const Owner* owner_of_torch_stream(std::uintptr_t handle, int ordinal) {
  static const auto& nobody = *new Owner(std::make_shared<char>());
  static auto& pooled = *new std::unordered_set<std::uintptr_t>;
  OROCHI_MEMO std::uintptr_t last_external = 0;
  if (handle == 0 || handle == last_external) return nullptr;
  if (exclusively(&pooled, [&] { return pooled.count(handle) != 0; })) return &nobody;
  if (!is_of_torchs_pool(handle, ordinal)) {
    last_external = handle;
    return nullptr;
  }
  exclusively(&pooled, [&] { pooled.insert(handle); });
  return &nobody;
}

struct Cupy {
  static const Cupy& get() {
    static std::atomic<const Cupy*> known{nullptr};
    if (!known) known = new Cupy;
    return *known;
  }

  py::module_ cuda = py::module_::import("cupy").attr("cuda");
  py::object current_stream = cuda.attr("get_current_stream");
  Backend& backend = oro::backend(to_bool(cuda.attr("runtime").attr("is_hip")) ? "hip" : "cuda");
  py::handle data = interned("data"), ptr = interned("ptr"), device_id = interned("device_id"),
             base = interned("base"), shape = interned("shape"), strides = interned("strides"),
             dtype = interned("dtype");
};

bool lies_in(const Argument::Array& array, const Kept& kept) {
  Address begin = array.address, end = array.address + array.dtype.size;
  for (std::size_t axis = 0; axis < array.rank; ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(array.strides[axis], array.shape[axis] - 1, &reach)) return false;
    Address& edge = reach < 0 ? begin : end;
    if (__builtin_add_overflow(edge, reach, &edge)) return false;
  }
  return begin >= kept.begin && end <= kept.end;
}

/// `sizes` holds the shape, and then the strides.
void describe(Address address, DType dtype, const std::int64_t* sizes, std::size_t rank,
              Argument::Array& out) {
  out.address = address;
  out.dtype = dtype;
  out.rank = static_cast<std::uint8_t>(rank);
  out.shape = sizes;
  out.strides = sizes + rank;
  out.last_axis = rank == 0 ? 1 : sizes[rank - 1];
  out.contiguous = true;
  out.nbytes = dtype.size;
  for (std::size_t axis = rank; axis-- > 0;) {
    out.contiguous &= sizes[axis] == 1 || static_cast<std::size_t>(out.strides[axis]) == out.nbytes;
    out.nbytes *= static_cast<std::size_t>(sizes[axis]);
  }
}

}  // namespace

[[gnu::hot]] bool Borrower::borrow(py::handle object, Argument::Array& out) {
  const Library library = library_of(object);
  if (library == Library::jax_tracer)
    throw py::type_error("JAX is tracing, so the array has no memory yet: use orochi_py.jax.launch");
  if (library == Library::other || (first_ && first_library_ != library)) return false;
  // A graph must hold the array itself, and wait for its library's stream at each launch. The stream that is
  // being captured may also be that library's current one.
  if (!first_ && host::any_capture_is_open()) return false;
  const bool is_borrowed = library == Library::torch  ? borrow_tensor(object, out)
                           : library == Library::cupy ? borrow_cupy(object, out)
                                                      : borrow_jax(object, out);
  if (!is_borrowed) return false;
  if (first_) {
    out.stream = first_->stream;
    return true;
  }
  first_ = &out;
  first_library_ = library;
  return true;
}

[[gnu::always_inline]] inline bool Borrower::describe_tensor(const dlpack::Tensor& tensor,
                                                             Argument::Array& out) {
  const dlpack::Vendor* vendor = dlpack::vendor_of(tensor.place.type);
  const auto rank = static_cast<std::size_t>(vendor ? tensor.rank : 0);
  if (!vendor || !tensor.data || !tensor.strides || !has_plain_elements(tensor) || rank > Dims::max_size)
    return false;
  const DType dtype = dtype_of(tensor);
  auto* sizes = arena_.take<std::int64_t>(2 * rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    sizes[axis] = tensor.shape[axis];
    sizes[rank + axis] = tensor.strides[axis] * dtype.size;
  }
  describe(reinterpret_cast<Address>(tensor.data) + tensor.byte_offset, dtype, sizes, rank, out);
  out.device = &backend_of(*vendor).device(tensor.place.ordinal);
  return out.nbytes != 0 && (!first_ || first_->device == out.device);
}

[[gnu::hot]] bool Borrower::borrow_tensor(py::handle object, Argument::Array& out) {
  dlpack::Tensor tensor;
  const dlpack::ExchangeTable* table = borrow_from_torch(object, tensor);
  if (!table || !describe_tensor(tensor, out)) return false;

  Kept kept = find_kept(object, tensor.data);
  if (!kept.keeper && (named_ || !is_from_torchs_allocator(object, tensor.data))) {
    const py::object storage = py::getattr(object, "untyped_storage", py::none());
    if (!storage.is_none())
      kept = keep_for_launches(object, tensor.data, storage(), out.address, *out.device);
    if (!kept.keeper) return false;
  }
  if (kept.keeper && !take_keeper(std::move(kept), out)) return false;
  if (first_) return true;
  out.stream = current_stream_by(*table, tensor.place);
  out.stream_owner = owner_of_torch_stream(out.stream, tensor.place.ordinal);
  return true;
}

[[gnu::hot]] bool Borrower::borrow_cupy(py::handle object, Argument::Array& out) {
  const Cupy& cupy = Cupy::get();
  const py::object data = py::getattr(object, cupy.data), shape = py::getattr(object, cupy.shape),
                   strides = py::getattr(object, cupy.strides), ordinal = py::getattr(data, cupy.device_id);
  const auto rank = static_cast<std::size_t>(PyTuple_Size(shape.ptr()));
  if (rank > Dims::max_size || PyTuple_Size(strides.ptr()) != PyTuple_Size(shape.ptr())) return false;
  auto* sizes = arena_.take<std::int64_t>(2 * rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    sizes[axis] = to_int64(PyTuple_GET_ITEM(shape.ptr(), axis), "shape");
    sizes[rank + axis] = to_int64(PyTuple_GET_ITEM(strides.ptr(), axis), "strides");
  }
  describe(to_uint64(py::getattr(data, cupy.ptr), "the array's address"),
           to_dtype(py::getattr(object, cupy.dtype)), sizes, rank, out);
  const int number = to_integer<int>(ordinal, "device_id");
  if (out.nbytes == 0 || number < 0) return false;
  out.device = &cupy.backend.device(number);
  if (first_ && first_->device != out.device) return false;

  // CuPy's pool knows only the stream that an array was made on, so each is kept. A view is kept by its base.
  const py::object base = py::getattr(object, cupy.base);
  const py::handle holder =
      py::type::handle_of(base).is(py::type::handle_of(object)) ? py::handle(base) : object;
  Kept kept = find_kept(holder, nullptr);
  if (!kept.keeper) kept = keep_for_launches(holder, nullptr, data, out.address, *out.device);
  if (!kept.keeper || !take_keeper(std::move(kept), out)) return false;
  if (first_) return true;
  const py::object stream = checked(PyObject_CallOneArg(cupy.current_stream.ptr(), ordinal.ptr()));
  out.stream = to_uint64(py::getattr(stream, cupy.ptr), "a stream's ptr");
  if (out.stream != 0) out.stream_owner = &arena_.keep(keep_alive(stream));
  return true;
}

bool Borrower::borrow_jax(py::handle object, Argument::Array& out) {
  if (named_.foreign) return false;
  JaxExport exported = export_from_jax(object, named_.own);
  if (!exported.keeper) return false;
  Object* keeper = arena_.keep(std::move(exported.keeper));
  if (!describe_tensor(*exported.tensor, out)) return false;
  out.keeper = keeper;
  out.read_only = true;
  out.stream = named_.own ? named_.own->handle() : 0;
  return true;
}

bool Borrower::take_keeper(Kept kept, Argument::Array& out) {
  if (!lies_in(out, kept)) return false;
  out.keeper = arena_.keep(std::move(kept.keeper)).get();
  return true;
}

}  // namespace oro::python
