// The threads that move host memory for the transfer engine. They start at the first large copy.
#pragma once

#include <cstddef>
#include <functional>

namespace oro {

class Crew {
 public:
  /// How many threads one transfer may use: OROCHI_COPY_THREADS, or what the cores allow.
  static unsigned size();

  /// Runs `job` on several threads at once, and waits for them all when it goes.
  class Shift {
   public:
    Shift(std::function<void()> job, std::size_t threads_wanted);
    Shift(const Shift&) = delete;
    Shift& operator=(const Shift&) = delete;
    ~Shift();

    /// No thread was free, or none could be started, so the job is not running.
    bool is_empty() const { return empty_; }

   private:
    friend class Crew;
    std::function<void()> job_;
    unsigned unclaimed_ = 0;
    unsigned unfinished_ = 0;
    bool empty_ = true;
  };

 private:
  struct State;
  static State& state();
  static void work();
};

/// Spins briefly, then lets other threads have the core.
class Backoff {
 public:
  void pause();

 private:
  unsigned spins_ = 0;
};

}  // namespace oro
