// A tensor that DLPack has handed over, by capsule or by table, on its way to being a buffer.
#pragma once

#include "interop/dlpack.hpp"
#include "runtime/convert.hpp"

namespace oro::python {

inline Backend& backend_of(const dlpack::Vendor& vendor) {
  OROCHI_MEMO std::array<Backend*, dlpack::vendors.size()> opened{};
  Backend*& known = opened[&vendor - dlpack::vendors.data()];
  if (!known) known = &backend(vendor.backend);
  return *known;
}

inline bool has_plain_elements(const dlpack::Tensor& tensor) {
  return tensor.type_lanes == 1 && tensor.type_bits >= 8 &&
         (tensor.type_bits & (tensor.type_bits - 1)) == 0 && tensor.type_code != DType::opaque;
}

inline DType dtype_of(const dlpack::Tensor& tensor) {
  return {static_cast<DType::Kind>(tensor.type_code), tensor.type_bits / 8U};
}

/// From here on the deleter runs exactly once, whatever goes wrong.
template <class Managed>
Owner own(Managed* managed) {
  return {managed, [](Managed* taken) {
            if (taken->deleter) with_gil([taken] { taken->deleter(taken); });
          }};
}

struct Taken {
  const dlpack::Tensor* tensor;
  Owner owner;
  bool read_only;
};

Taken take_managed(dlpack::Managed* managed);
Taken take_capsule(py::handle capsule);
/// What `__dlpack__` calls the stream.
std::uintptr_t stream_number(const StreamRef& stream, const dlpack::Vendor& vendor);
void require_known_place(std::int64_t type);
/// `rejoin`: work that the caller did not place must be seen by the array's own library afterwards.
Buffer adopt_tensor(py::handle array, Taken taken, StreamRef ready_on, bool rejoin);

}  // namespace oro::python
