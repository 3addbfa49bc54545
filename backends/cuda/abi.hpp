// The constants and structs that are CUDA's alone. tests/abi checks each row against cuda.h.
#pragma once

#include "common/gpu_abi.hpp"

// clang-format off

// X(ours, value, CUDA's)
#define OROCHI_CUDA_CONSTANTS(X)                                                        \
  X(stub_library, 34, CUDA_ERROR_STUB_LIBRARY)                                          \
  X(system_not_ready, 802, CUDA_ERROR_SYSTEM_NOT_READY)                                 \
  X(driver_mismatch, 803, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)                            \
  X(compatibility_unsupported, 804, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE)          \
  X(legacy_stream_flavour, 1, CU_GET_PROC_ADDRESS_LEGACY_STREAM)                        \
  X(memory_array, 3, CU_MEMORYTYPE_ARRAY)                                               \
  X(has_stream_priorities, 78, CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED)         \
  X(has_host_register, 99, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED)                 \
  X(has_virtual_memory, 102, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)   \
  X(has_read_only_register, 113, CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED) \
  X(has_memory_pools, 115, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)                  \
  X(has_clusters, 120, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH)                              \
  X(launch_cooperatively, 2, CU_LAUNCH_ATTRIBUTE_COOPERATIVE)                           \
  X(launch_cluster_size, 4, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)                      \
  X(has_ipc_events, 125, CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED)

// X(DeviceAttribute, number, CUDA's)
#define OROCHI_CUDA_DEVICE_ATTRIBUTES(X)                                                                \
  X(max_threads_per_block, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                                \
  X(max_block_dim_x, 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)                                            \
  X(max_block_dim_y, 3, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)                                            \
  X(max_block_dim_z, 4, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)                                            \
  X(max_grid_dim_x, 5, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)                                              \
  X(max_grid_dim_y, 6, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)                                              \
  X(max_grid_dim_z, 7, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)                                              \
  X(max_shared_memory_per_block, 8, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)                    \
  X(max_shared_memory_per_block_optin, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)       \
  X(max_shared_memory_per_multiprocessor, 81, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) \
  X(total_constant_memory, 9, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)                                \
  X(warp_size, 10, CU_DEVICE_ATTRIBUTE_WARP_SIZE)                                                       \
  X(max_pitch, 11, CU_DEVICE_ATTRIBUTE_MAX_PITCH)                                                       \
  X(max_registers_per_block, 12, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)                           \
  X(max_threads_per_multiprocessor, 39, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)             \
  X(multiprocessor_count, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)                                 \
  X(clock_rate, 13, CU_DEVICE_ATTRIBUTE_CLOCK_RATE)                                                     \
  X(memory_clock_rate, 36, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)                                       \
  X(memory_bus_width, 37, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)                                  \
  X(l2_cache_size, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)                                               \
  X(texture_alignment, 14, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)                                       \
  X(max_texture_1d_width, 21, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH)                              \
  X(max_texture_2d_width, 22, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH)                              \
  X(max_texture_2d_height, 23, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT)                            \
  X(max_texture_3d_width, 24, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH)                              \
  X(max_texture_3d_height, 25, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT)                            \
  X(max_texture_3d_depth, 26, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH)                              \
  X(async_engine_count, 40, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT)                                     \
  X(compute_capability_major, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                         \
  X(compute_capability_minor, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                         \
  X(compute_mode, 20, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)                                                 \
  X(pci_domain_id, 50, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)                                               \
  X(pci_bus_id, 33, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)                                                     \
  X(pci_device_id, 34, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)                                               \
  X(integrated, 18, CU_DEVICE_ATTRIBUTE_INTEGRATED)                                                     \
  X(can_map_host_memory, 19, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY)                                   \
  X(concurrent_kernels, 31, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS)                                     \
  X(ecc_enabled, 32, CU_DEVICE_ATTRIBUTE_ECC_ENABLED)                                                   \
  X(unified_addressing, 41, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)                                     \
  X(managed_memory, 83, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY)                                             \
  X(concurrent_managed_access, 89, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)                       \
  X(pageable_memory_access, 88, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)                             \
  X(cooperative_launch, 95, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)                                     \
  X(kernel_exec_timeout, 17, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)

#define OROCHI_CUDA_COPY_3D(FIELD, ZEROS)                            \
  OROCHI_COPY_END(FIELD, ZEROS, src, ZEROS(void*, src_reserved, 1)) \
  OROCHI_COPY_END(FIELD, ZEROS, dst, ZEROS(void*, dst_reserved, 1)) OROCHI_COPY_EXTENT(FIELD)

#define OROCHI_CUDA_LAUNCH(FIELD, ZEROS)                                                                     \
  FIELD(unsigned, grid_x, gridDimX) FIELD(unsigned, grid_y, gridDimY) FIELD(unsigned, grid_z, gridDimZ)       \
  FIELD(unsigned, block_x, blockDimX) FIELD(unsigned, block_y, blockDimY) FIELD(unsigned, block_z, blockDimZ) \
  FIELD(unsigned, shared_bytes, sharedMemBytes) FIELD(void*, stream, hStream) FIELD(void*, attributes, attrs) \
  FIELD(unsigned, attribute_count, numAttrs)

#define OROCHI_CUDA_UPDATE_RESULT(FIELD, ZEROS) \
  FIELD(int, reason, result) FIELD(void*, node, errorNode) FIELD(void*, earlier_node, errorFromNode)

// X(ours, fields, CUDA's)
#define OROCHI_CUDA_STRUCTS(X)                                            \
  X(Copy3D, OROCHI_CUDA_COPY_3D, CUDA_MEMCPY3D)                           \
  X(UpdateResult, OROCHI_CUDA_UPDATE_RESULT, CUgraphExecUpdateResultInfo) \
  X(LaunchShape, OROCHI_CUDA_LAUNCH, CUlaunchConfig)
// clang-format on

namespace oro::backends::cuda {

OROCHI_CUDA_CONSTANTS(OROCHI_DECLARE_CONSTANT)
OROCHI_CUDA_STRUCTS(OROCHI_DECLARE_STRUCT)

/// The driver's has a union, of which these are the first words.
struct alignas(8) LaunchAttribute {
  int id = 0, padding = 0;
  unsigned x = 0, y = 0, z = 0;
  std::array<unsigned, 13> rest{};
};

}  // namespace oro::backends::cuda
