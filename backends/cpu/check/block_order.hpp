// Which earlier accesses of a launch the running thread comes after, whatever order the threads ran in.
//
// A block's clock ticks at each barrier, warp operation and fence. Barriers and whole warps keep one time
// each. All else is Knowledge: a fence makes it of what its thread has done and seen, an atomic or volatile
// write leaves that at its address, and an atomic or volatile read picks it up.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "cpu/check/knowledge.hpp"
#include "orochi_py/vocabulary.hpp"

namespace oro::backends::cpu::check {

/// A block takes a new number after each grid barrier: its index, plus the grid's size for each so far.
using BlockNumber = std::uint32_t;

/// What has been left at each address.
using Releases = std::unordered_map<Address, Knowledge>;

class BlockOrder {
 public:
  /// `of_grid` is shared by the blocks of the launch, and used only for global memory.
  BlockOrder(Releases& of_grid, unsigned thread_count, unsigned warp_size);

  /// Blocks with a number below `first_concurrent` have ended.
  void begin(BlockNumber number, BlockNumber first_concurrent);
  void switch_to(unsigned thread) { thread_ = thread; }

  BlockNumber block() const { return block_; }
  unsigned thread() const { return thread_; }
  unsigned warp_of(unsigned thread) const { return thread >> warp_shift_; }
  Time now() const { return now_; }
  /// Whether the whole block comes after its own accesses of that time.
  bool is_before_barrier(Time time) const { return time < barrier_time_; }
  bool comes_after(BlockNumber block, unsigned thread, Time time) const {
    if (block == block_ ? thread == thread_ || time < barrier_time_ : block < first_concurrent_) return true;
    return comes_after_by_more(block, thread, time);
  }
  /// Whether a write of the running thread would now tell of earlier accesses.
  bool has_fenced(bool is_shared) const;

  void note_global_write() { threads_[thread_].unfenced_write_time = now_; }
  void tick() { ++now_; }
  void block_barrier();
  /// `is_whole` if the lanes are all of the warp that have not exited.
  void warp_barrier(unsigned warp, std::uint64_t lanes, bool is_whole);
  void fence(bool reaches_grid);
  void acquire(Address address, bool is_shared);
  void release(Address address, bool is_shared);

 private:
  struct Thread {
    Knowledge seen;
    Knowledge fenced_for_block, fenced_for_grid;
    Time unfenced_write_time = 0;
  };

  bool comes_after_by_more(BlockNumber block, unsigned thread, Time time) const;

  Releases& of_grid_;
  Releases of_block_;
  const unsigned warp_shift_;
  BlockNumber block_ = 0, first_concurrent_ = 0;
  unsigned thread_ = 0;
  Time now_ = 1, barrier_time_ = 0;
  std::array<Time, 32> warp_times_{};
  std::vector<Thread> threads_;
  bool threads_know_more_ = false;  ///< Than the two below, which are as of the last barrier.
  Knowledge seen_, fenced_for_grid_;
};

}  // namespace oro::backends::cpu::check
