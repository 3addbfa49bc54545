#include "interop/dlpack_tensor.hpp"
#include "interop/arrays.hpp"
#include "interop/libraries.hpp"

namespace oro::python {
namespace {

Layout layout_of(const dlpack::Tensor& tensor) {
  if (!has_plain_elements(tensor)) {
    throw py::type_error(py::str("DLPack type code {} with {} bits and {} lanes is not supported")
                             .format(tensor.type_code, tensor.type_bits, tensor.type_lanes));
  }
  if (tensor.rank < 0 || (tensor.rank > 0 && !tensor.shape))
    throw py::value_error("the DLPack tensor has no valid shape");
  const auto rank = static_cast<std::size_t>(tensor.rank);
  Address address = 0;
  if (tensor.data &&
      __builtin_add_overflow(reinterpret_cast<Address>(tensor.data), tensor.byte_offset, &address))
    throw std::overflow_error("the DLPack tensor's byte offset is too large");
  Layout layout{address, dtype_of(tensor), {tensor.shape, rank}, {tensor.strides, tensor.strides ? rank : 0}};
  for (std::int64_t& stride : layout.strides) {
    // CuPy divides a negative stride as if it were unsigned, which leaves it just under 2^64 bytes.
    constexpr std::uint64_t furthest_back = 0 - (std::uint64_t{1} << 48);
    std::uint64_t bytes = 0;
    const bool has_wrapped =
        !__builtin_mul_overflow(stride, layout.dtype.size, &bytes) && bytes > furthest_back;
    if (__builtin_mul_overflow(stride, layout.dtype.size, &stride) && !has_wrapped)
      throw std::overflow_error("a DLPack stride is too large");
  }
  return layout;
}

}  // namespace

Taken take_managed(dlpack::Managed* managed) {
  Owner owner = own(managed);
  if (managed->version.major_number != dlpack::our_version.major_number) {
    throw py::value_error(py::str("the array is in DLPack {}.{}, and only major version 1 is known")
                              .format(managed->version.major_number, managed->version.minor_number));
  }
  return {&managed->tensor, std::move(owner), (managed->flags & dlpack::read_only_flag) != 0};
}

void require_known_place(std::int64_t type) {
  if (dlpack::vendor_of(type) || type == dlpack::cpu || type == dlpack::cuda_host ||
      type == dlpack::rocm_host)
    return;
  throw py::value_error("the array is on DLPack device type " + std::to_string(type) +
                        ", which is not the CPU, CUDA or ROCm");
}

Buffer adopt_tensor(py::handle array, Taken taken, StreamRef ready_on, bool rejoin) {
  const dlpack::Place place = taken.tensor->place;
  require_known_place(place.type);
  ForeignMemory memory;
  memory.layout = layout_of(*taken.tensor);
  // What torch hands over keeps the tensor but not its storage, and the collector cannot see into it.
  if (library_of(array) == Library::torch && py::hasattr(array, "untyped_storage"))
    taken.owner = keep_array_alive(array);
  if (place.type == dlpack::cpu)
    return host_view(std::move(memory.layout), taken.read_only, std::move(taken.owner));
  memory.read_only = taken.read_only;
  memory.owner = std::move(taken.owner);
  // torch calls pinned memory CUDA's on either vendor, so for that the drivers are asked.
  const dlpack::Vendor* vendor = dlpack::vendor_of(place.type);
  memory.backend = vendor ? &backend_of(*vendor) : nullptr;
  memory.may_be_pageable = !vendor;
  memory.ordinal = place.ordinal;
  memory.ready_on = std::move(ready_on);
  memory.rejoin = rejoin;
  return unlocked([&] { return adopt(std::move(memory)); });
}

}  // namespace oro::python
