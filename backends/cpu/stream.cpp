// Streams, events and graphs. Work is done when its call returns, so only a capture has anything to keep.
#include "cpu/stream.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <unordered_map>
#include <utility>

#include "base/mutex.hpp"
#include "cpu/cpu_driver.hpp"

namespace oro::backends::cpu {
namespace {

constexpr int least_priority = 0;
constexpr int greatest_priority = -5;

/// In the order of recording, which respects every dependency between the streams of a capture.
using Graph = std::vector<Operation>;

/// For each stream of a capture, how many of its operations come before some point.
using Progress = std::map<Handle, std::size_t>;

struct Capture {
  Handle origin = nullptr;
  Graph operations;
  Progress recorded;
  bool broken = false;
  bool ended = false;
};

/// Where a stream or an event stands in a capture.
struct Position {
  Capture* active() const { return capture && !capture->ended ? capture.get() : nullptr; }

  std::shared_ptr<Capture> capture;
  Progress progress;
};

struct Stream {
  Handle context = nullptr;
  int priority = 0;
  Position position;
};

struct Event {
  Context* context = nullptr;
  bool timing = false;
  std::optional<std::chrono::steady_clock::time_point> time;
  Position position;
};

template <class T>
class Handles {
 public:
  Handle add(T value) {
    auto object = std::make_shared<T>(std::move(value));
    return objects_.emplace(object.get(), object).first->first;
  }
  T* find(Handle handle) const { return objects_.count(handle) != 0 ? static_cast<T*>(handle) : nullptr; }
  std::shared_ptr<T> share(Handle handle) const {
    return find(handle) != nullptr ? objects_.at(handle) : nullptr;
  }
  Status erase(Handle handle, const char* call) {
    return objects_.erase(handle) != 0 ? Status{} : failure(code::invalid_handle, call);
  }
  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }

 private:
  std::unordered_map<Handle, std::shared_ptr<T>> objects_;
};

struct Objects {
  base::Mutex<base::Rank::cpu_streams> mutex;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Graph> graphs;
  Stream default_stream;  ///< Stands for those of every context: none can be captured.
};

Objects& objects() {
  static auto& all = *new Objects;
  return all;
}

/// Null, or CUDA's handles for the legacy and the per-thread default stream.
bool is_default(Handle stream) { return reinterpret_cast<Address>(stream) <= 2; }

template <class Action>
Status with_stream(Handle handle, const char* call, Action action) {
  Objects& all = objects();
  const std::lock_guard lock(all.mutex);
  Stream* stream = is_default(handle) ? &all.default_stream : all.streams.find(handle);
  const int result = stream != nullptr ? action(*stream) : code::invalid_handle;
  return result == code::success ? Status{} : failure(result, call);
}

template <class Action>
Status with_stream_and_event(Handle stream, Handle event, const char* call, Action action) {
  return with_stream(stream, call, [&](Stream& found_stream) {
    Event* found_event = objects().events.find(event);
    return found_event != nullptr ? action(found_stream, *found_event) : code::invalid_handle;
  });
}

/// Waiting for captured work is an error, and breaks the capture.
int break_capture(const Position& position, int code) {
  if (position.active() == nullptr) return code::success;
  position.capture->broken = true;
  return code;
}

Status wait_for_stream(Handle stream, const char* call) {
  Handle owner = nullptr;
  const Status status = with_stream(stream, call, [&](Stream& found) {
    owner = found.context;
    return break_capture(found.position, code::capture_unsupported);
  });
  if (!status.ok()) return status;
  check::streams::host_has_waited_for_stream({stream, owner != nullptr ? owner : current()});
  if (owner != nullptr) return static_cast<Context*>(owner)->report_fault(call);
  return in_context(call, [&](Context& context) { return context.report_fault(call); });
}

Status wait_for_event(Handle event, const char* call) {
  Context* owner = nullptr;
  const Status status = with_stream_and_event(nullptr, event, call, [&](Stream&, Event& found) {
    owner = found.context;
    return break_capture(found.position, code::captured_event);
  });
  if (status.ok()) check::streams::host_has_waited_for_event(event);
  return status.ok() ? owner->report_fault(call) : status;
}

/// The operation, as one that tells the check of streams where it stands in its graph.
Operation as_node(Operation operation, Handle stream, const Progress& progress) {
  return [operation = std::move(operation), stream, progress](Context& context) {
    check::streams::Turn& turn = *check::streams::Turn::current();
    if (turn.progress != nullptr) return operation(context);  // A graph within a graph is one node.
    turn.branch = stream;
    turn.progress = &progress;
    operation(context);
    turn.progress = nullptr;
  };
}

check::streams::StreamName name_of(Handle handle, const Stream& stream) {
  return {handle, stream.context != nullptr ? stream.context : current()};
}

thread_local int capture_mode = 0;

}  // namespace

