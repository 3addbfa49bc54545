// The constants and structs that CUDA and HIP define alike, declared here so that no SDK is needed.
//
// They are tables because tests/abi checks each row against both vendors' headers.
#pragma once

#include <array>
#include <cstddef>

#include "driver.hpp"

// clang-format off

// X(ours, value, CUDA's, HIP's)
#define OROCHI_SHARED_CONSTANTS(X)                                                                       \
  X(no_device, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice)                                              \
  X(capture_implicit, 906, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, hipErrorStreamCaptureImplicit)            \
  X(capture_status_none, 0, CU_STREAM_CAPTURE_STATUS_NONE, hipStreamCaptureStatusNone)                   \
  X(stream_non_blocking, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking)                                \
  X(event_disable_timing, 2, CU_EVENT_DISABLE_TIMING, hipEventDisableTiming)                             \
  X(event_interprocess, 4, CU_EVENT_INTERPROCESS, hipEventInterprocess)                                  \
  X(pinned_portable, 1, CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable)                                 \
  X(pinned_mapped, 2, CU_MEMHOSTALLOC_DEVICEMAP, hipHostMallocMapped)                                    \
  X(pinned_write_combined, 4, CU_MEMHOSTALLOC_WRITECOMBINED, hipHostMallocWriteCombined)                 \
  X(register_portable, 1, CU_MEMHOSTREGISTER_PORTABLE, hipHostRegisterPortable)                          \
  X(register_mapped, 2, CU_MEMHOSTREGISTER_DEVICEMAP, hipHostRegisterMapped)                             \
  X(register_io_memory, 4, CU_MEMHOSTREGISTER_IOMEMORY, hipHostRegisterIoMemory)                         \
  X(register_read_only, 8, CU_MEMHOSTREGISTER_READ_ONLY, hipHostRegisterReadOnly)                        \
  X(memory_host, 1, CU_MEMORYTYPE_HOST, hipMemoryTypeHost)                                               \
  X(memory_device, 2, CU_MEMORYTYPE_DEVICE, hipMemoryTypeDevice)                                         \
  X(allocation_resident, 1, CU_MEM_ALLOCATION_TYPE_PINNED, hipMemAllocationTypePinned)                   \
  X(handle_file_descriptor, 1, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,                                 \
    hipMemHandleTypePosixFileDescriptor)                                                                 \
  X(location_device, 1, CU_MEM_LOCATION_TYPE_DEVICE, hipMemLocationTypeDevice)                           \
  X(granularity_minimum, 0, CU_MEM_ALLOC_GRANULARITY_MINIMUM, hipMemAllocationGranularityMinimum)        \
  X(ipc_lazy_peer_access, 1, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, hipIpcMemLazyEnablePeerAccess)          \
  X(format_uint8, 0x01, CU_AD_FORMAT_UNSIGNED_INT8, HIP_AD_FORMAT_UNSIGNED_INT8)                         \
  X(format_uint16, 0x02, CU_AD_FORMAT_UNSIGNED_INT16, HIP_AD_FORMAT_UNSIGNED_INT16)                      \
  X(format_uint32, 0x03, CU_AD_FORMAT_UNSIGNED_INT32, HIP_AD_FORMAT_UNSIGNED_INT32)                      \
  X(format_int8, 0x08, CU_AD_FORMAT_SIGNED_INT8, HIP_AD_FORMAT_SIGNED_INT8)                              \
  X(format_int16, 0x09, CU_AD_FORMAT_SIGNED_INT16, HIP_AD_FORMAT_SIGNED_INT16)                           \
  X(format_int32, 0x0a, CU_AD_FORMAT_SIGNED_INT32, HIP_AD_FORMAT_SIGNED_INT32)                           \
  X(format_float16, 0x10, CU_AD_FORMAT_HALF, HIP_AD_FORMAT_HALF)                                         \
  X(format_float32, 0x20, CU_AD_FORMAT_FLOAT, HIP_AD_FORMAT_FLOAT)                                       \
  X(resource_array, 0, CU_RESOURCE_TYPE_ARRAY, HIP_RESOURCE_TYPE_ARRAY)                                  \
  X(texture_read_as_integer, 1, CU_TRSF_READ_AS_INTEGER, HIP_TRSF_READ_AS_INTEGER)                       \
  X(texture_normalized_coordinates, 2, CU_TRSF_NORMALIZED_COORDINATES, HIP_TRSF_NORMALIZED_COORDINATES)

// A struct lists FIELD(type, ours, the vendors') and, for what we leave zero, ZEROS(type, name, count).
#define OROCHI_LOCATION(FIELD, ZEROS) FIELD(int, type, type) FIELD(int, ordinal, id)

