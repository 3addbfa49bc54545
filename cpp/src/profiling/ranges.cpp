#include "common/ranges.hpp"

#include "orochi_py/profiling.hpp"
#include "runtime/process.hpp"

namespace oro {
namespace {

struct Listeners {
  backends::RangeApi nvtx = backends::open_nvtx(), roctx = backends::open_roctx();
};

std::atomic<const Listeners*> found_listeners{nullptr};

// With no lock, which a fork could inherit. Threads that meet here find the same libraries.
[[gnu::cold, gnu::noinline]] const Listeners& find_listeners() {
  const Blocking blocking;
  auto made = std::make_unique<const Listeners>();
  if (const Listeners* first = nullptr; !found_listeners.compare_exchange_strong(first, made.get()))
    return *first;
  const Listeners& found = *made.release();
  for (const auto* api : {&found.nvtx, &found.roctx}) {
    if (!api->problem.empty()) warn(host::Warning::release, api->problem);
  }
  return found;
}

const Listeners& listeners() {
  const Listeners* known = found_listeners.load(std::memory_order_acquire);
  return known ? *known : find_listeners();
}

}  // namespace

void push_range(const char* name) {
  const auto& [nvtx, roctx] = listeners();
  if (nvtx.push) nvtx.push(name);
  if (roctx.push) roctx.push(name);
}

void pop_range() noexcept {
  const Listeners* known = found_listeners.load(std::memory_order_acquire);
  if (known && known->roctx.pop) known->roctx.pop();
  if (known && known->nvtx.pop) known->nvtx.pop();
}

RangeId start_range(const char* name) {
  const auto& [nvtx, roctx] = listeners();
  return {nvtx.start ? nvtx.start(name) : 0, roctx.start ? roctx.start(name) : 0};
}

void end_range(RangeId range) noexcept {
  const Listeners* known = found_listeners.load(std::memory_order_acquire);
  if (known && known->roctx.end) known->roctx.end(range.roctx);
  if (known && known->nvtx.end) known->nvtx.end(range.nvtx);
}

}  // namespace oro
