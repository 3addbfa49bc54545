// Hands out a launch's blocks in order, to the caller alone or to the thread pool as well.
#include "cpu/grid.hpp"

#include <algorithm>
#include <chrono>

#include "base/thread_pool.hpp"
#include "cpu/block_scheduler.hpp"
#include "cpu/check/block_check.hpp"
#include "cpu/host.hpp"
#include "cpu/preemption.hpp"

namespace oro::backends::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<float, std::nano>;

/// Waking a worker takes about this long, so a shorter launch is better off without.
constexpr Nanoseconds worth_sharing{50'000};

class Grid {
 public:
  Grid(const Launch& launch, check::LaunchCheck* checks)
      : launch_(launch),
        checks_(checks),
        kernel_(*static_cast<Kernel*>(launch.function)),
        blocks_(volume(launch.grid)) {
    if (base::is_interruptible()) preemption_.emplace(reinterpret_cast<Address>(kernel_.entry->run));
  }

  bool was_interrupted() const { return preemption_ && preemption_->is_stopped(); }

  std::string take_fault() { return std::move(fault_); }

  void run_independent_blocks() {
    if (blocks_ == 1 || core_count() == 1)
      return with_scheduler(nullptr, [&](auto& own) { run_blocks(own, 0, blocks_); });
    if (checks_ != nullptr) return run_checked_blocks();

    // The kernel's last launch predicts this one. If that was too hopeful, help is called later.
    const float per_thread = std::max(kernel_.nanoseconds_per_thread.load(std::memory_order_relaxed), 0.5F);
    if (Nanoseconds(per_thread * threads_in(blocks_)) < worth_sharing) work(worth_sharing);
    if (next_ < blocks_ && !failed_)
      base::share_work(blocks_ - next_ - 1, [this] { work(Nanoseconds::max()); }, while_waiting());
  }

  /// Shared memory is thread-local, so blocks that must all be alive at once need a host thread each.
  void run_cooperating_blocks() {
    GridBarrier barrier(blocks_, while_waiting());
    const auto run_block = [&](std::uint64_t index) {
      // No block starts before all can, or it might spin on one that never comes.
      if (barrier.arrive_and_wait())
        with_scheduler(&barrier, [&](auto& own) { run_blocks(own, index, index + 1); });
      failed_ ? barrier.abandon() : barrier.leave();
    };
    base::Workers workers([&] { run_block(1 + next_++); }, blocks_ - 1, base::Workers::no_limit);
    if (workers.count() != blocks_ - 1) {
      fail("to start a host thread for each block");
      barrier.abandon();
    }
    run_block(0);
    workers.finish(while_waiting());
  }

 private:
  /// One at a time, as each waits for those before it.
  void run_checked_blocks() {
    const auto run_while = [this](bool is_shared) {
      with_scheduler(nullptr, [&](BlockScheduler& own) {
        for (std::uint64_t index = 0; !failed_ && checks_->turns().is_sharing_worthwhile() == is_shared &&
                                      (index = next_++) < blocks_;) {
          run_blocks(own, index, index + 1);
        }
      });
    };
    while (next_ < blocks_ && !failed_) {
      run_while(false);
      if (next_ < blocks_ && !failed_)
        base::share_work(blocks_ - next_ - 1, [&] { run_while(true); }, while_waiting());
    }
  }

  bool is_over() {
    if (preemption_ && preemption_->should_stop()) fail("");
    return failed_;
  }

  std::function<void()> while_waiting() {
    if (!preemption_) return {};
    return [this] { is_over(); };
  }

  float threads_in(std::uint64_t blocks) const {
    return static_cast<float>(blocks) * static_cast<float>(volume(launch_.block));
  }

  /// Runs blocks until none is left or the time is up, and notes how fast they went.
  void work(Nanoseconds patience) {
    with_scheduler(nullptr, [&](BlockScheduler& scheduler) {
      const Clock::time_point start = Clock::now();
      Nanoseconds elapsed{0};
      std::uint64_t done = 0;
      for (std::uint64_t count = 0; elapsed < patience && (count = run_next_blocks(scheduler)) != 0;
           done += count) {
        elapsed = Clock::now() - start;
      }
      if (done != 0)
        kernel_.nanoseconds_per_thread.store(elapsed.count() / threads_in(done), std::memory_order_relaxed);
    });
  }

  template <class Action>
  void with_scheduler(GridBarrier* barrier, Action action) {
    try {
      const Preemption::Runner runner(preemption_ ? &*preemption_ : nullptr);
      BlockScheduler& scheduler = BlockScheduler::of_this_thread();
      scheduler.prepare(kernel_, launch_, barrier);
      if (checks_ == nullptr) return action(scheduler);
      const auto watcher = scheduler.watch(*checks_);
      action(scheduler);
    } catch (const std::bad_alloc&) {
      fail("for lack of memory for its threads' stacks");
    }
  }

  /// Takes a share of what is left, so that shares shrink towards the end. Gives how many it took.
  std::uint64_t run_next_blocks(BlockScheduler& scheduler) {
    const std::uint64_t taken = next_.load(std::memory_order_relaxed);
    if (taken >= blocks_ || failed_) return 0;
    const std::uint64_t share = std::clamp<std::uint64_t>((blocks_ - taken) / 8 / core_count(), 1, 256);
    const std::uint64_t first = next_.fetch_add(share);
    if (first >= blocks_) return 0;
    const std::uint64_t end = std::min(first + share, blocks_);
    run_blocks(scheduler, first, end);
    return end - first;
  }

  void run_blocks(BlockScheduler& scheduler, std::uint64_t first, std::uint64_t end) {
    for (std::uint64_t index = first; index < end && !is_over(); ++index) {
      if (!scheduler.run(index)) fail(scheduler.fault());
    }
  }

  void fail(const std::string& how) {
    if (!failed_.exchange(true) && !was_interrupted())
      fault_ = "kernel " + demangled(kernel_.symbol) + " failed " + how;
    if (checks_ != nullptr) checks_->turns().abandon();
  }

  const Launch& launch_;
  check::LaunchCheck* const checks_;
  Kernel& kernel_;
  const std::uint64_t blocks_;
  std::optional<Preemption> preemption_;
  std::atomic<bool> failed_{false};
  std::string fault_;  ///< Written by the thread that set `failed_`.
  alignas(64) std::atomic<std::uint64_t> next_{0};
};

std::string run(const Launch& launch, check::LaunchCheck* checks) {
  if (Preemption::is_paused_here())
    return "a signal handler cannot launch a kernel in the middle of its thread's launch";
  Grid grid(launch, checks);
  launch.cooperative ? grid.run_cooperating_blocks() : grid.run_independent_blocks();
  if (grid.was_interrupted()) throw host::Interrupted();
  return grid.take_fault();
}

}  // namespace

void run_grid(const Launch& launch, Context& context) {
  if (std::string fault = run(launch, nullptr); !fault.empty()) context.record_fault(std::move(fault));
}

std::string run_grid_with(check::LaunchCheck& checks, const Launch& launch) { return run(launch, &checks); }

}  // namespace oro::backends::cpu
