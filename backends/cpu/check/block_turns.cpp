// How a block takes its turns, and passes them on.
#include "cpu/check/block_check.hpp"

namespace oro::backends::cpu::check {

void BlockCheck::begin_block(std::uint64_t index) {
  races_.begin(static_cast<BlockNumber>(index), 0);
  quiet_.after_block_barrier();
  for (SharedArray& array : shared_) array.is_used = false;
  ticket_ = index;
  calls_ = 0;
  began_ = Clock::now();
  // Its blocks give way to one another, in the middle of which none could run ahead.
  if (launch_.launch_.cooperative) take_turn();
}

bool BlockCheck::end_block(bool has_failed) {
  if (take_turn() && !has_failed) settle();
  if (must_stop_ || has_failed) {
    if (has_turn_) races_.share_looks();
    return false;
  }
  launch_.turns_.note_times(time_ahead_, Clock::now() - began_);
  pass_turn_on();
  return true;
}

bool BlockCheck::wait_for_turn() {
  time_ahead_ = Clock::now() - began_;
  has_turn_ = launch_.turns_.wait_for(ticket_, meanwhile_);
  began_ = Clock::now();
  races_.note_pause();
  if (has_turn_) judge_early_reads();
  must_stop_ |= !has_turn_;
  return !must_stop_;
}

void BlockCheck::pass_turn_on() {
  races_.share_looks();
  has_turn_ = false;
  launch_.turns_.pass_on();
}

void BlockCheck::judge_early_reads() {
  const unsigned running = races_.order.thread();
  early_reads_.for_each([&](const EarlyReads::Read& read) {
    races_.order.switch_to(read.thread);
    if (checks_races_) races_.judge_early(read);
    if (launch_.footprint_) check_streams({read.address, read.size, Touch::read, read.site});
    return !races_.found;
  });
  early_reads_.clear();
  races_.order.switch_to(running);
  if (races_.found) report_race();
}

bool BlockCheck::grid_barrier(const std::function<bool()>& wait) {
  settle();
  if (must_stop_) return false;
  pass_turn_on();
  if (!wait()) return false;
  ticket_ = launch_.turns_.draw();
  const auto blocks = static_cast<BlockNumber>(launch_.block_count_);
  const BlockNumber next = races_.order.block() + blocks;
  races_.begin(next, next - next % blocks);
  quiet_.after_block_barrier();
  return take_turn();
}

void BlockCheck::give_way() {
  if (!launch_.launch_.cooperative) return;
  settle();
  if (must_stop_) return;
  ticket_ = launch_.turns_.draw();
  pass_turn_on();
  take_turn();
}

}  // namespace oro::backends::cpu::check
