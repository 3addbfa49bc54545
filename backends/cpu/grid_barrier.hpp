// Where the blocks of a cooperative launch meet, each on a host thread of its own.
#pragma once

#include <cstdint>

#include "base/mutex.hpp"

namespace oro::backends::cpu {

class GridBarrier {
 public:
  /// A block that waits calls `meanwhile` now and then.
  GridBarrier(std::uint64_t blocks, std::function<void()> meanwhile)
      : meanwhile_(std::move(meanwhile)), remaining_(blocks) {}

  /// False if the launch was abandoned.
  bool arrive_and_wait() {
    std::unique_lock lock(mutex_);
    const std::uint64_t round = round_;
    ++arrived_;
    release_if_complete();
    changed_.wait(lock, [&] { return round_ != round || abandoned_; }, meanwhile_);
    return !abandoned_;
  }

  /// A block that has ended counts as arrived from then on.
  void leave() {
    const std::lock_guard lock(mutex_);
    --remaining_;
    release_if_complete();
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    changed_.notify_all();
  }

 private:
  void release_if_complete() {
    if (arrived_ != remaining_) return;
    arrived_ = 0;
    ++round_;
    changed_.notify_all();
  }

  const std::function<void()> meanwhile_;
  base::Mutex<base::Rank::cpu_grid_barrier> mutex_;
  base::Condition changed_;
  std::uint64_t remaining_;
  std::uint64_t arrived_ = 0;
  std::uint64_t round_ = 0;
  bool abandoned_ = false;
};

}  // namespace oro::backends::cpu