void run_in_turn(Handle stream, Context& context, const Operation& operation) {
  const check::streams::Turn turn({stream, &context});
  operation(context);
}

Status record_if_capturing(Handle stream, const char* call, const std::function<Operation()>& make,
                           bool& recorded) {
  if (is_default(stream)) return {};
  return with_stream(stream, call, [&](Stream& found) {
    Capture* capture = found.position.active();
    if (capture == nullptr) return code::success;
    if (capture->broken) return code::capture_invalidated;
    capture->operations.push_back(make());
    found.position.progress[stream] = ++capture->recorded[stream];
    if (Operation& last = capture->operations.back(); check::is_on(check::Kind::streams))
      last = as_node(std::move(last), stream, found.position.progress);
    recorded = true;
    return code::success;
  });
}

Status CpuDriver::synchronize_context() {
  const char* call = __func__;
  return in_context(call, [&](Context& context) {
    const Status status = with_stream(nullptr, call, [&](Stream&) {
      int result = code::success;
      for (const auto& [handle, stream] : objects().streams) {
        if (stream->context == &context) {
          result = std::max(result, break_capture(stream->position, code::capture_unsupported));
        }
      }
      return result;
    });
    if (status.ok()) check::streams::host_has_waited_for_context(&context);
    return status.ok() ? context.report_fault(call) : status;
  });
}

Status CpuDriver::create_stream(int priority, Handle& out) {
  return in_context(__func__, [&](Context& context) {
    const std::lock_guard lock(objects().mutex);
    out = objects().streams.add({&context, std::clamp(priority, greatest_priority, least_priority), {}});
    return Status{};
  });
}

Status CpuDriver::destroy_stream(Handle stream) {
  const std::lock_guard lock(objects().mutex);
  if (const Stream* found = objects().streams.find(stream)) {
    Capture* capture = found->position.active();
    if (capture != nullptr && capture->origin == stream) capture->ended = true;
  }
  check::streams::forget_handle(stream);
  return objects().streams.erase(stream, __func__);
}

Status CpuDriver::stream_priority_range(int& least, int& greatest) {
  least = least_priority;
  greatest = greatest_priority;
  return {};
}

Status CpuDriver::stream_priority(Handle stream, int& out) {
  return with_stream(stream, __func__, [&](Stream& found) {
    out = found.priority;
    return code::success;
  });
}

Status CpuDriver::stream_context(Handle stream, Handle& out) {
  return with_stream(stream, __func__, [&](Stream& found) {
    out = found.context;
    return out != nullptr ? code::success : code::invalid_handle;
  });
}

Status CpuDriver::query_stream(Handle stream) { return wait_for_stream(stream, __func__); }
Status CpuDriver::synchronize_stream(Handle stream) { return wait_for_stream(stream, __func__); }

Status CpuDriver::wait_event(Handle stream, Handle event) {
  return with_stream_and_event(stream, event, __func__, [&](Stream& waiter, const Event& awaited) {
    const Position& from = awaited.position;
    if (from.active() == nullptr) {
      check::streams::wait_event(name_of(stream, waiter), event);
      return code::success;
    }
    if (is_default(stream)) return break_capture(from, code::capture_unsupported);
    Position& to = waiter.position;
    if (to.active() == nullptr) to = {from.capture, {}};
    if (to.capture != from.capture) return break_capture(to, code::capture_merge);
    for (const auto& [source, count] : from.progress)
      to.progress[source] = std::max(to.progress[source], count);
    return code::success;
  });
}

