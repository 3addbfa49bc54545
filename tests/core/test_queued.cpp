// Work that runs later than its call: graphs, callbacks, and the frees that must wait for them.
#include <poll.h>

#include <set>
#include <thread>

#include "check.hpp"
#include "cuda/control.h"

using namespace oro;
using namespace check;

namespace {

void hold(const Stream& stream, bool held) {
  CHECK(cuda_standin_hold(reinterpret_cast<void*>(stream.handle()), nullptr, held) == 0);
}

}  // namespace

TEST(a_graph_keeps_what_it_recorded) {
  const Ref<Stream> stream = Stream::create();
  const DeviceSpan<int> result(4);
  const auto calls = std::make_shared<std::atomic<int>>(0);
  Ref<Graph> graph;
  {
    const DeviceSpan<int> scratch(std::vector<int>{1, 2, 3, 4});
    const Launcher add(add_kernel(), {1, 4, stream});
    graph = Graph::begin_capture(*stream);
    add(scratch, 10);
    copy(result, scratch, stream);
    stream->add_callback([calls] { ++*calls; });
    graph->end_capture();
  }
  CHECK(*calls == 0);
  for (int round = 0; round < 3; ++round) graph->launch(stream);
  stream->synchronize();
  CHECK(*calls == 3 && result.to_vector().back() == (kernels_run() ? 34 : 4));
  graph = {};
  CHECK(live("buffer") == 1 && live("module") == 0 && calls.use_count() == 1);
}

TEST(threads_capture_while_others_allocate_and_free) {
  on_threads(8, [&](int index) {
    for (int round = 0; round < 10; ++round) {
      const Ref<Stream> stream = Stream::create();
      AllocationOptions options;
      options.pooled = index % 2 == 0;
      const DeviceSpan<int> values(16, options);
      const Ref<Graph> graph = Graph::begin_capture(*stream);
      values.fill(index, stream);
      graph->end_capture();
      graph->launch(round % 2 == 0 ? stream : StreamRef());
      CHECK(values.to_vector() == std::vector<int>(16, index));
    }
  });
}

TEST(threads_launch_one_graph) {
  const Ref<Stream> stream = Stream::create();
  std::atomic<int> calls{0};
  const Ref<Graph> graph = Graph::begin_capture(*stream);
  stream->add_callback([&] { ++calls; });
  graph->end_capture();
  on_threads(8, [&](int) {
    const Ref<Stream> own = Stream::create();
    for (int round = 0; round < 20; ++round) graph->launch(own);
    own->synchronize();
  });
  CHECK(calls == 160);
}

TEST(a_capture_that_is_dropped_unfinished_gives_the_stream_back) {
  const Ref<Stream> stream = Stream::create();
  const DeviceSpan<int> values(std::vector<int>{7});
  {
    const Ref<Graph> graph = Graph::begin_capture(*stream);
    values.fill(8, stream);
  }
  CHECK(!stream->is_capturing() && values.to_vector() == std::vector<int>{7});
}

TEST(a_buffer_dropped_during_a_capture_is_freed_after_it) {
  const Ref<Stream> stream = Stream::create();
  Buffer doomed = zeros({16}, dtype_of<int>(), on(stream));
  const Ref<Graph> graph = Graph::begin_capture(*stream);
  on_threads(1, [&](int) { doomed.close(); });
  CHECK(stream->is_capturing());
  graph->end_capture();
  CHECK(live("buffer") == 0);
}

TEST(callbacks_from_many_threads_each_run_once_and_may_drop_the_last_reference) {
  const Ref<Stream> stream = Stream::create();
  std::atomic<int> calls{0};
  on_threads(8, [&](int) {
    for (int round = 0; round < 20; ++round) {
      stream->add_callback([&calls, kept = zeros({4}, dtype_of<int>(), on(stream))]() mutable {
        kept.close();
        ++calls;
      });
    }
  });
  stream->synchronize();
  CHECK(calls == 160 && live("buffer") == 0);
}

