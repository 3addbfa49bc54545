#include "cpu/check/launch_check.hpp"

#include <sstream>

namespace oro::backends::cpu::check {
namespace {

std::string coordinates(std::uint64_t rank, Dim3 size) {
  std::ostringstream text;
  text << "(" << rank % size.x << ", " << rank / size.x % size.y << ", " << rank / size.x / size.y << ")";
  return text.str();
}

const char* verb_of(Use use) {
  // clang-format off
  switch (use) {
    case Use::read: return "reads it";
    case Use::write: return "writes it";
    case Use::volatile_read: return "reads it as volatile";
    case Use::volatile_write: return "writes it as volatile";
    case Use::atomic_read: return "reads it atomically";
    case Use::atomic_write: return "writes it atomically";
    default: return "writes it, as an atomic or volatile after a fence";
  }
  // clang-format on
}

}  // namespace

std::string Finding::text(const std::function<std::string(Site)>& line_of) const {
  std::string text = headline;
  for (const Actor& actor : actors)
    text += (&actor == actors.data() ? " at " : "; and at ") + line_of(actor.site) + ", " + actor.who + " " +
            actor.does;
  return text;
}

LaunchCheck::LaunchCheck(const Launch& launch, const LaunchArguments& arguments, const CheckedImage& image,
                         const std::string& kernel_name, unsigned warp_size, AddressMap::FindOther find_other)
    : launch_(launch),
      image_(image),
      warp_size_(warp_size),
      block_count_(std::uint64_t{launch.grid.x} * launch.grid.y * launch.grid.z),
      addresses_(launch, arguments, image, find_other),
      turns_(block_count_),
      footprint_("kernel " + kernel_name) {}

std::optional<Finding> LaunchCheck::finish() {
  footprint_.commit();
  if (decisive_ && decisive_->kind == Kind::races) return decisive_;
  // Only a launch that ran to its end has shown which reads are looks.
  for (const auto& [site, race] : races_.looks.races_by_read_site) {
    const bool is_look = races_.looks.proven.count(site) != 0 && races_.looks.refuted.count(site) == 0;
    if (!decisive_ && !is_look) return describe(race.first, race.second);
  }
  return tentative_ ? tentative_ : decisive_;
}

Finding::Actor LaunchCheck::actor(BlockNumber block, unsigned thread, Site site, std::string does) const {
  return {"block " + coordinates(block % block_count_, launch_.grid) + ", thread " +
              coordinates(thread, launch_.block),
          site, std::move(does)};
}

Finding LaunchCheck::describe(const Race& race, const std::string& place) const {
  const auto& [address, earlier, later] = race;
  const char* missing = earlier.block != later.block ? "No grid_sync(), or atomic after a __threadfence(),"
                        : earlier.thread / warp_size_ == later.thread / warp_size_
                            ? "No __syncwarp() or __syncthreads()"
                            : "No __syncthreads()";
  return {Kind::races,
          "a race at " + place + ". " + missing + " orders these:",
          {actor(earlier.block, earlier.thread, earlier.site, verb_of(earlier.use)),
           actor(later.block, later.thread, later.site, verb_of(later.use))}};
}

}  // namespace oro::backends::cpu::check
