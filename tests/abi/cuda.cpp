// Compiles only if our CUDA declarations agree with NVIDIA's headers.

// This also declares the typedefs of the versions that the header's plain names have left behind.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier)
#include <cuda.h>
#include <cudaTypedefs.h>

#include "checks.hpp"
#include "cuda/symbols.hpp"

namespace oro::backends::gpu {

#define SHARED_CONSTANT(ours, value, cuda, hip) CHECK_CONSTANT(ours, cuda)
OROCHI_SHARED_CONSTANTS(SHARED_CONSTANT)

#define SHARED_STRUCT(ours, fields, cuda, hip) CHECK_STRUCT(ours, fields, cuda)
OROCHI_SHARED_STRUCTS(SHARED_STRUCT)

#define SHARED_FUNCTION(ours, theirs, version) \
  CHECK_FUNCTION(#theirs, decltype(Api::ours)::Function, PFN_##theirs##_v##version)
OROCHI_CUDA_SHARED_SYMBOLS(SHARED_FUNCTION)
CHECK_NAMES_EVERY_FUNCTION(OROCHI_CUDA_SHARED_SYMBOLS)

}  // namespace oro::backends::gpu

namespace oro::backends::cuda {

OROCHI_CUDA_CONSTANTS(CHECK_CONSTANT_ROW)
OROCHI_CUDA_DEVICE_ATTRIBUTES(CHECK_CONSTANT_ROW)
OROCHI_CUDA_STRUCTS(CHECK_STRUCT)
static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute));
static_assert(offsetof(LaunchAttribute, id) == offsetof(CUlaunchAttribute, id));
static_assert(offsetof(LaunchAttribute, x) == offsetof(CUlaunchAttribute, value.cooperative));
static_assert(offsetof(LaunchAttribute, z) == offsetof(CUlaunchAttribute, value.clusterDim.z));

#define OWN_FUNCTION(ours, need, signature, theirs, version) \
  CHECK_FUNCTION(#theirs, decltype(OwnApi::ours)::Function, PFN_##theirs##_v##version)
OROCHI_CUDA_OWN_SYMBOLS(OWN_FUNCTION)

#define EXPORTED_FUNCTION(ours, need, signature, theirs, version, exported) \
  CHECK_FUNCTION(#theirs, decltype(OwnApi::ours)::Function, PFN_##theirs##_v##version)
OROCHI_CUDA_EXPORTED_SYMBOLS(EXPORTED_FUNCTION)

}  // namespace oro::backends::cuda