TEST(a_callback_may_not_call_the_library) {
  const Ref<Stream> stream = Stream::create();
  std::atomic<bool> refused{false};
  stream->add_callback([&] { refused = throws<std::exception>([] { Stream::create(); }, "callback"); });
  stream->synchronize();
  CHECK(refused);
}

CUDA_TEST(memory_outlives_its_last_reference_until_queued_work_has_run) {
  constexpr int threads = 6;
  const Ref<Stream> stream = Stream::create();
  const DeviceSpan<int> target(threads);
  std::vector<Buffer> sources;
  for (int index = 0; index < threads; ++index) {
    AllocationOptions options;
    options.kind = std::array{MemoryKind::device, MemoryKind::pinned, MemoryKind::managed}[index % 3];
    const std::array value{index};
    sources.push_back(to_device(host_view_of(value), options));
  }
  hold(*stream, true);
  for (int index = 0; index < threads; ++index) copy(target.subspan(index, 1), sources[index], stream);
  on_threads(threads + 1, [&](int index) {
    if (index < threads) return sources[index].close();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    hold(*stream, false);
  });
  CHECK(target.to_vector() == std::vector<int>{0, 1, 2, 3, 4, 5});
}

CUDA_TEST(threads_race_to_sweep_postponed_frees) {
  const Ref<Stream> stream = Stream::create();
  const DeviceSpan<int> target(4);
  std::vector<Buffer> doomed(40);
  for (Buffer& buffer : doomed) buffer = zeros({4}, dtype_of<int>());
  hold(*stream, true);
  for (Buffer& buffer : doomed) stream->add_callback([&buffer] { buffer.close(); });
  hold(*stream, false);
  on_threads(8, [&](int) {
    while (live("buffer") > 1) std::this_thread::yield();
  });
  stream->synchronize();
}

TEST(an_update_replaces_a_graphs_work_while_another_thread_launches_it) {
  const Ref<Stream> stream = Stream::create(), runner = Stream::create();
  const auto calls = std::make_shared<std::atomic<int>>(0);
  const auto record = [&](const Ref<Graph>& capture, int amount) {
    stream->add_callback([calls, amount] { *calls += amount; });
    capture->end_capture();
    return capture;
  };
  const Ref<Graph> graph = record(Graph::begin_capture(*stream), 1);
  std::thread launcher([&] {
    for (int i = 0; i < 50; ++i) graph->launch(runner);
  });
  for (int i = 0; i < 50; ++i) record(Graph::begin_capture(*stream, *graph), 1);
  launcher.join();
  record(Graph::begin_capture(*stream, *graph), 100);
  Graph::begin_capture(*stream, *graph);
  graph->launch(runner);
  runner->synchronize();
  CHECK(*calls == 150);
}

TEST(a_notifier_reports_each_wait_once) {
  const Ref<Stream> stream = Stream::create();
  const Ref<Notifier> notifier = Notifier::create();
  std::atomic<bool> may_go{stream->context().backend().name() == "cpu"};
  stream->add_callback([&] {
    while (!may_go) std::this_thread::yield();
  });
  const Ref<Event> event = stream->record();
  std::set<Notifier::Ticket> open;
  for (Notifier::Ticket ticket = 0; ticket < 200; ++ticket) {
    if (ticket % 2 == 0 ? notifier->watch(*stream, ticket) : notifier->watch(*event, ticket))
      open.insert(ticket);
  }
  CHECK(open.size() == (may_go ? 0 : 200) && notifier->take().empty());
  may_go = true;
  for (pollfd readable{notifier->descriptor(), POLLIN, 0}; !open.empty();) {
    CHECK(poll(&readable, 1, 10'000) == 1);
    for (const auto& [ticket, failure] : notifier->take()) CHECK(open.erase(ticket) == 1 && !failure);
  }
  stream->synchronize();
}

TEST(benchmark_warms_up_and_then_times) {
  int calls = 0;
  const Annotation range("timing");
  const Timing timing = benchmark([&] { ++calls; });
  CHECK(timing.runs >= 5 && calls > timing.runs && timing.min_ms <= timing.median_ms);
}
