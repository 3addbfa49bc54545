// The order in which the blocks of a checked launch may use what they share.
#pragma once

#include <array>
#include <atomic>
#include <chrono>

#include "base/mutex.hpp"

namespace oro::backends::cpu::check {

/// A block's first ticket is its index.
class Turns {
 public:
  using Duration = std::chrono::duration<float, std::micro>;

  explicit Turns(std::uint64_t block_count) : next_drawn_(block_count) {}

  /// A ticket that comes after all others so far.
  std::uint64_t draw() { return next_drawn_++; }
  /// False if the launch was abandoned. Calls `meanwhile`, if there is one, now and then.
  bool wait_for(std::uint64_t ticket, const std::function<void()>& meanwhile);
  /// Whether `wait_for` would return at once.
  bool is_due(std::uint64_t ticket) const { return current_ == ticket || is_abandoned(); }
  void pass_on();
  /// No turn comes any more.
  void abandon();
  bool is_abandoned() const { return is_abandoned_.load(std::memory_order_relaxed); }

  /// In a block's turn: how long it ran before that, and in it.
  void note_times(Duration ahead, Duration in_turn);
  /// Whether recent blocks ran ahead for long enough that more threads would be faster.
  bool is_sharing_worthwhile() const { return gain_.load(std::memory_order_relaxed) > 0; }

 private:
  base::Condition& condition_of(std::uint64_t ticket) { return came_[ticket % came_.size()]; }

  base::Mutex<base::Rank::cpu_check_turns> mutex_;
  std::array<base::Condition, 64> came_;
  std::atomic<std::uint64_t> current_{0}, next_drawn_;
  std::atomic<float> gain_{0};
  alignas(64) std::atomic<bool> is_abandoned_{false};  ///< Every kernel thread reads it.
};

}  // namespace oro::backends::cpu::check
