// Device queries.
#include "devices.hpp"

#include <cstdio>

namespace cuda_standin {
namespace {

std::map<int, int> attributes_of(int ordinal) {
  return {
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2147483647},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 65536},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, 2147483647},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2619000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 52428800},
      {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512},
      {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 32},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, 131072},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, 131072},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, 65536},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, 16384},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT, 16384},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH, 16384},
      {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 3},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, the<Settings>().capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, the<Settings>().capability % 10},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, ordinal + 1},
      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
      {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 1},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, !std::getenv("CUDA_STANDIN_EXCLUSIVE_MANAGED")},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, the<Settings>().capability >= 90},
      {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED, 1},
  };
}

}  // namespace

Devices::Devices() : list(the<Settings>().device_count) {
  int ordinal = 0;
  for (Device& each : list) each.attributes = attributes_of(ordinal++);
}

void Device::charge(std::size_t size) {
  require(size <= available(), CUDA_ERROR_OUT_OF_MEMORY);
  used += size;
}

int Device::attribute(CUdevice_attribute which) const {
  const auto found = attributes.find(which);
  return found == attributes.end() ? 0 : found->second;
}

Device& device(int ordinal) {
  require(ordinal >= 0 && ordinal < the<Settings>().device_count, CUDA_ERROR_INVALID_DEVICE);
  return the<Devices>().list[ordinal];
}

int ordinal_of(const CUmemLocation& location) {
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  device(location.id);
  return location.id;
}

}  // namespace cuda_standin

using namespace cuda_standin;

CUresult cuDeviceGetCount(int* out) {
  return serve(__func__, [&] { output(out) = the<Settings>().device_count; });
}

CUresult cuDeviceGetName(char* out, int size, CUdevice ordinal) {
  return serve(__func__, [&] {
    device(ordinal);
    require(out && size > 0);
    std::snprintf(out, size, "Stand-in GPU %d", ordinal);
  });
}

CUresult cuDeviceGetPCIBusId(char* out, int size, CUdevice ordinal) {
  return serve(__func__, [&] {
    device(ordinal);
    require(out && size > 0);
    std::snprintf(out, size, "0000:%02x:00.0", ordinal + 1);
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* out, CUdevice ordinal) {
  return serve(__func__, [&] {
    device(ordinal);
    output(out) = {{static_cast<char>(ordinal + 1)}};
  });
}

CUresult cuDeviceTotalMem_v2(size_t* out, CUdevice ordinal) {
  return serve(__func__, [&] { output(out) = device(ordinal).capacity; });
}

CUresult cuDeviceGetAttribute(int* out, CUdevice_attribute attribute, CUdevice ordinal) {
  return serve(__func__, [&] {
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    output(out) = device(ordinal).attribute(attribute);
  });
}

CUresult cuDeviceCanAccessPeer(int* out, CUdevice ordinal, CUdevice peer) {
  return serve(__func__,
               [&] { output(out) = &device(ordinal) != &device(peer) && the<Devices>().peer_capable; });
}
