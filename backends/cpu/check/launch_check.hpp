// The checks of one launch: what its blocks share, and its finding.
//
// Blocks use what they share in turns, in the order of their indices. So it needs no lock, and the number of
// cores changes neither whether two accesses race nor, mostly, which finding comes first.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cpu/check/address_map.hpp"
#include "cpu/check/races.hpp"
#include "cpu/check/settings.hpp"
#include "cpu/check/stream_order.hpp"
#include "cpu/check/turns.hpp"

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

  Turns& turns() { return turns_; }
  /// Once all blocks have ended.
  std::optional<Finding> finish();

 private:
  friend class BlockCheck;

  Finding::Actor actor(BlockNumber block, unsigned thread, Site site, std::string does) const;
  Finding describe(const Race& race, const std::string& place) const;

  const Launch& launch_;
  const CheckedImage& image_;
  const unsigned warp_size_;
  const std::uint64_t block_count_;
  const AddressMap addresses_;
  Turns turns_;

  GridRaces races_;
  streams::Footprint footprint_;
  /// The first ends the launch. After the second it goes on, since an unwritten read is often half of a race.
  std::optional<Finding> decisive_, tentative_;
  std::uint64_t unwritten_reads_ = 0;
};

}  // namespace oro::backends::cpu::check
