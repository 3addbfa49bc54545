#include "stream/gate.hpp"

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/undo.hpp"
#include "runtime/process.hpp"

namespace oro {

void CaptureGate::enter_slowly() noexcept {
  state_.fetch_sub(1, std::memory_order_relaxed);
  const Blocking blocking;
  const base::CallerScope uninterrupted(base::Caller::absent);
  for (base::Poller poller;; poller.pause()) {
    // It gives way to a thread that wants to close, but not for ever: that one may be waiting for our other
    // pass.
    const bool has_given_way = poller.waited() > std::chrono::milliseconds(1);
    std::uint32_t state = state_.load(std::memory_order_relaxed);
    if (state < (has_given_way ? closed : wanted) &&
        state_.compare_exchange_weak(state, state + 1, std::memory_order_acquire)) {
      return;
    }
  }
}

CaptureGate::Closed::Closed(std::vector<CaptureGate*> gates) : gates_(std::move(gates)) {
  if (try_close()) return;
  const Undo no_longer_wanted([&] {
    for (CaptureGate* gate : gates_) gate->state_.fetch_and(~wanted);
  });
  base::Poller poller;
  do {
    for (CaptureGate* gate : gates_) gate->state_.fetch_or(wanted);
    poller.pause();
  } while (!try_close());
}

// All or none, since a thread with a pass of one may need a pass of the next.
bool CaptureGate::Closed::try_close() {
  const auto in_use = std::find_if_not(gates_.begin(), gates_.end(), [](CaptureGate* gate) {
    std::uint32_t unused = gate->state_.load(std::memory_order_relaxed) & wanted;
    return gate->state_.compare_exchange_strong(unused, unused | closed, std::memory_order_acquire);
  });
  if (in_use != gates_.end()) open(in_use - gates_.begin());
  return in_use == gates_.end();
}

void CaptureGate::Closed::open(std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) gates_[i]->state_.fetch_and(~closed, std::memory_order_release);
}

}  // namespace oro
