// The plain reads of global memory that a block has made before its turn, to be judged when that comes.
#pragma once

#include <array>
#include <vector>

#include "cpu/check/history.hpp"

namespace oro::backends::cpu::check {

class EarlyReads {
 public:
  struct Read {
    Address address;
    std::size_t size;
    Site site;
    Time time;
    unsigned thread;
  };

  /// False if there is no room for it.
  bool add(const Read& read) {
    std::uint32_t& latest = latest_[slot_of(read.site)];
    if (latest < runs_.size() && runs_[latest].take(read)) return true;
    if (runs_.size() == most_runs || read.size > UINT8_MAX) return false;
    latest = static_cast<std::uint32_t>(runs_.size());
    runs_.push_back({read.address, 0, read.site, read.time, static_cast<std::uint16_t>(read.thread), 0,
                     static_cast<std::uint8_t>(read.size), 1});
    return true;
  }

  /// In the order of their times, for as long as `action` gives true.
  template <class Action>
  void for_each(Action action) const {
    for (const Run& run : runs_) {
      for (unsigned i = 0; i < run.count; ++i) {
        if (!action(Read{run.address_of(i), run.size, run.site, run.time, run.thread_of(i)})) return;
      }
    }
  }
  bool empty() const { return runs_.empty(); }
  void clear() { runs_.clear(); }

 private:
  static constexpr std::size_t most_runs = 1 << 17;

  /// Reads at even steps, by one thread or by one after the other.
  struct Run {
    Address address_of(unsigned index) const { return first + std::int64_t{stride} * index; }
    unsigned thread_of(unsigned index) const { return thread + thread_step * index; }
    bool take(const Read& read) {
      if (read.site != site || read.time != time || read.size != size || count == UINT8_MAX) return false;
      if (count == 1) {
        stride = static_cast<std::int32_t>(read.address - first);
        thread_step = read.thread != thread;
      }
      if (read.address != address_of(count) || read.thread != thread_of(count)) return false;
      ++count;
      return true;
    }

    Address first;
    std::int32_t stride;
    Site site;
    Time time;
    std::uint16_t thread : 15, thread_step : 1;
    std::uint8_t size, count;
  };

  std::vector<Run> runs_;
  std::array<std::uint32_t, site_slots> latest_{};  ///< The run that each site may add to.
};

}  // namespace oro::backends::cpu::check
