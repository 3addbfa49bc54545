// Capturing streams, and the graphs that come of it.
#include "capture.hpp"

#include <algorithm>
#include <utility>

namespace cuda_standin {
namespace {

struct Captures {
  std::set<std::shared_ptr<Capture>> open;
};

struct Graph : Object {
  void on_destroy() override {
    if (recording.use_count() == 1) {
      for (const auto& memory : recording->scratch) destroy(*memory);
    }
    recording = nullptr;
  }
  std::shared_ptr<const Recording> recording;
};

struct GraphTemplate : Graph {};
struct ExecutableGraph : Graph {};

thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

template <class Predicate>
void break_captures(CUresult code, Predicate affected) {
  bool any = false;
  for (const auto& capture : the<Captures>().open) {
    if (affected(*capture)) any = capture->broken = true;
  }
  require(!any, code);
}

bool blocks_default_stream(const Capture& capture, const Stream& stream) {
  return stream.is_default() &&
         std::any_of(capture.streams.begin(), capture.streams.end(), [&](const auto& each) {
           return each->context == stream.context && !(each->flags & CU_STREAM_NON_BLOCKING);
         });
}

void close_capture(const std::shared_ptr<Capture>& capture) {
  for (const auto& stream : std::exchange(capture->streams, {})) {
    stream->capture = nullptr;
    stream->clock.clear();
  }
  the<Captures>().open.erase(capture);
}

bool is_joined(const Capture& capture) {
  CaptureClock& seen = capture.streams.front()->clock;
  return std::all_of(capture.streams.begin(), capture.streams.end(), [&](const auto& stream) {
    return seen[stream->handle] == stream->clock[stream->handle];
  });
}

void check_mode(CUstreamCaptureMode mode) {
  require(static_cast<unsigned>(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
}

}  // namespace

void Stream::on_destroy() {
  const auto open = capture;
  if (open && open->streams.front().get() == this) close_capture(open);
}

void break_capture(Capture& capture, CUresult code) {
  capture.broken = true;
  throw Failure{code};
}

void check_capture_allows_work(const Stream& stream) {
  require(!stream.capture || !stream.capture->broken, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  break_captures(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                 [&](const Capture& capture) { return blocks_default_stream(capture, stream); });
}

void refuse_if_unsafe_for_capture() {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  break_captures(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [](const Capture& capture) {
    if (capture.thread == std::this_thread::get_id()) return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  });
}

void refuse_if_capturing(const Context& context) {
  break_captures(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                 [&](const Capture& capture) { return capture.streams.front()->context.get() == &context; });
}

void capture_work(Stream& stream, Work work) {
  stream.capture->recording.work.push_back(std::move(work));
  ++stream.clock[stream.handle];
}

void join_capture(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Capture>& capture,
                  const CaptureClock& point) {
  require(capture != nullptr);
  require(!capture->broken, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  if (stream->is_default()) break_capture(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (!stream->capture) {
    stream->capture = capture;
    capture->streams.push_back(stream);
  } else if (stream->capture != capture) {
    stream->capture->broken = true;
    break_capture(*capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  for (const auto& [handle, count] : point) stream->clock[handle] = std::max(stream->clock[handle], count);
}

}  // namespace cuda_standin

using namespace cuda_standin;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return serve(__func__, [&] {
    check_mode(output(mode));
    std::swap(*mode, thread_mode);
  });
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
  return serve(__func__, [&] {
    const auto stream = find_stream(handle);
    check_mode(mode);
    require(!stream->is_default(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    stream->capture = std::make_shared<Capture>();
    stream->capture->mode = mode;
    stream->capture->streams.push_back(stream);
    the<Captures>().open.insert(stream->capture);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* out) {
  return serve(__func__, [&] {
    output(out) = nullptr;
    const auto stream = find_stream(handle);
    const auto capture = stream->capture;
    require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->streams.front() != stream) break_capture(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    const bool joined = is_joined(*capture);
    close_capture(capture);
    const auto graph = create<GraphTemplate>("graph", stream->context);
    graph->recording = std::make_shared<Recording>(std::move(capture->recording));
    if (capture->broken || !joined) destroy(*graph);
    require(!capture->broken, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    require(joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    *out = as<CUgraph>(graph->handle);
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* out) {
  return serve(__func__, [&] {
    const auto stream = find_stream(handle);
    for (const auto& capture : the<Captures>().open) {
      require(!blocks_default_stream(*capture, *stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    output(out) = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!stream->capture) return;
    *out = stream->capture->broken ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* out, CUgraph handle, unsigned long long) {
  return serve(__func__, [&] {
    require(out != nullptr);
    const auto graph = find<GraphTemplate>(handle);
    const auto executable = create<ExecutableGraph>("graph_exec", current_context());
    executable->recording = graph->recording;
    *out = as<CUgraphExec>(executable->handle);
  });
}

CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph, CUgraphExecUpdateResultInfo* out) {
  return serve(__func__, [&] {
    const auto executable = find<ExecutableGraph>(handle);
    const auto recording = find<GraphTemplate>(graph)->recording;
    const std::vector<Work>&before = executable->recording->work, &after = recording->work;
    const bool is_alike = std::equal(before.begin(), before.end(), after.begin(), after.end(),
                                     [](const Work& a, const Work& b) { return a.name == b.name; });
    output(out) = {};
    if (!is_alike) out->result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    require(is_alike, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    executable->on_destroy();
    executable->recording = recording;
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
  return serve(__func__, [&] {
    const auto recording = find<ExecutableGraph>(handle)->recording;
    const auto stream = find_stream(stream_handle);
    if (stream->capture) break_capture(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    for (const Work& work : recording->work) submit(stream, work);
  });
}

CUresult cuGraphDestroy(CUgraph handle) {
  return serve(__func__, [&] { destroy(*find<GraphTemplate>(handle)); });
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
  return serve(__func__, [&] { destroy(*find<ExecutableGraph>(handle)); });
}
