// The one pool of worker threads, for the transfer engine and the cpu back end. They start on first need, and
// a forked child starts its own. Work must not throw.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace oro::base {

/// Calls `work` on this thread and on up to `helpers` workers, and returns when all those calls have. Workers
/// join only while a core is free, so one call alone must be able to finish the job. While this thread
/// waits for the workers, it calls `meanwhile` now and then.
void share_work(std::uint64_t helpers, const std::function<void()>& work,
                const std::function<void()>& meanwhile = {});

class ThreadPool;

/// Runs `work` on several workers at once, none of which waits its turn, and waits for them all when it goes.
class Workers {
 public:
  static constexpr std::size_t no_limit = SIZE_MAX;

  /// Takes `wanted` workers, or as many as keep the pool's busy ones within `limit`.
  Workers(std::function<void()> work, std::size_t wanted, std::size_t limit);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Waits for them now, and calls `meanwhile` now and then.
  void finish(const std::function<void()>& meanwhile);
  /// How many run it. Also fewer than were wanted if the system refused a thread.
  std::size_t count() const { return count_; }

 private:
  friend class ThreadPool;
  struct Job {
    const std::function<void()>& work;
    std::size_t unclaimed = 0;
    std::size_t running = 0;
  };

  const std::function<void()> work_;
  Job job_{work_};
  std::size_t count_ = 0;
};

}  // namespace oro::base
