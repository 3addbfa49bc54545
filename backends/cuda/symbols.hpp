// The functions that we take from libcuda.
//
// Each is asked for at the version whose signature we declare. At the driver's own version, a later
// driver would hand us a function with other parameters.
#pragma once

#include "common/gpu_api.hpp"
#include "cuda/abi.hpp"

// clang-format off

// The names of the functions in common/gpu_api.hpp: X(ours, CUDA's, version)
#define OROCHI_CUDA_SHARED_SYMBOLS(X)                                \
  X(init, cuInit, 2000)                                              \
  X(device_count, cuDeviceGetCount, 2000)                            \
  X(device_name, cuDeviceGetName, 2000)                              \
  X(device_memory, cuDeviceTotalMem, 3020)                           \
  X(device_attribute, cuDeviceGetAttribute, 2000)                    \
  X(can_access_peer, cuDeviceCanAccessPeer, 4000)                    \
  X(retain_primary, cuDevicePrimaryCtxRetain, 7000)                  \
  X(context_device, cuCtxGetDevice, 2000)                            \
  X(synchronize_context, cuCtxSynchronize, 2000)                     \
  X(memory_info, cuMemGetInfo, 3020)                                 \
  X(get_limit, cuCtxGetLimit, 3010)                                  \
  X(set_limit, cuCtxSetLimit, 3010)                                  \
  X(get_context_flags, cuCtxGetFlags, 7000)                          \
  X(set_context_flags, cuCtxSetFlags, 12010)                         \
  X(get_cache_config, cuCtxGetCacheConfig, 3020)                     \
  X(set_cache_config, cuCtxSetCacheConfig, 3020)                     \
  X(pointer_attribute, cuPointerGetAttribute, 4000)                  \
  X(set_pointer_attribute, cuPointerSetAttribute, 6000)              \
  X(range_attribute, cuMemRangeGetAttribute, 8000)                   \
  X(allocate, cuMemAlloc, 3020)                                      \
  X(allocate_managed, cuMemAllocManaged, 6000)                       \
  X(free, cuMemFree, 3020)                                           \
  X(allocate_pinned, cuMemHostAlloc, 2020)                           \
  X(free_pinned, cuMemFreeHost, 2000)                                \
  X(register_host, cuMemHostRegister, 6050)                          \
  X(unregister_host, cuMemHostUnregister, 4000)                      \
  X(mapped_address, cuMemHostGetDevicePointer, 3020)                 \
  X(create_pool, cuMemPoolCreate, 11020)                             \
  X(destroy_pool, cuMemPoolDestroy, 11020)                           \
  X(get_pool_attribute, cuMemPoolGetAttribute, 11020)                \
  X(set_pool_attribute, cuMemPoolSetAttribute, 11020)                \
  X(set_pool_access, cuMemPoolSetAccess, 11020)                      \
  X(trim_pool, cuMemPoolTrimTo, 11020)                               \
  X(allocate_from_pool, cuMemAllocFromPoolAsync, 11020)              \
  X(allocate_in_order, cuMemAllocAsync, 11020)                       \
  X(free_to_pool, cuMemFreeAsync, 11020)                             \
  X(advise, cuMemAdvise, 8000)                                       \
  X(prefetch, cuMemPrefetchAsync, 8000)                              \
  X(attach, cuStreamAttachMemAsync, 6000)                            \
  X(granularity, cuMemGetAllocationGranularity, 10020)               \
  X(reserve_addresses, cuMemAddressReserve, 10020)                   \
  X(free_addresses, cuMemAddressFree, 10020)                         \
  X(create_physical, cuMemCreate, 10020)                             \
  X(release_physical, cuMemRelease, 10020)                           \
  X(map, cuMemMap, 10020)                                            \
  X(unmap, cuMemUnmap, 10020)                                        \
  X(set_access, cuMemSetAccess, 10020)                               \
  X(device_bus_address, cuDeviceGetPCIBusId, 4010)                   \
  X(device_uuid, cuDeviceGetUuid, 11040)                             \
  X(export_memory, cuIpcGetMemHandle, 4010)                          \
  X(import_memory, cuIpcOpenMemHandle, 11000)                        \
  X(close_imported_memory, cuIpcCloseMemHandle, 4010)                \
  X(export_event, cuIpcGetEventHandle, 4010)                         \
  X(import_event, cuIpcOpenEventHandle, 4010)                        \
  X(fill_8, cuMemsetD8Async, 3020)                                   \
  X(fill_16, cuMemsetD16Async, 3020)                                 \
  X(fill_32, cuMemsetD32Async, 3020)                                 \
  X(create_array, cuArray3DCreate, 3020)                             \
  X(destroy_array, cuArrayDestroy, 2000)                             \
  X(create_texture, cuTexObjectCreate, 5000)                         \
  X(destroy_texture, cuTexObjectDestroy, 5000)                       \
  X(create_stream, cuStreamCreateWithPriority, 5050)                 \
  X(destroy_stream, cuStreamDestroy, 4000)                           \
  X(stream_priority_range, cuCtxGetStreamPriorityRange, 5050)        \
  X(stream_priority, cuStreamGetPriority, 5050)                      \
  X(query_stream, cuStreamQuery, 2000)                               \
  X(synchronize_stream, cuStreamSynchronize, 2000)                   \
  X(wait_event, cuStreamWaitEvent, 3020)                             \
  X(queue_callback, cuLaunchHostFunc, 10000)                         \
  X(queue_notice, cuStreamAddCallback, 5000)                         \
  X(create_event, cuEventCreate, 2000)                               \
  X(destroy_event, cuEventDestroy, 4000)                             \
  X(record_event, cuEventRecord, 2000)                               \
  X(query_event, cuEventQuery, 2000)                                 \
  X(synchronize_event, cuEventSynchronize, 2000)                     \
  X(elapsed_ms, cuEventElapsedTime, 2000)                            \
  X(capture_status, cuStreamIsCapturing, 10000)                      \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, 10010) \
  X(begin_capture, cuStreamBeginCapture, 10010)                      \
  X(end_capture, cuStreamEndCapture, 10000)                          \
  X(instantiate_graph, cuGraphInstantiateWithFlags, 11040)           \
  X(destroy_graph_template, cuGraphDestroy, 10000)                   \
  X(launch_graph, cuGraphLaunch, 10000)                              \
  X(destroy_graph, cuGraphExecDestroy, 10000)                        \
  X(load_module, cuModuleLoadData, 2000)                             \
  X(unload_module, cuModuleUnload, 2000)                             \
  X(find_function, cuModuleGetFunction, 2000)                        \
  X(find_variable, cuModuleGetGlobal, 3020)                          \
  X(get_function_attribute, cuFuncGetAttribute, 2020)                \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050)    \
  X(launch, cuLaunchKernel, 4000)                                    \
  X(launch_cooperative, cuLaunchCooperativeKernel, 9000)