#define OROCHI_ACCESS_DESCRIPTOR(FIELD, ZEROS) FIELD(Location, location, location) FIELD(int, access, flags)

#define OROCHI_POOL_PROPERTIES(FIELD, ZEROS)                                                             \
  FIELD(int, type, allocType) FIELD(int, handle_types, handleTypes)                                      \
  FIELD(Location, location, location) ZEROS(void*, rest, 9)

#define OROCHI_ALLOCATION_PROPERTIES(FIELD, ZEROS)                                                       \
  FIELD(int, type, type) ZEROS(int, handle_types, 1) FIELD(Location, location, location)                 \
  ZEROS(void*, rest, 2)

#define OROCHI_ARRAY_DESCRIPTOR(FIELD, ZEROS)                                                            \
  FIELD(std::size_t, width, Width) FIELD(std::size_t, height, Height) FIELD(std::size_t, depth, Depth)   \
  FIELD(int, format, Format) FIELD(unsigned, channels, NumChannels) FIELD(unsigned, flags, Flags)

#define OROCHI_RESOURCE_DESCRIPTOR(FIELD, ZEROS)                                                         \
  FIELD(int, type, resType) FIELD(Handle, array, res.array.hArray) ZEROS(void*, other_kinds, 15)         \
  FIELD(unsigned, flags, flags)

#define OROCHI_TEXTURE_DESCRIPTOR(FIELD, ZEROS)                                                          \
  FIELD(int, address_mode_x, addressMode[0]) FIELD(int, address_mode_y, addressMode[1])                  \
  FIELD(int, address_mode_z, addressMode[2]) FIELD(int, filter_mode, filterMode)                         \
  FIELD(unsigned, flags, flags) ZEROS(int, rest, 21)

// X(ours, fields, CUDA's, HIP's)
#define OROCHI_SHARED_STRUCTS(X)                                                                         \
  X(Location, OROCHI_LOCATION, CUmemLocation, hipMemLocation)                                            \
  X(AccessDescriptor, OROCHI_ACCESS_DESCRIPTOR, CUmemAccessDesc, hipMemAccessDesc)                       \
  X(PoolProperties, OROCHI_POOL_PROPERTIES, CUmemPoolProps, hipMemPoolProps)                             \
  X(AllocationProperties, OROCHI_ALLOCATION_PROPERTIES, CUmemAllocationProp, hipMemAllocationProp)       \
  X(ArrayDescriptor, OROCHI_ARRAY_DESCRIPTOR, CUDA_ARRAY3D_DESCRIPTOR, HIP_ARRAY3D_DESCRIPTOR)           \
  X(ResourceDescriptor, OROCHI_RESOURCE_DESCRIPTOR, CUDA_RESOURCE_DESC, HIP_RESOURCE_DESC)               \
  X(TextureDescriptor, OROCHI_TEXTURE_DESCRIPTOR, CUDA_TEXTURE_DESC, HIP_TEXTURE_DESC)

// The vendors' 3D copies are the same fields, but for `reserved` pointers in the middle of each end.
#define OROCHI_COPY_END(FIELD, ZEROS, end, reserved)                                                     \
  ZEROS(std::size_t, end##_origin, 4) FIELD(int, end##_type, end##MemoryType)                            \
  FIELD(Address, end##_host, end##Host) FIELD(Address, end##_device, end##Device)                        \
  FIELD(Handle, end##_array, end##Array) reserved                                                        \
  FIELD(std::size_t, end##_pitch, end##Pitch) FIELD(std::size_t, end##_rows, end##Height)

#define OROCHI_COPY_EXTENT(FIELD)                                                                        \
  FIELD(std::size_t, width, WidthInBytes) FIELD(std::size_t, height, Height) FIELD(std::size_t, depth, Depth)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define OROCHI_DECLARE_CONSTANT(name, value, ...) inline constexpr int name = value;
#define OROCHI_DECLARE_FIELD(type, name, theirs) type name{};
#define OROCHI_DECLARE_ZEROS(type, name, count) std::array<type, count> name{};
#define OROCHI_DECLARE_STRUCT(name, fields, ...) \
  struct name { fields(OROCHI_DECLARE_FIELD, OROCHI_DECLARE_ZEROS) };
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

namespace oro::backends::gpu {

OROCHI_SHARED_CONSTANTS(OROCHI_DECLARE_CONSTANT)
OROCHI_SHARED_STRUCTS(OROCHI_DECLARE_STRUCT)

}  // namespace oro::backends::gpu
