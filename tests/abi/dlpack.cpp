// Our DLPack structures, against the standard's own header, which torch ships.
#include <ATen/dlpack.h>

#include "checks.hpp"
#include "orochi_py/element_types.hpp"
#include "python/interop/dlpack.hpp"

namespace oro::python::dlpack {

#define SAME_FIELD(Ours, ours, Theirs, theirs)                                               \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs), "wrong offset: " #theirs); \
  static_assert(abi::same_type<decltype(Ours::ours), decltype(Theirs{}.theirs)>(), "wrong type: " #theirs);

static_assert(abi::same_type<Tensor, DLTensor>() && abi::same_type<OldManaged, DLManagedTensor>() &&
              abi::same_type<Managed, DLManagedTensorVersioned>() &&
              abi::same_type<ExchangeTable, DLPackExchangeAPI>());

SAME_FIELD(Version, major_number, DLPackVersion, major)
SAME_FIELD(Version, minor_number, DLPackVersion, minor)
SAME_FIELD(Place, type, DLDevice, device_type)
SAME_FIELD(Place, ordinal, DLDevice, device_id)
SAME_FIELD(Tensor, data, DLTensor, data)
SAME_FIELD(Tensor, place, DLTensor, device)
SAME_FIELD(Tensor, rank, DLTensor, ndim)
SAME_FIELD(Tensor, type_code, DLTensor, dtype.code)
SAME_FIELD(Tensor, type_bits, DLTensor, dtype.bits)
SAME_FIELD(Tensor, type_lanes, DLTensor, dtype.lanes)
SAME_FIELD(Tensor, shape, DLTensor, shape)
SAME_FIELD(Tensor, strides, DLTensor, strides)
SAME_FIELD(Tensor, byte_offset, DLTensor, byte_offset)
SAME_FIELD(OldManaged, tensor, DLManagedTensor, dl_tensor)
SAME_FIELD(OldManaged, manager, DLManagedTensor, manager_ctx)
SAME_FIELD(OldManaged, deleter, DLManagedTensor, deleter)
SAME_FIELD(Managed, version, DLManagedTensorVersioned, version)
SAME_FIELD(Managed, manager, DLManagedTensorVersioned, manager_ctx)
SAME_FIELD(Managed, deleter, DLManagedTensorVersioned, deleter)
SAME_FIELD(Managed, flags, DLManagedTensorVersioned, flags)
SAME_FIELD(Managed, tensor, DLManagedTensorVersioned, dl_tensor)
SAME_FIELD(ExchangeTable, version, DLPackExchangeAPI, header.version)
SAME_FIELD(ExchangeTable, take_managed, DLPackExchangeAPI, managed_tensor_from_py_object_no_sync)
SAME_FIELD(ExchangeTable, borrow, DLPackExchangeAPI, dltensor_from_py_object_no_sync)
SAME_FIELD(ExchangeTable, current_stream, DLPackExchangeAPI, current_work_stream)
static_assert(offsetof(ExchangeTable, older) == offsetof(DLPackExchangeAPI, header.prev_api));

CHECK_CONSTANT(our_version.major_number, DLPACK_MAJOR_VERSION)
CHECK_CONSTANT(cpu, kDLCPU)
CHECK_CONSTANT(cuda, kDLCUDA)
CHECK_CONSTANT(cuda_host, kDLCUDAHost)
CHECK_CONSTANT(rocm, kDLROCM)
CHECK_CONSTANT(rocm_host, kDLROCMHost)
CHECK_CONSTANT(cuda_managed, kDLCUDAManaged)
CHECK_CONSTANT(read_only_flag, DLPACK_FLAG_BITMASK_READ_ONLY)
CHECK_CONSTANT(copied_flag, DLPACK_FLAG_BITMASK_IS_COPIED)
CHECK_CONSTANT(DType::real, kDLFloat)
CHECK_CONSTANT(DType::opaque, kDLOpaqueHandle)
CHECK_CONSTANT(DType::bfloat, kDLBfloat)
CHECK_CONSTANT(DType::complex, kDLComplex)
CHECK_CONSTANT(DType::boolean, kDLBool)

}  // namespace oro::python::dlpack
