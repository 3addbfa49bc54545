// Watches the blocks that one host thread runs: takes the image's calls, and hands each access to the checks.
//
// A block runs ahead of its turn for as long as it only uses its shared memory and plainly reads global
// memory, as no other block can be ordered before those. Anything else, and any finding, waits for the turn.
#pragma once

#include "cpu/check/launch_check.hpp"
#include "device/cpu/orochi_cpu/abi.h"

namespace oro::backends::cpu::check {

using ::orochi::cpu::Notice;

class BlockCheck : ::orochi::cpu::Watch {
 public:
  /// On the thread that runs the blocks. A wait for a turn calls `meanwhile`, if there is one, now and then.
  BlockCheck(LaunchCheck& launch, ::orochi::cpu::Block& block, Range stack, std::function<void()> meanwhile);
  BlockCheck(const BlockCheck&) = delete;
  BlockCheck& operator=(const BlockCheck&) = delete;
  ~BlockCheck();

  void begin_block(std::uint64_t index);
  /// False if the launch is to stop, and then the turn is not passed on.
  bool end_block(bool has_failed);

  // The scheduler tells of these as they complete.
  void block_barrier();
  void warp_barrier(unsigned warp, std::uint64_t lanes, bool is_whole);
  /// Lets the other blocks run while `wait` does.
  bool grid_barrier(const std::function<bool()>& wait);
  void give_way();
  void note_sleep() { races_.note_sleep(); }

 private:
  struct SharedArray {
    Range range;
    std::vector<Bits> written;
    bool is_used = false;  ///< By this block.
  };
  struct Operation {
    Address address;
    std::size_t size;
    Touch touch;
    Site site;
  };

  using Clock = std::chrono::steady_clock;

  static void on_touch(Watch* watch, Address address, std::size_t size, Touch touch, const void* code);
  static Address on_notice(Watch* watch, Notice notice, Address first, Address second, const void* code);
  template <class Action>
  void guarded(Action action);
  [[gnu::noinline]] void check(Address address, std::size_t size, Touch touch, const void* code);
  void touch_shared(const Operation& operation);
  void touch_global(const Operation& operation);
  bool put_off(const Operation& operation, const Region* region);
  void check_streams(const Operation& operation);
  void check_races(const Operation& operation, const void* array);
  Address take_notice(Notice notice, Address first, Address second, Site site);
  void free_from_kernel(Address address, Site site);
  void settle();
  /// False if the block is to stop.
  bool take_turn() { return has_turn_ ? !must_stop_ : wait_for_turn(); }
  [[gnu::noinline]] bool wait_for_turn();
  void pass_turn_on();
  void count_call();
  [[gnu::cold]] void look_for_turn();
  void judge_early_reads();

  template <class IsWritten>
  [[gnu::cold]] void judge_unwritten(const Operation& operation, Range array, const ArrayArgument* argument,
                                     IsWritten is_written);
  [[gnu::cold]] void refuse(const Operation& operation);
  [[gnu::cold]] void report_race();
  [[gnu::cold]] void stop_for(Finding finding);
  Finding finding(Kind kind, const char* headline, Site site, std::string does) const;
  std::string describe(const Operation& operation) const;
  std::string describe(Address address) const;
  Site site_of(const void* code) const {
    return static_cast<Site>(reinterpret_cast<Address>(code) - launch_.image_.load_address);
  }

  LaunchCheck& launch_;
  ::orochi::cpu::Block& block_;
  const bool checks_memory_ = is_on(Kind::memory), checks_races_ = is_on(Kind::races),
             checks_init_ = is_on(Kind::init);
  Address storage_ = 0;  ///< The image's thread-local variables.
  std::size_t storage_size_ = 0;
  const std::uint16_t* shared_at_ = nullptr;
  std::vector<SharedArray> shared_;
  KnownRegions regions_;
  BlockRaces races_;
  QuietReads quiet_;
  EarlyReads early_reads_;
  const std::function<void()> meanwhile_;
  std::uint64_t ticket_ = 0;
  Clock::time_point began_;  ///< The block, or its turn.
  Turns::Duration time_ahead_{0};
  unsigned reads_this_turn_ = 0, calls_ = 0;
  bool has_turn_ = false, may_be_writing_ = false, must_stop_ = false;
};

}  // namespace oro::backends::cpu::check
