// The same jobs through the C++ core. Every timing function gives nanoseconds a call.
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <orochi_py/orochi_py.hpp>
#include <thread>
#include <vector>

#include "common.hpp"

namespace {

constexpr oro::DType float32 = oro::dtype_of<float>();

oro::Kernel& axpy() {
  static auto* kernel = oro::Program::create(axpy_source)->kernel("axpy").detach();
  return *kernel;
}

/// What one thread works on.
struct Workbench {
  oro::Buffer y = oro::zeros({axpy_count}, float32), x = oro::zeros({axpy_count}, float32);
  oro::Launcher launcher{&axpy(), {axpy_grid, axpy_block}};
  oro::Ref<oro::Stream> stream = oro::Stream::create();
  oro::Ref<oro::Event> event = oro::Event::create();

  double time(int job, long calls) const {
    switch (job) {
      case 0:
        return nanoseconds_per_call(calls, [&] { launcher(y, x, 2.0F, axpy_count); });
      case 1:
        return nanoseconds_per_call(calls, [] { oro::current_context(); });
      case 2:
        return nanoseconds_per_call(calls, [&] { oro::pointer_info(y.address()); });
      case 3:
        return nanoseconds_per_call(calls, [] { oro::empty({1024}, float32); });
      default:
        return nanoseconds_per_call(calls, [&] { stream->record(*event); });
    }
  }
};

Workbench* shared = nullptr;
oro::Graph* graph = nullptr;
auto& live = *new std::vector<oro::Buffer>;

}  // namespace

extern "C" {

void prepare(oro::Address y, oro::Address x) {
  shared = new Workbench;
  for (auto [buffer, address] : {std::pair(&shared->y, y), std::pair(&shared->x, x)}) {
    oro::ForeignMemory memory;
    memory.layout = {address, float32, {axpy_count}, {}};
    if (address) *buffer = oro::adopt(memory);
  }
  graph = oro::Graph::begin_capture(*shared->stream).detach();
  const oro::Launcher recorded(&axpy(), {axpy_grid, axpy_block, shared->stream});
  for (int i = 0; i < graph_kernels; ++i) recorded(shared->y, shared->x, 2.0F, axpy_count);
  graph->end_capture();
}

/// `job` is 0 to 4: launch, current context, pointer, allocate, record.
double time_job(long calls, int job) { return shared->time(job, calls); }

double time_graph(long calls) {
  const oro::StreamRef stream = shared->stream;
  return nanoseconds_per_call(calls, [&] { graph->launch(stream); });
}

/// The threads share the context and the kernel, and each has buffers of its own.
double time_job_on_threads(long calls, int job, int count) {
  std::vector<double> taken(count);
  std::vector<std::thread> threads;
  std::atomic<int> waiting{count};
  for (double& result : taken) {
    threads.emplace_back([&] {
      const oro::CurrentContext current(oro::device().primary_context());
      const Workbench own;
      for (--waiting; waiting > 0;) std::this_thread::yield();
      result = own.time(job, calls);
    });
  }
  for (std::thread& thread : threads) thread.join();
  return std::accumulate(taken.begin(), taken.end(), 0.0) / count;
}

void keep_buffers(std::size_t count) {
  live.resize(std::min(count, live.size()));
  while (live.size() < count) live.push_back(oro::empty({1024}, float32));
}

std::size_t heap_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }
}
