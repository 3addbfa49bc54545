// The checks of one launch: what its blocks share, and its finding.
//
// One block runs at a time, so that none of this needs a lock and a launch gives the same finding on every
// run.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/mutex.hpp"
#include "cpu/check/address_map.hpp"
#include "cpu/check/races.hpp"
#include "cpu/check/settings.hpp"
#include "cpu/check/stream_order.hpp"

namespace oro::backends::cpu::check {

struct Finding {
  /// `line_of` gives "file:line" for a site.
  std::string text(const std::function<std::string(Site)>& line_of) const;

  struct Actor {
    std::string who;  ///< "block (0, 0, 0), thread (1, 0, 0)".
    Site site;
    std::string does;
  };
  Kind kind;
  std::string headline;
  std::vector<Actor> actors;
};

class LaunchCheck {
 public:
  LaunchCheck(const Launch& launch, const LaunchArguments& arguments, const CheckedImage& image,
              const std::string& kernel_name, unsigned warp_size, AddressMap::FindOther find_other);

  /// Once all blocks have ended.
  std::optional<Finding> finish();

 private:
  friend class BlockCheck;

  /// The blocks of a cooperative launch have a host thread each, and run in the order in which they ask.
  void wait_for_turn();
  void end_turn();

  Finding::Actor actor(BlockNumber block, unsigned thread, Site site, std::string does) const;
  Finding describe(const Race& race, const std::string& place) const;

  const Launch& launch_;
  const CheckedImage& image_;
  const unsigned warp_size_;
  const std::uint64_t block_count_;
  AddressMap addresses_;
  GridRaces races_;
  streams::Footprint footprint_;
  /// The first ends the launch. After the second it goes on, since an unwritten read is often half of a race.
  std::optional<Finding> decisive_, tentative_;
  std::uint64_t unwritten_reads_ = 0;

  base::Mutex<base::Rank::cpu_check_turns> mutex_;
  base::Condition turn_ended_;
  std::uint64_t turns_asked_ = 0, turns_ended_ = 0;
};

}  // namespace oro::backends::cpu::check
