// Which pairs of unordered accesses are races, and which are idioms.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>

#include "cpu/check/early_reads.hpp"
#include "cpu/check/history.hpp"
#include "cpu/check/quiet_reads.hpp"
#include "device/cpu/orochi_cpu/check_abi.h"

namespace oro::backends::cpu::check {

using ::orochi::cpu::Touch;

struct Race {
  Address address;
  Accessor earlier, later;
};

/// Races of a plain read with an atomic, and their places. They count unless the read proves to be the look
/// before an `atomic_test`. It is none if the thread has made an update that the look showed to be futile.
struct Looks {
  std::map<Site, std::pair<Race, std::string>> races_by_read_site;
  std::unordered_set<Site> proven, refuted;
};

/// The state that the blocks of a launch share. Each uses it in its turn only.
struct GridRaces {
  History history;  ///< Of global memory.
  Releases releases;
  Looks looks;

  /// A block's first flag after volatile data, with no fence between them.
  struct UnfencedFlag {
    Address address;
    Time time;
  };
  std::unordered_map<BlockNumber, UnfencedFlag> unfenced_flags;
  std::unordered_set<Address> unfenced_flag_addresses;
};

class BlockRaces {
 public:
  BlockRaces(GridRaces& grid, unsigned thread_count, unsigned warp_size,
             std::function<std::string(Address)> describe)
      : order(grid.releases, thread_count, warp_size), grid_(grid), describe_(std::move(describe)) {}

  void begin(BlockNumber number, BlockNumber first_concurrent);
  /// At the end of each turn.
  void share_looks();
  /// Before the access. `array` tells arrays apart, and is null for shared memory, which needs no turn.
  void touch(Address address, std::size_t size, Touch touch, Site site, const void* array);
  /// In the block's first turn, before it writes global memory. The running thread must be the read's.
  void judge_early(const EarlyReads::Read& read);
  /// In place of `touch`, for an early read or one of quiet words.
  void note_read(Address address, Site site) {
    reads_[read_count_++ % reads_.size()] = {address, site, order.thread(), stretch_};
  }
  /// After `touch`, of a plain read of shared memory.
  Quiet quiet() const { return quiet_; }
  /// Other threads may have run, so what was read so far may have changed.
  void note_pause() { ++stretch_; }
  /// After an `atomic_test`.
  void note_futile();
  void forget_reads() { reads_ = {}; }
  /// The running thread sleeps, so what it last read as volatile is a flag that it polls.
  void note_sleep() { polled_.insert(last_volatile_read_); }
  /// After a write, and before the next or another thread's turn: sees whether it changed the value.
  void settle() {
    if (!doubts_.empty()) settle_doubts();
  }

  BlockOrder order;
  std::optional<Race> found;

 private:
  /// A race, unless the write leaves the bytes as they are.
  struct Doubt {
    Race race;
    std::uint32_t before;
    unsigned size;
  };
  struct Read {
    Address address;
    Site site;
    unsigned thread, stretch;
  };

  template <bool is_shared>
  History& history_of() {
    return is_shared ? shared_history_ : grid_.history;
  }
  void settle_doubts();
  void touch_strongly(Address address, Touch touch, const void* array, Accessor& now);
  template <bool is_shared>
  void touch_cells(Address address, std::size_t size, const Accessor& now);
  bool comes_after(const Accessor& earlier) const {
    return order.comes_after(earlier.block, earlier.thread, earlier.time);
  }
  template <bool is_shared>
  void read_plainly(Cell& cell, Address address, unsigned size, const Accessor& now, Record record);
  template <bool is_shared>
  [[gnu::noinline]] void touch_cell(Cell& cell, Address address, unsigned size, const Accessor& now,
                                    Record record);
  template <bool is_shared>
  void add_other(Cell& cell, Use use, Record record);
  template <bool is_shared>
  [[gnu::noinline]] void judge(Cell& cell, const Race& race, unsigned size);
  bool is_flag_that_all_poll(const Cell& cell, const Accessor& now) const;
  bool was_passed_without_fence(const Accessor& write) const;

  GridRaces& grid_;
  History shared_history_;
  Looks looks_;
  const std::function<std::string(Address)> describe_;
  std::vector<Doubt> doubts_;
  std::array<Read, 8> reads_{};  ///< The last few plain ones; a ring.
  unsigned read_count_ = 0, stretch_ = 0;
  Quiet quiet_ = Quiet::no;
  const void* volatile_array_ = nullptr;  ///< Where this block has written volatile data with no fence.
  Address first_update_ = 0, last_test_ = 0, last_volatile_read_ = 0;
  std::unordered_set<Address> polled_;
  std::unordered_set<Address> unfenced_flags_read_;
};

}  // namespace oro::backends::cpu::check
