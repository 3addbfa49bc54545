#include "cpu/check/block_order.hpp"

#include <algorithm>

namespace oro::backends::cpu::check {
namespace {

// Within a block, the keys of its threads, then of its warps, then its own.
constexpr unsigned first_warp_key = 1024, block_key = 2047;

std::uint64_t key_of(BlockNumber block, unsigned within) { return std::uint64_t{block} << 11 | within; }

}  // namespace

BlockOrder::BlockOrder(Releases& of_grid, unsigned thread_count, unsigned warp_size)
    : of_grid_(of_grid), warp_shift_(__builtin_ctz(warp_size)), threads_(thread_count) {}

void BlockOrder::begin(BlockNumber number, BlockNumber first_concurrent) {
  block_ = number;
  first_concurrent_ = first_concurrent;
  now_ = 1;
  barrier_time_ = 0;
  warp_times_ = {};
  for (Thread& thread : threads_) thread.unfenced_write_time = 0;
  if (threads_know_more_) std::fill(threads_.begin(), threads_.end(), Thread{});
  threads_know_more_ = false;
  seen_ = fenced_for_grid_ = {};
  if (!of_block_.empty()) of_block_ = {};
}

bool BlockOrder::comes_after_by_more(BlockNumber block, unsigned thread, Time time) const {
  const unsigned warp = warp_of(thread);
  if (block == block_ && warp == warp_of(thread_) && time < warp_times_[warp]) return true;
  const auto tells = [&](const Knowledge& known) {
    return known &&
           (time < known.time_of(key_of(block, block_key)) || time < known.time_of(key_of(block, thread)) ||
            time < known.time_of(key_of(block, first_warp_key + warp)));
  };
  return tells(seen_) || (threads_know_more_ && tells(threads_[thread_].seen));
}

bool BlockOrder::has_fenced(bool is_shared) const {
  return threads_[thread_].fenced_for_block || (!is_shared && fenced_for_grid_);
}

void BlockOrder::block_barrier() {
  const Time last = std::max<Time>(barrier_time_, 1);
  barrier_time_ = ++now_;
  if (!threads_know_more_) return;
  threads_know_more_ = false;
  // If every writer has fenced, one entry stands for all the threads.
  const bool all_have_fenced = std::all_of(threads_.begin(), threads_.end(), [&](const Thread& thread) {
    return thread.unfenced_write_time < last;
  });
  bool any_has_fenced = false;
  for (Thread& thread : threads_) {
    seen_.join(thread.seen);
    any_has_fenced |= static_cast<bool>(thread.fenced_for_grid);
    if (!all_have_fenced) fenced_for_grid_.join(thread.fenced_for_grid);
    thread = {};
  }
  if (!all_have_fenced || !any_has_fenced) return;
  fenced_for_grid_ = seen_;
  fenced_for_grid_.join({key_of(block_, block_key), now_});
}

void BlockOrder::warp_barrier(unsigned warp, std::uint64_t lanes, bool is_whole) {
  ++now_;
  if (is_whole) warp_times_[warp] = now_;
  if (is_whole && !threads_know_more_) return;
  threads_know_more_ = true;
  Thread all;
  for (std::uint64_t left = lanes; left != 0; left &= left - 1) {
    const unsigned rank = (warp << warp_shift_) + __builtin_ctzll(left);
    all.seen.join(threads_[rank].seen);
    all.fenced_for_block.join(threads_[rank].fenced_for_block);
    all.fenced_for_grid.join(threads_[rank].fenced_for_grid);
  }
  Knowledge members;
  for (std::uint64_t left = is_whole ? 0 : lanes; left != 0; left &= left - 1)
    members.join({key_of(block_, (warp << warp_shift_) + __builtin_ctzll(left)), now_});
  all.seen.join(members);
  for (std::uint64_t left = lanes; left != 0; left &= left - 1) {
    Thread& thread = threads_[(warp << warp_shift_) + __builtin_ctzll(left)];
    all.unfenced_write_time = thread.unfenced_write_time;
    thread = all;
  }
}

void BlockOrder::fence(bool reaches_grid) {
  Thread& thread = threads_[thread_];
  const unsigned warp = warp_of(thread_);
  Knowledge known(key_of(block_, thread_), ++now_);
  if (barrier_time_ != 0) known.join({key_of(block_, block_key), barrier_time_});
  if (warp_times_[warp] > barrier_time_)
    known.join({key_of(block_, first_warp_key + warp), warp_times_[warp]});
  known.join(thread.seen);
  known.join(seen_);
  threads_know_more_ = true;
  thread.fenced_for_block.join(known);
  if (!reaches_grid) return;
  thread.fenced_for_grid.join(known);
  thread.unfenced_write_time = 0;
}

// No fence is asked of the reader: NVIDIA's own last-block reduction has none.
void BlockOrder::acquire(Address address, bool is_shared) {
  for (const Releases* releases : {&of_grid_, &of_block_}) {
    if ((is_shared && releases == &of_grid_) || releases->empty()) continue;
    const auto found = releases->find(address);
    if (found == releases->end()) continue;
    threads_[thread_].seen.join(found->second);
    threads_know_more_ = true;
  }
}

void BlockOrder::release(Address address, bool is_shared) {
  const Thread& thread = threads_[thread_];
  if (thread.fenced_for_block) of_block_[address].join(thread.fenced_for_block);
  if (is_shared || (!thread.fenced_for_grid && !fenced_for_grid_)) return;
  Knowledge& left = of_grid_[address];
  left.join(fenced_for_grid_);
  left.join(thread.fenced_for_grid);
}

}  // namespace oro::backends::cpu::check
