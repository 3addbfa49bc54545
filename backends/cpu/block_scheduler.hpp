// Runs one block at a time on one host thread, and completes its barriers and warp operations.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "cpu/grid.hpp"
#include "cpu/grid_barrier.hpp"
#include "cpu/kernel_stack.hpp"
#include "cpu/limits.hpp"
#include "driver.hpp"

namespace oro::backends::cpu {

namespace check {
class BlockCheck;
}

class BlockScheduler {
 public:
  /// Made on first use and destroyed when the thread exits. Throws std::bad_alloc, as `run` may.
  static BlockScheduler& of_this_thread();

  /// `grid_barrier` is null unless the launch is cooperative.
  void prepare(const Kernel& kernel, const Launch& launch, GridBarrier* grid_barrier);
  /// After `prepare`. The blocks are checked for as long as the caller keeps the result.
  std::unique_ptr<check::BlockCheck> watch(check::LaunchCheck& checks);
  /// False if the block failed, and then `fault` says why.
  bool run(std::uint64_t block_index) {
    return watcher_ ? run_watched(block_index) : run_threads(block_index);
  }
  /// Empty if the block only stopped because another one failed.
  std::string fault() const;

 private:
  using Lanes = std::uint64_t;

  struct Thread {
    abi::Request request{};
    Lanes mask = 0;
    bool mask_is_for_halves = false;
    std::uint64_t reply = 0;
    KernelStack::Fiber fiber;
  };

  struct Warp {
    Lanes alive = 0;     ///< Not yet exited, started or not.
    Lanes gathered = 0;  ///< Waiting in a warp operation.
  };

  BlockScheduler();
  bool run_threads(std::uint64_t block_index);
  bool run_watched(std::uint64_t block_index);
  [[gnu::always_inline]] inline bool start_next();
  [[gnu::always_inline]] inline bool resume_next();
  bool accept_request(unsigned thread);
  void mark_exited(unsigned first, unsigned end);
  void wake(unsigned thread, std::uint64_t reply);
  bool complete_warp_operation(unsigned warp, unsigned lane, Lanes among = ~Lanes{0});
  bool complete_after_all_have_stopped();
  bool complete_in_one_half();
  bool complete_barrier();
  bool fail(std::string why);
  bool fail_as_deadlocked();
  std::string describe_wait(unsigned thread) const;

  unsigned warp_size() const { return 1U << warp_shift_; }
  unsigned warp_of(unsigned thread) const { return thread >> warp_shift_; }
  unsigned lane_of(unsigned thread) const { return thread & (warp_size() - 1); }

  abi::Block block_{};
  KernelStack stack_;
  void (*run_)(abi::Block*) = nullptr;
  GridBarrier* grid_barrier_ = nullptr;
  check::BlockCheck* watcher_ = nullptr;
  unsigned thread_count_ = 0;
  unsigned warp_shift_ = 0;
  std::string fault_;

  unsigned started_ = 0;
  unsigned alive_ = 0;
  std::vector<Thread> threads_;
  std::array<Warp, limits::threads_per_block / limits::least_warp_size> warps_;
  std::array<std::uint16_t, limits::threads_per_block> ready_{};  ///< A ring.
  unsigned ready_begin_ = 0;
  unsigned ready_end_ = 0;
  std::vector<unsigned> at_barrier_;
  std::vector<unsigned> sleeping_;
};

}  // namespace oro::backends::cpu