// Those that HIP lacks or shapes otherwise: X(ours, the feature that needs it, signature, CUDA's, version)
#define OROCHI_CUDA_OWN_SYMBOLS(X)                                                                       \
  X(error_name, required, int(int, const char**), cuGetErrorName, 6000)                                  \
  X(error_text, required, int(int, const char**), cuGetErrorString, 6000)                                \
  X(launch, required, int(const LaunchShape*, Handle, void**, void**), cuLaunchKernelEx, 11060)          \
  X(get_current, required, int(Handle*), cuCtxGetCurrent, 4000)                                          \
  X(set_current, required, int(Handle), cuCtxSetCurrent, 4000)                                           \
  X(push_current, required, int(Handle), cuCtxPushCurrent, 4000)                                         \
  X(pop_current, required, int(Handle*), cuCtxPopCurrent, 4000)                                          \
  X(context_id, required, int(Handle, uint64_t*), cuCtxGetId, 12000)                                     \
  X(primary_state, required, int(int, unsigned*, int*), cuDevicePrimaryCtxGetState, 7000)                \
  X(release_primary, required, int(int), cuDevicePrimaryCtxRelease, 11000)                               \
  X(create_context, separate_contexts, int(Handle*, ContextFlags, int), cuCtxCreate, 3020)               \
  X(destroy_context, separate_contexts, int(Handle), cuCtxDestroy, 4000)                                 \
  X(enable_peer, required, int(Handle, unsigned), cuCtxEnablePeerAccess, 4000)                           \
  X(disable_peer, required, int(Handle), cuCtxDisablePeerAccess, 4000)                                   \
  X(pointer_attributes, required, int(unsigned, const PointerAttribute*, void**, Address),               \
    cuPointerGetAttributes, 7000)                                                                        \
  X(allocate_pitched, required, int(Address*, size_t*, size_t, size_t, unsigned), cuMemAllocPitch, 3020) \
  X(copy, required, int(Address, Address, size_t, Handle), cuMemcpyAsync, 4000)                          \
  X(upload, required, int(Address, Address, size_t), cuMemcpyHtoD, 3020)                                 \
  X(download, required, int(Address, Address, size_t), cuMemcpyDtoH, 3020)                               \
  X(write_word, required, int(Handle, Address, uint32_t, unsigned), cuStreamWriteValue32, 11070)         \
  X(copy_3d, required, int(const Copy3D*, Handle), cuMemcpy3DAsync, 3020)                                \
  X(copy_peer, required, int(Address, Handle, Address, Handle, size_t, Handle), cuMemcpyPeerAsync, 4000) \
  X(update_graph, graphs, int(Handle, Handle, UpdateResult*), cuGraphExecUpdate, 12000)                  \
  X(stream_context, required, int(Handle, Handle*), cuStreamGetCtx, 9020)                                \
  X(set_function_attribute, required, int(Handle, KernelAttribute, int), cuFuncSetAttribute, 9000)       \
  X(suggest_block, required, int(int*, int*, Handle, size_t (*)(int), size_t, int),                      \
    cuOccupancyMaxPotentialBlockSize, 6050)

// The two that lead to the rest, and so are found by their exported names: the same, then that name.
#define OROCHI_CUDA_EXPORTED_SYMBOLS(X)                                                            \
  X(driver_version, required, int(int*), cuDriverGetVersion, 2020, "cuDriverGetVersion")           \
  X(find_symbol, required, int(const char*, void**, int, uint64_t, int*), cuGetProcAddress, 12000, \
    "cuGetProcAddress_v2")
// clang-format on

namespace oro::backends::cuda {

struct OwnApi {
  OROCHI_CUDA_OWN_SYMBOLS(OROCHI_DECLARE_ENTRY)
  OROCHI_CUDA_EXPORTED_SYMBOLS(OROCHI_DECLARE_ENTRY)
};

}  // namespace oro::backends::cuda
