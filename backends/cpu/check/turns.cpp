#include "cpu/check/turns.hpp"

#include <algorithm>

namespace oro::backends::cpu::check {

bool Turns::wait_for(std::uint64_t ticket, const std::function<void()>& meanwhile) {
  if (is_due(ticket)) return !is_abandoned();
  std::unique_lock lock(mutex_);
  condition_of(ticket).wait(lock, [&] { return is_due(ticket); }, meanwhile);
  return !is_abandoned();
}

void Turns::pass_on() {
  std::unique_lock lock(mutex_);
  base::Condition& next = condition_of(++current_);
  lock.unlock();
  next.notify_all();
}

void Turns::abandon() {
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  for (base::Condition& condition : came_) condition.notify_all();
}

void Turns::note_times(Duration ahead, Duration in_turn) {
  // What waking the next block's thread takes, and bringing the history to its core.
  constexpr Duration handover{50};
  // Bounded, so that one slow block is soon forgotten.
  const float gain = std::clamp((ahead - in_turn / 4) / handover - 1, -1.0F, 4.0F);
  gain_.store((7 * gain_.load(std::memory_order_relaxed) + gain) / 8, std::memory_order_relaxed);
}

}  // namespace oro::backends::cpu::check
