// cuGetProcAddress. Each row is checked against NVIDIA's type for that name and version.
#include <cudaTypedefs.h>

#include <cstring>

#include "calls.hpp"

using namespace cuda_standin;

namespace {

struct Symbol {
  const char* name;
  int since;
  void* function;
};

#define SYMBOL(name, since, function) \
  {#name, since, reinterpret_cast<void*>(static_cast<PFN_##name##_v##since>(function))}

struct Symbols {
  /// The variants of one name go from old to new.
  std::vector<Symbol> rows = {
      SYMBOL(cuArray3DCreate, 3020, cuArray3DCreate_v2),
      SYMBOL(cuArrayDestroy, 2000, cuArrayDestroy),
      SYMBOL(cuCtxCreate, 3020, cuCtxCreate_v2),
      SYMBOL(cuCtxCreate, 11040, cuCtxCreate_v3),
      SYMBOL(cuCtxCreate, 12050, cuCtxCreate_v4),
      SYMBOL(cuCtxDestroy, 4000, cuCtxDestroy_v2),
      SYMBOL(cuCtxDisablePeerAccess, 4000, cuCtxDisablePeerAccess),
      SYMBOL(cuCtxEnablePeerAccess, 4000, cuCtxEnablePeerAccess),
      SYMBOL(cuCtxGetCacheConfig, 3020, cuCtxGetCacheConfig),
      SYMBOL(cuCtxGetCurrent, 4000, cuCtxGetCurrent),
      SYMBOL(cuCtxGetDevice, 2000, cuCtxGetDevice),
      SYMBOL(cuCtxGetDevice, 13000, cuCtxGetDevice_v2),
      SYMBOL(cuCtxGetFlags, 7000, cuCtxGetFlags),
      SYMBOL(cuCtxGetId, 12000, cuCtxGetId),
      SYMBOL(cuCtxGetLimit, 3010, cuCtxGetLimit),
      SYMBOL(cuCtxGetStreamPriorityRange, 5050, cuCtxGetStreamPriorityRange),
      SYMBOL(cuCtxPopCurrent, 4000, cuCtxPopCurrent_v2),
      SYMBOL(cuCtxPushCurrent, 4000, cuCtxPushCurrent_v2),
      SYMBOL(cuCtxSetCacheConfig, 3020, cuCtxSetCacheConfig),
      SYMBOL(cuCtxSetCurrent, 4000, cuCtxSetCurrent),
      SYMBOL(cuCtxSetFlags, 12010, cuCtxSetFlags),
      SYMBOL(cuCtxSetLimit, 3010, cuCtxSetLimit),
      SYMBOL(cuCtxSynchronize, 2000, cuCtxSynchronize),
      SYMBOL(cuCtxSynchronize, 13000, cuCtxSynchronize_v2),
      SYMBOL(cuDeviceCanAccessPeer, 4000, cuDeviceCanAccessPeer),
      SYMBOL(cuDeviceGetAttribute, 2000, cuDeviceGetAttribute),
      SYMBOL(cuDeviceGetCount, 2000, cuDeviceGetCount),
      SYMBOL(cuDeviceGetPCIBusId, 4010, cuDeviceGetPCIBusId),
      SYMBOL(cuDeviceGetUuid, 11040, cuDeviceGetUuid_v2),
      SYMBOL(cuDeviceGetName, 2000, cuDeviceGetName),
      SYMBOL(cuDevicePrimaryCtxGetState, 7000, cuDevicePrimaryCtxGetState),
      SYMBOL(cuDevicePrimaryCtxRelease, 11000, cuDevicePrimaryCtxRelease_v2),
      SYMBOL(cuDevicePrimaryCtxReset, 11000, cuDevicePrimaryCtxReset_v2),
      SYMBOL(cuDevicePrimaryCtxRetain, 7000, cuDevicePrimaryCtxRetain),
      SYMBOL(cuDeviceTotalMem, 3020, cuDeviceTotalMem_v2),
      SYMBOL(cuDriverGetVersion, 2020, cuDriverGetVersion),
      SYMBOL(cuEventCreate, 2000, cuEventCreate),
      SYMBOL(cuEventDestroy, 4000, cuEventDestroy_v2),
      SYMBOL(cuEventElapsedTime, 2000, cuEventElapsedTime),
      SYMBOL(cuEventElapsedTime, 12080, cuEventElapsedTime_v2),
      SYMBOL(cuEventQuery, 2000, cuEventQuery),
      SYMBOL(cuEventRecord, 2000, cuEventRecord),
      SYMBOL(cuEventSynchronize, 2000, cuEventSynchronize),
      SYMBOL(cuFuncGetAttribute, 2020, cuFuncGetAttribute),
      SYMBOL(cuFuncSetAttribute, 9000, cuFuncSetAttribute),
      SYMBOL(cuGetErrorName, 6000, cuGetErrorName),
      SYMBOL(cuGetErrorString, 6000, cuGetErrorString),
      SYMBOL(cuGetExportTable, 3000, cuGetExportTable),
      SYMBOL(cuGetProcAddress, 11030, cuGetProcAddress),
      SYMBOL(cuGetProcAddress, 12000, cuGetProcAddress_v2),
      SYMBOL(cuGraphDestroy, 10000, cuGraphDestroy),
      SYMBOL(cuGraphExecDestroy, 10000, cuGraphExecDestroy),
      SYMBOL(cuGraphExecUpdate, 12000, cuGraphExecUpdate_v2),
      SYMBOL(cuGraphInstantiateWithFlags, 11040, cuGraphInstantiateWithFlags),
      SYMBOL(cuGraphLaunch, 10000, cuGraphLaunch),
      SYMBOL(cuInit, 2000, cuInit),
      SYMBOL(cuIpcCloseMemHandle, 4010, cuIpcCloseMemHandle),
      SYMBOL(cuIpcGetEventHandle, 4010, cuIpcGetEventHandle),
      SYMBOL(cuIpcGetMemHandle, 4010, cuIpcGetMemHandle),
      SYMBOL(cuIpcOpenEventHandle, 4010, cuIpcOpenEventHandle),
      SYMBOL(cuIpcOpenMemHandle, 11000, cuIpcOpenMemHandle_v2),
      SYMBOL(cuLaunchCooperativeKernel, 9000, cuLaunchCooperativeKernel),
      SYMBOL(cuLaunchHostFunc, 10000, cuLaunchHostFunc),
      SYMBOL(cuLaunchKernel, 4000, cuLaunchKernel),
      SYMBOL(cuLaunchKernelEx, 11060, cuLaunchKernelEx),
      SYMBOL(cuMemAddressFree, 10020, cuMemAddressFree),
      SYMBOL(cuMemAddressReserve, 10020, cuMemAddressReserve),
      SYMBOL(cuMemAdvise, 8000, cuMemAdvise),
      SYMBOL(cuMemAdvise, 12020, cuMemAdvise_v2),
      SYMBOL(cuMemAllocAsync, 11020, cuMemAllocAsync),
      SYMBOL(cuMemAllocFromPoolAsync, 11020, cuMemAllocFromPoolAsync),
      SYMBOL(cuMemAllocManaged, 6000, cuMemAllocManaged),
      SYMBOL(cuMemAllocPitch, 3020, cuMemAllocPitch_v2),
      SYMBOL(cuMemAlloc, 3020, cuMemAlloc_v2),
      SYMBOL(cuMemCreate, 10020, cuMemCreate),
      SYMBOL(cuMemFreeAsync, 11020, cuMemFreeAsync),
      SYMBOL(cuMemFreeHost, 2000, cuMemFreeHost),
      SYMBOL(cuMemFree, 3020, cuMemFree_v2),
      SYMBOL(cuMemGetAllocationGranularity, 10020, cuMemGetAllocationGranularity),
      SYMBOL(cuMemGetInfo, 3020, cuMemGetInfo_v2),
      SYMBOL(cuMemHostAlloc, 2020, cuMemHostAlloc),
      SYMBOL(cuMemHostGetDevicePointer, 3020, cuMemHostGetDevicePointer_v2),
      SYMBOL(cuMemHostRegister, 6050, cuMemHostRegister_v2),
      SYMBOL(cuMemHostUnregister, 4000, cuMemHostUnregister),
      SYMBOL(cuMemMap, 10020, cuMemMap),
      SYMBOL(cuMemPoolCreate, 11020, cuMemPoolCreate),
      SYMBOL(cuMemPoolDestroy, 11020, cuMemPoolDestroy),
      SYMBOL(cuMemPoolGetAttribute, 11020, cuMemPoolGetAttribute),
      SYMBOL(cuMemPoolSetAccess, 11020, cuMemPoolSetAccess),
      SYMBOL(cuMemPoolSetAttribute, 11020, cuMemPoolSetAttribute),
      SYMBOL(cuMemPoolTrimTo, 11020, cuMemPoolTrimTo),
      SYMBOL(cuMemPrefetchAsync, 8000, cuMemPrefetchAsync),
      SYMBOL(cuMemPrefetchAsync, 12020, cuMemPrefetchAsync_v2),
      SYMBOL(cuMemRangeGetAttribute, 8000, cuMemRangeGetAttribute),
      SYMBOL(cuMemRelease, 10020, cuMemRelease),
      SYMBOL(cuMemSetAccess, 10020, cuMemSetAccess),
      SYMBOL(cuMemUnmap, 10020, cuMemUnmap),
      SYMBOL(cuMemcpy3DAsync, 3020, cuMemcpy3DAsync_v2),
      SYMBOL(cuMemcpyAsync, 4000, cuMemcpyAsync),
      SYMBOL(cuMemcpyDtoH, 3020, cuMemcpyDtoH_v2),
      SYMBOL(cuMemcpyHtoD, 3020, cuMemcpyHtoD_v2),
      SYMBOL(cuMemcpyPeerAsync, 4000, cuMemcpyPeerAsync),
      SYMBOL(cuMemsetD16Async, 3020, cuMemsetD16Async),
      SYMBOL(cuMemsetD32Async, 3020, cuMemsetD32Async),
      SYMBOL(cuMemsetD8Async, 3020, cuMemsetD8Async),
      SYMBOL(cuModuleGetFunction, 2000, cuModuleGetFunction),
      SYMBOL(cuModuleGetGlobal, 3020, cuModuleGetGlobal_v2),
      SYMBOL(cuModuleLoadData, 2000, cuModuleLoadData),
      SYMBOL(cuModuleUnload, 2000, cuModuleUnload),
      SYMBOL(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, cuOccupancyMaxActiveBlocksPerMultiprocessor),
      SYMBOL(cuOccupancyMaxPotentialBlockSize, 6050, cuOccupancyMaxPotentialBlockSize),
      SYMBOL(cuPointerGetAttribute, 4000, cuPointerGetAttribute),
      SYMBOL(cuPointerGetAttributes, 7000, cuPointerGetAttributes),
      SYMBOL(cuPointerSetAttribute, 6000, cuPointerSetAttribute),
      SYMBOL(cuStreamAddCallback, 5000, cuStreamAddCallback),
      SYMBOL(cuStreamAttachMemAsync, 6000, cuStreamAttachMemAsync),
      SYMBOL(cuStreamBeginCapture, 10010, cuStreamBeginCapture_v2),
      SYMBOL(cuStreamCreate, 2000, cuStreamCreate),
      SYMBOL(cuStreamCreateWithPriority, 5050, cuStreamCreateWithPriority),
      SYMBOL(cuStreamDestroy, 4000, cuStreamDestroy_v2),
      SYMBOL(cuStreamEndCapture, 10000, cuStreamEndCapture),
      SYMBOL(cuStreamGetCtx, 9020, cuStreamGetCtx),
      SYMBOL(cuStreamGetCtx, 12050, cuStreamGetCtx_v2),
      SYMBOL(cuStreamGetPriority, 5050, cuStreamGetPriority),
      SYMBOL(cuStreamIsCapturing, 10000, cuStreamIsCapturing),
      SYMBOL(cuStreamQuery, 2000, cuStreamQuery),
      SYMBOL(cuStreamSynchronize, 2000, cuStreamSynchronize),
      SYMBOL(cuStreamWaitEvent, 3020, cuStreamWaitEvent),
      SYMBOL(cuStreamWriteValue32, 11070, cuStreamWriteValue32_v2),
      SYMBOL(cuTexObjectCreate, 5000, cuTexObjectCreate),
      SYMBOL(cuTexObjectDestroy, 5000, cuTexObjectDestroy),
      SYMBOL(cuThreadExchangeStreamCaptureMode, 10010, cuThreadExchangeStreamCaptureMode),
  };
};

CUdriverProcAddressQueryResult look_up(const char* name, void** out, int version, cuuint64_t flags) {
  output(out) = nullptr;
  require(name && version <= the<Settings>().driver_version);
  require(flags <= CU_GET_PROC_ADDRESS_LEGACY_STREAM, CUDA_ERROR_NOT_SUPPORTED);
  auto result = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  if (the<Settings>().hidden.count(name)) return result;
  for (const Symbol& symbol : the<Symbols>().rows) {
    if (std::strcmp(symbol.name, name) != 0) continue;
    if (symbol.since <= version) *out = symbol.function;
    result = *out ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  }
  return result;
}

}  // namespace

CUresult cuGetProcAddress(const char* name, void** out, int version, cuuint64_t flags) {
  const auto find = [&] {
    require(look_up(name, out, version, flags) == CU_GET_PROC_ADDRESS_SUCCESS, CUDA_ERROR_NOT_FOUND);
  };
  return serve(__func__, find, Needs::nothing);
}

// This variant succeeds, with a null pointer, when it finds nothing.
CUresult cuGetProcAddress_v2(const char* name, void** out, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  const auto find = [&] {
    const auto result = look_up(name, out, version, flags);
    if (status) *status = result;
  };
  return serve(__func__, find, Needs::nothing);
}
