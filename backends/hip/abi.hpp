// The constants and structs that are HIP's alone, as of HIP 6. tests/abi checks each row against its headers.
#pragma once

#include "common/gpu_abi.hpp"

// clang-format off

// X(ours, value, HIP's)
#define OROCHI_HIP_CONSTANTS(X)                                                 \
  X(invalid_device_pointer, 17, hipErrorInvalidDevicePointer)                   \
  X(capture_status_active, 1, hipStreamCaptureStatusActive)                     \
  X(replace_dependencies, 1, hipStreamSetCaptureDependencies)                   \
  X(memory_unregistered, 0, hipMemoryTypeUnregistered)                          \
  X(memory_managed, 3, hipMemoryTypeManaged)                                    \
  X(memory_array, 10, hipMemoryTypeArray)                                       \
  X(infer_direction, 4, hipMemcpyDefault)                                       \
  X(has_memory_pools, 88, hipDeviceAttributeMemoryPoolsSupported)               \
  X(has_virtual_memory, 89, hipDeviceAttributeVirtualMemoryManagementSupported) \
  X(has_images, 10014, hipDeviceAttributeImageSupport)

// X(DeviceAttribute, number, HIP's). A kernel gets all of a block's shared memory without opting in.
#define OROCHI_HIP_DEVICE_ATTRIBUTES(X)                                                              \
  X(max_threads_per_block, 56, hipDeviceAttributeMaxThreadsPerBlock)                                 \
  X(max_block_dim_x, 26, hipDeviceAttributeMaxBlockDimX)                                             \
  X(max_block_dim_y, 27, hipDeviceAttributeMaxBlockDimY)                                             \
  X(max_block_dim_z, 28, hipDeviceAttributeMaxBlockDimZ)                                             \
  X(max_grid_dim_x, 29, hipDeviceAttributeMaxGridDimX)                                               \
  X(max_grid_dim_y, 30, hipDeviceAttributeMaxGridDimY)                                               \
  X(max_grid_dim_z, 31, hipDeviceAttributeMaxGridDimZ)                                               \
  X(max_shared_memory_per_block, 74, hipDeviceAttributeMaxSharedMemoryPerBlock)                      \
  X(max_shared_memory_per_block_optin, 74, hipDeviceAttributeMaxSharedMemoryPerBlock)                \
  X(max_shared_memory_per_multiprocessor, 10002, hipDeviceAttributeMaxSharedMemoryPerMultiprocessor) \
  X(total_constant_memory, 83, hipDeviceAttributeTotalConstantMemory)                                \
  X(warp_size, 87, hipDeviceAttributeWarpSize)                                                       \
  X(max_pitch, 58, hipDeviceAttributeMaxPitch)                                                       \
  X(max_registers_per_block, 71, hipDeviceAttributeMaxRegistersPerBlock)                             \
  X(max_threads_per_multiprocessor, 57, hipDeviceAttributeMaxThreadsPerMultiProcessor)               \
  X(multiprocessor_count, 63, hipDeviceAttributeMultiprocessorCount)                                 \
  X(clock_rate, 5, hipDeviceAttributeClockRate)                                                      \
  X(memory_clock_rate, 60, hipDeviceAttributeMemoryClockRate)                                        \
  X(memory_bus_width, 59, hipDeviceAttributeMemoryBusWidth)                                          \
  X(l2_cache_size, 19, hipDeviceAttributeL2CacheSize)                                                \
  X(texture_alignment, 81, hipDeviceAttributeTextureAlignment)                                       \
  X(max_texture_1d_width, 39, hipDeviceAttributeMaxTexture1DWidth)                                   \
  X(max_texture_2d_width, 43, hipDeviceAttributeMaxTexture2DWidth)                                   \
  X(max_texture_2d_height, 44, hipDeviceAttributeMaxTexture2DHeight)                                 \
  X(max_texture_3d_width, 49, hipDeviceAttributeMaxTexture3DWidth)                                   \
  X(max_texture_3d_height, 50, hipDeviceAttributeMaxTexture3DHeight)                                 \
  X(max_texture_3d_depth, 51, hipDeviceAttributeMaxTexture3DDepth)                                   \
  X(async_engine_count, 2, hipDeviceAttributeAsyncEngineCount)                                       \
  X(compute_capability_major, 23, hipDeviceAttributeComputeCapabilityMajor)                          \
  X(compute_capability_minor, 61, hipDeviceAttributeComputeCapabilityMinor)                          \
  X(compute_mode, 6, hipDeviceAttributeComputeMode)                                                  \
  X(pci_domain_id, 69, hipDeviceAttributePciDomainID)                                                \
  X(pci_bus_id, 67, hipDeviceAttributePciBusId)                                                      \
  X(pci_device_id, 68, hipDeviceAttributePciDeviceId)                                                \
  X(integrated, 16, hipDeviceAttributeIntegrated)                                                    \
  X(can_map_host_memory, 3, hipDeviceAttributeCanMapHostMemory)                                      \
  X(concurrent_kernels, 8, hipDeviceAttributeConcurrentKernels)                                      \
  X(ecc_enabled, 0, hipDeviceAttributeEccEnabled)                                                    \
  X(unified_addressing, 85, hipDeviceAttributeUnifiedAddressing)                                     \
  X(managed_memory, 24, hipDeviceAttributeManagedMemory)                                             \
  X(concurrent_managed_access, 9, hipDeviceAttributeConcurrentManagedAccess)                         \
  X(pageable_memory_access, 65, hipDeviceAttributePageableMemoryAccess)                              \
  X(cooperative_launch, 10, hipDeviceAttributeCooperativeLaunch)                                     \
  X(kernel_exec_timeout, 18, hipDeviceAttributeKernelExecTimeout)

#define OROCHI_HIP_COPY_3D(FIELD, ZEROS) \
  OROCHI_COPY_END(FIELD, ZEROS, src, ) OROCHI_COPY_END(FIELD, ZEROS, dst, ) OROCHI_COPY_EXTENT(FIELD)

#define OROCHI_HIP_DEVICE_PROPERTIES(FIELD, ZEROS) \
  ZEROS(void*, before, 145) FIELD(ArchName, arch, gcnArchName) ZEROS(void*, after, 7)

#define OROCHI_HIP_POINTER_PROPERTIES(FIELD, ZEROS)                                                \
  FIELD(int, type, type) FIELD(int, ordinal, device) FIELD(Address, device_address, devicePointer) \
  FIELD(Address, host_address, hostPointer) FIELD(int, is_managed, isManaged) ZEROS(unsigned, flags, 1)

// X(ours, fields, HIP's)
#define OROCHI_HIP_STRUCTS(X)                                                \
  X(Copy3D, OROCHI_HIP_COPY_3D, HIP_MEMCPY3D)                                \
  X(DeviceProperties, OROCHI_HIP_DEVICE_PROPERTIES, hipDeviceProp_tR0600)    \
  X(PointerProperties, OROCHI_HIP_POINTER_PROPERTIES, hipPointerAttribute_t)
// clang-format on

namespace oro::backends::hip {

using ArchName = std::array<char, 256>;

OROCHI_HIP_CONSTANTS(OROCHI_DECLARE_CONSTANT)
OROCHI_HIP_STRUCTS(OROCHI_DECLARE_STRUCT)

}  // namespace oro::backends::hip
