// The stream calls.
#include <algorithm>

#include "capture.hpp"

using namespace cuda_standin;

namespace {

constexpr int least_priority = 0;
constexpr int greatest_priority = -5;

void create_stream(CUstream* out, unsigned flags, int priority) {
  require(out && flags <= CU_STREAM_NON_BLOCKING);
  const auto stream = create<Stream>("stream", current_context());
  stream->flags = flags;
  stream->priority = std::clamp(priority, greatest_priority, least_priority);
  *out = as<CUstream>(stream->handle);
}

void await_stream(CUstream handle, Wait wait) {
  const auto stream = find_stream(handle);
  check_capture_allows_work(*stream);
  if (stream->capture) break_capture(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  refuse_if_unsafe_for_capture();
  await(drained(stream), *stream->context, wait);
}

}  // namespace

CUresult cuStreamCreate(CUstream* out, unsigned flags) {
  return serve(__func__, [&] { create_stream(out, flags, 0); });
}

CUresult cuStreamCreateWithPriority(CUstream* out, unsigned flags, int priority) {
  return serve(__func__, [&] { create_stream(out, flags, priority); });
}

CUresult cuStreamDestroy_v2(CUstream handle) {
  return serve(__func__, [&] { destroy(*find<Stream>(handle)); });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return serve(__func__, [&] {
    current_context();
    if (least) *least = least_priority;
    if (greatest) *greatest = greatest_priority;
  });
}

CUresult cuStreamGetPriority(CUstream handle, int* out) {
  return serve(__func__, [&] { output(out) = find_stream(handle)->priority; });
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* out) {
  return serve(__func__, [&] { output(out) = find_stream(handle)->context->handle; });
}

CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext* out, CUgreenCtx* green) {
  return serve(__func__, [&] {
    output(out) = find_stream(handle)->context->handle;
    if (green) *green = nullptr;
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return serve(__func__, [&] { await_stream(handle, Wait::poll); });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return serve(__func__, [&] { await_stream(handle, Wait::block); });
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void* data) {
  return serve(__func__, [&] {
    require(function != nullptr);
    Work work;
    work.host_function = [=] { function(data); };
    submit(find_stream(handle), std::move(work));
  });
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void* data, unsigned flags) {
  return serve(__func__, [&] {
    require(callback != nullptr && flags == 0);
    const auto stream = find_stream(handle);
    if (stream->capture) break_capture(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    Work work;
    // The stream keeps its context until its work has run.
    work.host_function = [=, context = stream->context.get()] {
      CUresult status = CUDA_SUCCESS;
      locked([&] { status = context->sticky_error; });
      callback(handle, status, data);
    };
    submit(stream, std::move(work));
  });
}
