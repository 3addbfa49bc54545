// Where each lane of a memory instruction points.
#pragma once

#include "lanes.hpp"

namespace isa {

enum class Space : u8 { global, flat, scratch, shared };

/// The spaces that have one family of names, with the prefix of each.
constexpr std::pair<Space, const char*> flat_family[] = {
    {Space::global, "global_"}, {Space::flat, "flat_"}, {Space::scratch, "scratch_"}};

class Addresses {
 public:
  /// `position` is that of the address among the operands. A scalar base, where there is one, comes last.
  Addresses(Wave& wave, const Instruction& instruction, Space space, std::size_t position)
      : wave_(wave), space_(space), offset_(instruction.offset) {
    const Operand& address = instruction[position];
    const Operand& base = instruction.operands.back();
    const bool has_base = (space == Space::global || space == Space::scratch) && base.kind == Operand::scalar;
    if (has_base) offset_ += wave.scalar(base, space == Space::global ? 8 : 4);
    const bool is_wide = space == Space::flat || (space == Space::global && !has_base);
    lanes_ = is_wide ? read<u64>(wave, address)
                     : map_lanes<u64>(wave, [](u32 x) { return x; }, read<u32>(wave, address));
  }

  /// Faults unless the lane may touch `size` bytes at its address plus `further`.
  char* locate(unsigned lane, unsigned size, Access access, u32 further = 0) const {
    const u64 address = lanes_[lane] + offset_ + further;
    const u64 aperture = space_ == Space::flat ? lanes_[lane] & ~low_bits(32) : 0;
    if (space_ == Space::shared || aperture == shared_aperture) return wave_.locate_shared(address, size);
    if (space_ == Space::scratch || aperture == private_aperture)
      return wave_.locate_private(lane, address, size);
    return wave_.global->locate(address, size, access);
  }

 private:
  Wave& wave_;
  Space space_;
  u64 offset_;
  Lanes<u64> lanes_;
};

}  // namespace isa