Status CpuDriver::queue_callback(Handle stream, void (*callback)(void*), void* data) {
  return submit(stream, __func__, [=](Context& context) {
    // It may tell the host that the stream has got this far.
    check::streams::host_has_waited_for_stream({stream, &context});
    callback(data);
  });
}

Status CpuDriver::create_event(EventFlags flags, Handle& out) {
  if (flags.interprocess) return failure(code::not_supported, __func__, "cpu events stay in their process");
  return in_context(__func__, [&](Context& context) {
    const std::lock_guard lock(objects().mutex);
    out = objects().events.add({&context, flags.timing, {}, {}});
    return Status{};
  });
}

Status CpuDriver::destroy_event(Handle event) {
  const std::lock_guard lock(objects().mutex);
  check::streams::forget_handle(event);
  return objects().events.erase(event, __func__);
}

Status CpuDriver::record_event(Handle event, Handle stream) {
  return with_stream_and_event(stream, event, __func__, [&](const Stream& source, Event& found) {
    const bool is_captured = source.position.active() != nullptr;
    if (!is_captured) check::streams::record_event(event, name_of(stream, source));
    found.position = is_captured ? source.position : Position{};
    found.time.reset();
    if (found.timing && !is_captured) found.time = std::chrono::steady_clock::now();
    return code::success;
  });
}

Status CpuDriver::query_event(Handle event) { return wait_for_event(event, __func__); }
Status CpuDriver::synchronize_event(Handle event) { return wait_for_event(event, __func__); }

Status CpuDriver::elapsed_ms(Handle start, Handle end, float& out) {
  const std::lock_guard lock(objects().mutex);
  const Event* first = objects().events.find(start);
  const Event* last = objects().events.find(end);
  if (first == nullptr || last == nullptr || !first->time || !last->time) {
    return failure(code::invalid_handle, __func__, "both events must have timing, and have been recorded");
  }
  out = std::chrono::duration<float, std::milli>(*last->time - *first->time).count();
  return {};
}

Status CpuDriver::begin_capture(Handle stream) {
  if (is_default(stream))
    return failure(code::capture_unsupported, __func__, "a default stream cannot be captured");
  return with_stream(stream, __func__, [&](Stream& found) {
    if (found.position.active() != nullptr) return code::illegal_state;
    found.position = {std::make_shared<Capture>(), {}};
    found.position.capture->origin = stream;
    return code::success;
  });
}

Status CpuDriver::end_capture(Handle stream, Handle& out) {
  return with_stream(stream, __func__, [&](Stream& found) {
    Capture* capture = found.position.active();
    if (capture == nullptr) return code::illegal_state;
    if (capture->origin != stream) return break_capture(found.position, code::capture_unmatched);
    capture->ended = true;
    Graph operations = std::move(capture->operations);
    if (capture->broken) return code::capture_invalidated;
    if (found.position.progress != capture->recorded) return code::capture_unjoined;
    out = objects().graphs.add(std::move(operations));
    return code::success;
  });
}

Status CpuDriver::is_capturing(Handle stream, bool& out) {
  out = false;
  if (is_default(stream)) return {};
  return with_stream(stream, __func__, [&](Stream& found) {
    out = found.position.active() != nullptr;
    return code::success;
  });
}

Status CpuDriver::exchange_capture_mode(int& mode) {
  std::swap(mode, capture_mode);
  return {};
}

Status CpuDriver::launch_graph(Handle graph, Handle stream) {
  std::unique_lock lock(objects().mutex);
  const std::shared_ptr<const Graph> operations = objects().graphs.share(graph);
  lock.unlock();
  if (!operations) return failure(code::invalid_handle, __func__);
  return submit(stream, __func__, [operations](Context& context) {
    for (const Operation& operation : *operations) operation(context);
  });
}

Status CpuDriver::destroy_graph(Handle graph) {
  const std::lock_guard lock(objects().mutex);
  return objects().graphs.erase(graph, __func__);
}

}  // namespace oro::backends::cpu
