// The functions that we take from libamdhip64.
//
// They are found by their exported names: HIP renames a function when its parameters change.
#pragma once

#include "common/gpu_api.hpp"
#include "hip/abi.hpp"

// clang-format off

// The names of the functions in common/gpu_api.hpp: X(ours, HIP's)
#define OROCHI_HIP_SHARED_SYMBOLS(X)                               \
  X(init, hipInit)                                                 \
  X(device_count, hipGetDeviceCount)                               \
  X(device_name, hipDeviceGetName)                                 \
  X(device_memory, hipDeviceTotalMem)                              \
  X(device_attribute, hipDeviceGetAttribute)                       \
  X(can_access_peer, hipDeviceCanAccessPeer)                       \
  X(retain_primary, hipDevicePrimaryCtxRetain)                     \
  X(context_device, hipGetDevice)                                  \
  X(synchronize_context, hipDeviceSynchronize)                     \
  X(memory_info, hipMemGetInfo)                                    \
  X(get_limit, hipDeviceGetLimit)                                  \
  X(set_limit, hipDeviceSetLimit)                                  \
  X(get_context_flags, hipGetDeviceFlags)                          \
  X(set_context_flags, hipSetDeviceFlags)                          \
  X(get_cache_config, hipDeviceGetCacheConfig)                     \
  X(set_cache_config, hipDeviceSetCacheConfig)                     \
  X(pointer_attribute, hipPointerGetAttribute)                     \
  X(set_pointer_attribute, hipPointerSetAttribute)                 \
  X(range_attribute, hipMemRangeGetAttribute)                      \
  X(allocate, hipMalloc)                                           \
  X(allocate_managed, hipMallocManaged)                            \
  X(free, hipFree)                                                 \
  X(allocate_pinned, hipHostMalloc)                                \
  X(free_pinned, hipHostFree)                                      \
  X(register_host, hipHostRegister)                                \
  X(unregister_host, hipHostUnregister)                            \
  X(mapped_address, hipHostGetDevicePointer)                       \
  X(create_pool, hipMemPoolCreate)                                 \
  X(destroy_pool, hipMemPoolDestroy)                               \
  X(get_pool_attribute, hipMemPoolGetAttribute)                    \
  X(set_pool_attribute, hipMemPoolSetAttribute)                    \
  X(set_pool_access, hipMemPoolSetAccess)                          \
  X(trim_pool, hipMemPoolTrimTo)                                   \
  X(allocate_from_pool, hipMallocFromPoolAsync)                    \
  X(allocate_in_order, hipMallocAsync)                             \
  X(free_to_pool, hipFreeAsync)                                    \
  X(advise, hipMemAdvise)                                          \
  X(prefetch, hipMemPrefetchAsync)                                 \
  X(attach, hipStreamAttachMemAsync)                               \
  X(granularity, hipMemGetAllocationGranularity)                   \
  X(reserve_addresses, hipMemAddressReserve)                       \
  X(free_addresses, hipMemAddressFree)                             \
  X(create_physical, hipMemCreate)                                 \
  X(release_physical, hipMemRelease)                               \
  X(map, hipMemMap)                                                \
  X(unmap, hipMemUnmap)                                            \
  X(set_access, hipMemSetAccess)                                   \
  X(device_bus_address, hipDeviceGetPCIBusId)                      \
  X(device_uuid, hipDeviceGetUuid)                                 \
  X(export_memory, hipIpcGetMemHandle)                             \
  X(import_memory, hipIpcOpenMemHandle)                            \
  X(close_imported_memory, hipIpcCloseMemHandle)                   \
  X(export_event, hipIpcGetEventHandle)                            \
  X(import_event, hipIpcOpenEventHandle)                           \
  X(fill_8, hipMemsetD8Async)                                      \
  X(fill_16, hipMemsetD16Async)                                    \
  X(fill_32, hipMemsetD32Async)                                    \
  X(create_array, hipArray3DCreate)                                \
  X(destroy_array, hipArrayDestroy)                                \
  X(create_texture, hipTexObjectCreate)                            \
  X(destroy_texture, hipTexObjectDestroy)                          \
  X(create_stream, hipStreamCreateWithPriority)                    \
  X(destroy_stream, hipStreamDestroy)                              \
  X(stream_priority_range, hipDeviceGetStreamPriorityRange)        \
  X(stream_priority, hipStreamGetPriority)                         \
  X(query_stream, hipStreamQuery)                                  \
  X(synchronize_stream, hipStreamSynchronize)                      \
  X(wait_event, hipStreamWaitEvent)                                \
  X(queue_callback, hipLaunchHostFunc)                             \
  X(queue_notice, hipStreamAddCallback)                            \
  X(create_event, hipEventCreateWithFlags)                         \
  X(destroy_event, hipEventDestroy)                                \
  X(record_event, hipEventRecord)                                  \
  X(query_event, hipEventQuery)                                    \
  X(synchronize_event, hipEventSynchronize)                        \
  X(elapsed_ms, hipEventElapsedTime)                               \
  X(capture_status, hipStreamIsCapturing)                          \
  X(exchange_capture_mode, hipThreadExchangeStreamCaptureMode)     \
  X(begin_capture, hipStreamBeginCapture)                          \
  X(end_capture, hipStreamEndCapture)                              \
  X(instantiate_graph, hipGraphInstantiateWithFlags)               \
  X(destroy_graph_template, hipGraphDestroy)                       \
  X(launch_graph, hipGraphLaunch)                                  \
  X(destroy_graph, hipGraphExecDestroy)                            \
  X(load_module, hipModuleLoadData)                                \
  X(unload_module, hipModuleUnload)                                \
  X(find_function, hipModuleGetFunction)                           \
  X(find_variable, hipModuleGetGlobal)                             \
  X(get_function_attribute, hipFuncGetAttribute)                   \
  X(occupancy, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(launch, hipModuleLaunchKernel)                                 \
  X(launch_cooperative, hipModuleLaunchCooperativeKernel)

// Those that CUDA lacks or shapes otherwise: X(ours, the feature that needs it, signature, HIP's)
#define OROCHI_HIP_OWN_SYMBOLS(X)                                                                            \
  X(runtime_version, required, int(int*), hipRuntimeGetVersion)                                              \
  X(error_name, required, const char*(int), hipGetErrorName)                                                 \
  X(error_text, required, const char*(int), hipGetErrorString)                                               \
  X(peek_last_error, required, int(), hipPeekAtLastError)                                                    \
  X(take_last_error, required, int(), hipGetLastError)                                                       \
  X(device_properties, required, int(DeviceProperties*, int), hipGetDevicePropertiesR0600)                   \
  X(set_device, required, int(int), hipSetDevice)                                                            \
  X(enable_peer, required, int(int, unsigned), hipDeviceEnablePeerAccess)                                    \
  X(disable_peer, required, int(int), hipDeviceDisablePeerAccess)                                            \
  X(pointer_properties, required, int(PointerProperties*, Address), hipPointerGetAttributes)                 \
  X(address_range, required, int(Address*, size_t*, Address), hipMemGetAddressRange)                         \
  X(pool_access, memory_pools, int(int*, Handle, const gpu::Location*), hipMemPoolGetAccess)                 \
  X(mapping_access, virtual_memory, int(uint64_t*, const gpu::Location*, Address), hipMemGetAccess)          \
  X(copy, required, int(Address, Address, size_t, int, Handle), hipMemcpyAsync)                              \
  X(copy_2d, required, int(Address, size_t, Address, size_t, size_t, size_t, int, Handle), hipMemcpy2DAsync) \
  X(copy_3d, required, int(const Copy3D*, Handle), hipDrvMemcpy3DAsync)                                      \
  X(copy_peer, required, int(Address, int, Address, int, size_t, Handle), hipMemcpyPeerAsync)                \
  X(stream_device, required, int(Handle, int*), hipStreamGetDevice)                                          \
  X(capture_info, graphs, int(Handle, int*, uint64_t*, Handle*, const Handle**, size_t*),                    \
    hipStreamGetCaptureInfo_v2)                                                                              \
  X(graph_nodes, graphs, int(Handle, Handle*, size_t*), hipGraphGetNodes)                                    \
  X(graph_edges, graphs, int(Handle, Handle*, Handle*, size_t*), hipGraphGetEdges)                           \
  X(update_capture, graphs, int(Handle, Handle*, size_t, unsigned), hipStreamUpdateCaptureDependencies)      \
  X(suggest_block, required, int(int*, int*, Handle, size_t, int), hipModuleOccupancyMaxPotentialBlockSize)
// clang-format on

namespace oro::backends::hip {

struct OwnApi {
  OROCHI_HIP_OWN_SYMBOLS(OROCHI_DECLARE_ENTRY)
};

}  // namespace oro::backends::hip
