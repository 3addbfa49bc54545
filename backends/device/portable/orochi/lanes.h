// The warp that a program sees, for the targets that have two sizes of it: its masks, and whom a shuffle
// reads.
#pragma once

#include <orochi/basics.h>

#ifdef OROCHI_REQUESTED_WARP_SIZE
#define OROCHI_WARP_SIZE OROCHI_REQUESTED_WARP_SIZE
#else
#define OROCHI_WARP_SIZE OROCHI_NATIVE_WARP_SIZE
#endif

#if OROCHI_WARP_SIZE == 64
#define OROCHI_FULL_MASK 0xffffffffffffffffull
#else
#define OROCHI_FULL_MASK 0xffffffffu
#endif

namespace orochi {

typedef decltype(OROCHI_FULL_MASK) lane_mask;

namespace detail {

/// A mask argument. One of 32 bits stands for both halves of 64 lanes, so 0xffffffff means every lane.
struct Mask {
  template <class Integer>
  OROCHI_INLINE Mask(Integer mask)
      : lanes(static_cast<lane_mask>(sizeof mask == 8 ? static_cast<unsigned long long>(mask)
                                                      : static_cast<unsigned>(mask) * 0x100000001ull)),
        is_for_halves(sizeof mask < sizeof lanes) {}

  lane_mask lanes;
  bool is_for_halves;
};

enum class Shuffle { index, up, down, butterfly };

/// As on NVIDIA, the operand wraps at the warp's size, and a lane whose source is out of reach reads itself.
OROCHI_FALLBACK unsigned source_lane(Shuffle kind, unsigned lane, unsigned operand, unsigned width) {
  const unsigned place = lane & (width - 1), start = lane - place;
  operand %= OROCHI_WARP_SIZE;
  if (kind == Shuffle::index) return start + (operand & (width - 1));
  if (kind == Shuffle::up) return operand <= place ? lane - operand : lane;
  if (kind == Shuffle::down) return place + operand < width ? lane + operand : lane;
  return (lane ^ operand) < start + width ? lane ^ operand : lane;
}

}  // namespace detail
}  // namespace orochi
