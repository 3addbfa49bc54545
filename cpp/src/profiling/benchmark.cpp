#include <algorithm>
#include <chrono>

#include "orochi_py/memory.hpp"
#include "orochi_py/profiling.hpp"
#include "stream/stream.hpp"

namespace oro {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr Milliseconds warm_up{25}, measured{100};
constexpr double fewest_runs = 5, most_runs = 2000;

Lease context_of(const StreamRef& stream) {
  const Queue queue = Queue::of(stream, nullptr);
  if (queue.is_being_captured())
    throw std::invalid_argument("the stream is being captured, so its work is recorded and cannot be timed");
  return queue.context;
}

/// Filling it before a run empties the cache. It also keeps the device busy while the host queues the run, so
/// that the events do not take in the host's time. Closed if there is no cache, or no room.
Buffer make_filler(ContextImpl& context, const StreamRef& stream) try {
  if (context.backend.traits.runs_on_host) return {};
  AllocationOptions options;
  options.context = &context;
  options.stream = stream;
  options.pooled = false;
  constexpr std::int64_t caches = 5;
  const std::int64_t size = caches * context.device.attribute(DeviceAttribute::l2_cache_size);
  return size > 0 ? empty({size}, DType{}, options) : Buffer();
} catch (const OutOfMemoryError&) {
  return {};
}

class Bench {
 public:
  Bench(const std::function<void()>& function, const StreamRef& stream, ContextImpl& context)
      : function_(function), stream_(stream), context_(context), filler_(make_filler(context, stream)) {}

  /// The device's time for each of that many runs.
  std::vector<double> run(std::size_t runs) {
    while (events_.size() < 2 * runs) events_.push_back(Event::create(&context_, {true, false}));
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < runs; ++i) {
      if (constexpr char zero = 0; !filler_.closed()) filler_.fill(&zero, stream_);
      events_[2 * i]->record(stream_);
      function_();
      events_[2 * i + 1]->record(stream_);
    }
    events_[2 * runs - 1]->synchronize();
    wall_time_ = (std::chrono::steady_clock::now() - start) / runs;
    std::vector<double> times(runs);
    for (std::size_t i = 0; i < runs; ++i) times[i] = events_[2 * i + 1]->elapsed_ms(*events_[2 * i]);
    return times;
  }

  /// Going by the last runs.
  std::size_t runs_in(Milliseconds time, double fewest) const {
    return static_cast<std::size_t>(std::clamp(time / wall_time_, fewest, most_runs));
  }

 private:
  const std::function<void()>& function_;
  const StreamRef& stream_;
  ContextImpl& context_;
  const Buffer filler_;
  std::vector<Ref<Event>> events_;
  Milliseconds wall_time_{};
};

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double above = sorted[std::min(below + 1, sorted.size() - 1)];
  return sorted[below] + (place - static_cast<double>(below)) * (above - sorted[below]);
}

}  // namespace

Timing benchmark(const std::function<void()>& function, const StreamRef& stream) {
  if (!function) throw std::invalid_argument("the function to time is empty");
  const Lease context = context_of(stream);
  function();  // It may compile, and gets the first claim on memory.
  Bench bench(function, stream, *context);
  bench.run(1);
  bench.run(bench.runs_in(warm_up, 1));
  std::vector<double> times = bench.run(bench.runs_in(measured, fewest_runs));
  std::sort(times.begin(), times.end());
  const double median = quantile(times, 0.5);
  const double spread = median > 0 ? (quantile(times, 0.75) - quantile(times, 0.25)) / median : 0;
  return {median, times.front(), spread, static_cast<int>(times.size())};
}

}  // namespace oro
