// Taking arrays through DLPack's C exchange table.
#include "interop/arrays.hpp"
#include "interop/dlpack_tensor.hpp"
#include "interop/lazy_tensors.hpp"
#include "interop/type_table.hpp"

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
  static auto& known = *new TypeTable<TypeFacts>(SIZE_MAX);
  OROCHI_MEMO std::pair<PyObject*, const TypeFacts*> last;
  const py::handle type = py::type::handle_of(object);
  if (type.ptr() == last.first) return last.second;
  const TypeFacts* found = known.find(type);
  if (!found) {
    TypeFacts facts{table_of(type), {}};
    if (!facts.table) return nullptr;
    if (comes_from(object, "torch")) facts.check_torch.emplace(type);
    found = known.add(type, facts);
  }
  last = {type.ptr(), found};
  return found;
}

void refuse_if_lazy(const TypeFacts& facts, py::handle object, const Tensor& tensor) {
  if (facts.check_torch) (*facts.check_torch)(object, tensor.type_code == DType::complex);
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
    ready_on = ForeignStream{current_stream_by(*facts->table, place), no_ordinal, {}};
  }
  return adopt_tensor(object, std::move(taken), std::move(ready_on), !stream);
}

const ExchangeTable* borrow_from_torch(py::handle object, Tensor& out) {
  const TypeFacts* facts = facts_of(object);
  // A borrowed tensor has no read-only flag, and only of torch do we know that it needs none.
  if (!facts || !facts->check_torch || !facts->table->borrow) return nullptr;
  check_table_call(facts->table->borrow(object.ptr(), &out));
  refuse_if_lazy(*facts, object, out);
  return facts->table;
}

std::uintptr_t current_stream_by(const ExchangeTable& table, dlpack::Place place) {
  void* handle = nullptr;
  check_table_call(table.current_stream(place.type, place.ordinal, &handle));
  return reinterpret_cast<std::uintptr_t>(handle);
}

}  // namespace oro::python
