// Ctrl-C for a launch, which runs on the thread that must answer it, and may never end by itself.
//
// A watchdog thread nudges the launching thread every few hundredths of a second. If the nudge finds it in
// the kernel's own code, where it holds no lock of the C library, the kernel is paused and the host is asked.
// After an interruption each thread of the launch is stopped in the same way.
#pragma once

#include <atomic>
#include <chrono>
#include <vector>

#include "base/signals.hpp"

namespace oro::backends::cpu {

class Preemption {
 public:
  /// On the launching thread, for as long as the launch runs. `code` is any instruction of the kernel.
  explicit Preemption(Address code);
  Preemption(const Preemption&) = delete;
  Preemption& operator=(const Preemption&) = delete;
  ~Preemption();

  /// Makes a thread one that runs the launch's blocks. Null does nothing.
  class Runner {
   public:
    explicit Runner(Preemption* launch);
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;
    ~Runner();

   private:
    Preemption* launch_;
  };

  /// The launch that the thread is a Runner of, if any. These two and `is_stopped` suit a signal handler.
  static Preemption* of_this_thread();
  bool may_pause_at(Address instruction) const {
    return instruction >= code_begin_ && instruction < code_end_;
  }

  bool is_stopped() const { return is_stopped_.load(std::memory_order_relaxed); }
  /// Whether the launch is to stop. On the launching thread it first asks the host, if that is due.
  bool should_stop() {
    if (is_due_.load(std::memory_order_relaxed)) ask_host();
    return is_stopped();
  }

  /// Whether the host's signal handlers are running on this thread in the middle of a launch.
  static bool is_paused_here();

 private:
  friend class Watchdog;
  using Clock = std::chrono::steady_clock;

  void ask_host();

  const Address code_;
  const base::ThreadId launcher_ = base::this_thread_id();
  std::atomic<Address> code_begin_{0}, code_end_{0};
  std::atomic<bool> is_due_{false}, is_asking_{false}, is_stopped_{false};
  // Under the watchdog's mutex.
  std::vector<base::ThreadId> workers_;
  Clock::time_point next_question_;
};

}  // namespace oro::backends::cpu
