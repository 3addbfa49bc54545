// Taking arrays through DLPack's C exchange table.
#include <unordered_map>

#include "interop/arrays.hpp"
#include "interop/dlpack_tensor.hpp"
#include "interop/lazy_tensors.hpp"

namespace oro::python {
namespace {

using dlpack::ExchangeTable;
using dlpack::Tensor;

/// What is known of a type that has an exchange table.
struct TypeFacts {
  const ExchangeTable* table = nullptr;
  std::optional<LazyTensorCheck> check_torch;  ///< Empty for other libraries' types.
};

const ExchangeTable* table_of(py::handle type) {
  const py::object capsule = py::getattr(type, "__dlpack_c_exchange_api__", py::none());
  constexpr const char* name = "dlpack_exchange_api";
  if (!PyCapsule_IsValid(capsule.ptr(), name)) return nullptr;
  const auto* table = static_cast<const ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), name));
  while (table && table->version.major_number > dlpack::our_version.major_number) table = table->older;
  const bool usable = table && table->version.major_number == dlpack::our_version.major_number &&
                      table->take_managed && table->current_stream;
  return usable ? table : nullptr;
}

/// Null for a type with no table. A table lasts for the process, so its type is remembered, and held.
const TypeFacts* facts_of(py::handle object) {
  static auto& known = *new std::unordered_map<PyTypeObject*, TypeFacts>;
  static std::pair<PyTypeObject*, const TypeFacts*> last;
  PyTypeObject* type = Py_TYPE(object.ptr());
  if (type == last.first) return last.second;
  auto found = known.find(type);
  if (found == known.end()) {
    const py::handle type_object = py::type::handle_of(object);
    TypeFacts facts{table_of(type_object), {}};
    if (!facts.table) return nullptr;
    if (comes_from(object, "torch")) facts.check_torch.emplace(type_object);
    type_object.inc_ref();
    found = known.emplace(type, facts).first;
  }
  last = {type, &found->second};
  return last.second;
}

void refuse_if_lazy(const TypeFacts& facts, py::handle object, const Tensor& tensor) {
  if (facts.check_torch) (*facts.check_torch)(object, tensor.type_code == DType::complex);
}

/// Only then does dropping the tensor leave its memory alone until the work on torch's stream has run. Asking
/// costs a tenth of a launch, so a yes is remembered.
bool is_from_torchs_allocator(py::handle object, const Tensor& tensor) {
  constexpr unsigned bits = 10;
  static std::array<std::pair<const void*, const void*>, 1U << bits> known;
  constexpr std::uintptr_t golden_ratio = 0x9e3779b97f4a7c15U;
  const std::pair<const void*, const void*> key{tensor.data, object.ptr()};
  auto& slot = known[(reinterpret_cast<Address>(tensor.data) ^ reinterpret_cast<Address>(object.ptr())) *
                         golden_ratio >>
                     (64 - bits)];
  if (slot == key) return true;
  const py::object storage = py::getattr(object, "untyped_storage", py::none());
  if (!storage.is_none() && !to_bool(storage().attr("resizable")())) return false;
  slot = key;
  return true;
}

void check_table_call(int result) {
  if (result == 0) return;
  if (!PyErr_Occurred()) throw py::value_error("the array's DLPack exchange table failed without saying why");
  throw py::error_already_set();
}

}  // namespace

std::optional<Buffer> import_by_table(py::handle object, const StreamRef& stream) {
  const TypeFacts* facts = facts_of(object);
  if (!facts) return std::nullopt;
  dlpack::Managed* managed = nullptr;
  check_table_call(facts->table->take_managed(object.ptr(), &managed));
  if (!managed) throw py::value_error("the array's DLPack exchange table gave no tensor");
  Taken taken = take_managed(managed);
  refuse_if_lazy(*facts, object, *taken.tensor);
  StreamRef ready_on;
  if (const dlpack::Place place = taken.tensor->place; dlpack::vendor_of(place.type)) {
    void* handle = nullptr;
    check_table_call(facts->table->current_stream(place.type, place.ordinal, &handle));
    ready_on = ForeignStream{reinterpret_cast<std::uintptr_t>(handle), no_ordinal, {}};
  }
  return adopt_tensor(object, std::move(taken), std::move(ready_on), !stream);
}

bool try_borrow_tensor(py::handle object, const Argument::Array* earlier, Argument::Array& out) {
  const TypeFacts* facts = facts_of(object);
  // A borrowed tensor has no read-only flag, and only of torch do we know that it needs none.
  if (!facts || !facts->check_torch || !facts->table->borrow) return false;
  Tensor tensor;
  check_table_call(facts->table->borrow(object.ptr(), &tensor));
  const dlpack::Vendor* vendor = dlpack::vendor_of(tensor.place.type);
  if (!vendor || !tensor.data || !tensor.strides || !has_plain_elements(tensor)) return false;

  std::int64_t count = 1;
  for (std::int32_t axis = tensor.rank; axis-- > 0;) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != count) return false;
    count *= tensor.shape[axis];
  }
  const DType dtype = dtype_of(tensor);
  const std::int64_t last_axis = tensor.rank == 0 ? 1 : tensor.shape[tensor.rank - 1];
  refuse_if_lazy(*facts, object, tensor);
  if (!is_from_torchs_allocator(object, tensor)) return false;
  Device* device = &backend_of(*vendor).device(tensor.place.ordinal);
  if (earlier && earlier->device != device) return false;
  void* stream = earlier ? reinterpret_cast<void*>(earlier->stream) : nullptr;
  if (!earlier)
    check_table_call(facts->table->current_stream(tensor.place.type, tensor.place.ordinal, &stream));
  out = {nullptr,
         device,
         reinterpret_cast<std::uintptr_t>(stream),
         reinterpret_cast<Address>(tensor.data) + tensor.byte_offset,
         static_cast<std::size_t>(count) * dtype.size,
         last_axis,
         dtype,
         true,
         false};
  return true;
}

}  // namespace oro::python
