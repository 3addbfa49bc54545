#include "base/interrupt.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/mutex.hpp"
#include "base/threads.hpp"

namespace oro::base {
namespace {

using namespace std::chrono_literals;

std::atomic<const host::InterruptHooks*> installed{nullptr};
thread_local Caller caller_of_thread = Caller::present;
thread_local std::optional<std::chrono::steady_clock::time_point> deadline;

const host::InterruptHooks* hooks_of_thread() {
  const auto* hooks = installed.load(std::memory_order_acquire);
  return hooks && hooks->applies() ? hooks : nullptr;
}

bool is_shielded() { return caller_of_thread == Caller::absent || caller_of_thread == Caller::locked; }

}  // namespace

void set_interrupt_hooks(const host::InterruptHooks& hooks) {
  installed.store(&hooks, std::memory_order_release);
}

bool is_interruptible() noexcept { return !is_shielded() && (deadline || hooks_of_thread()); }

bool was_interrupted() noexcept {
  if (is_shielded()) return false;
  require_no_mutex("asking the host whether it was interrupted");
  if (deadline && std::chrono::steady_clock::now() > *deadline) return true;
  const auto* hooks = hooks_of_thread();
  const CallerScope of_the_handlers(Caller::present);
  return hooks && hooks->interrupted();
}

CallerScope::CallerScope(Caller caller) noexcept : of_thread_(caller_of_thread), before_(of_thread_) {
  if (before_ != Caller::locked || caller == Caller::present) of_thread_ = caller;
}

bool has_caller() noexcept { return caller_of_thread == Caller::present; }

TimeLimit::TimeLimit(std::chrono::nanoseconds most) noexcept
    : before_(std::exchange(deadline, std::chrono::steady_clock::now() + most)) {}

TimeLimit::~TimeLimit() { deadline = before_; }

void Poller::pause() {
  now_ = Clock::now();
  if (start_ == Clock::time_point()) start_ = now_;
  // The first time is early, so that an interruption which is already known ends a row of waits quickly.
  const bool is_first = last_asked_ == Clock::time_point();
  if (is_first ? waited() >= 2ms : now_ - last_asked_ >= interrupt_interval) {
    throw_if_interrupted();
    last_asked_ = now_;
  }
  const std::chrono::nanoseconds gap = std::min<std::chrono::nanoseconds>(waited() / 64, 1ms);
  constexpr auto worth_sleeping = 200us;
  if (gap >= worth_sleeping || !may_spin_) return sleep_for(std::max<std::chrono::nanoseconds>(gap, 1us));
  for (Backoff backoff; Clock::now() - now_ < gap;) backoff.pause();
}

}  // namespace oro::base
