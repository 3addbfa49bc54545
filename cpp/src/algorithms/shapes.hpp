// How much work a block takes, for each architecture.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace oro::algorithms {

struct Shape {
  std::uint32_t threads;
  std::uint32_t bytes;   ///< Of the elements that a thread holds.
  std::uint32_t blocks;  ///< That share a multiprocessor.

  /// No element takes less than a register.
  std::uint32_t items(std::uint32_t element_bytes) const { return bytes / std::max(element_bytes, 4U); }
};

struct Shapes {
  std::string_view architectures;  ///< What their names begin with.
  Shape count_digits, sort, sort_wide, scan, reduce, select;
};

/// The first row that fits is taken. Only sm_90's was tuned; the others keep within 48 KiB of shared memory.
// clang-format off
inline constexpr std::array<Shapes, 4> shapes{{
    // sort_wide is for a key and value of more than 4 bytes in all.
    //       count_digits  sort           sort_wide      scan           reduce        select
    {"sm_9", {512, 64, 3}, {256, 128, 3}, {384, 224, 2}, {256, 128, 4}, {256, 64, 8}, {512, 96, 2}},
    {"sm_",  {512, 64, 2}, {256, 96, 3},  {256, 128, 2}, {256, 128, 3}, {256, 64, 4}, {256, 96, 3}},
    {"gfx9", {256, 64, 2}, {256, 64, 2},  {256, 96, 2},  {256, 64, 4},  {256, 64, 4}, {256, 64, 4}},
    {"",     {256, 64, 2}, {256, 48, 2},  {256, 64, 2},  {256, 64, 4},  {256, 64, 4}, {256, 64, 4}},
}};
// clang-format on

inline const Shapes& shapes_for(std::string_view architecture) {
  return *std::find_if(shapes.begin(), shapes.end(), [&](const Shapes& row) {
    return architecture.substr(0, row.architectures.size()) == row.architectures;
  });
}

inline std::uint64_t blocks_over(std::uint64_t count, std::uint64_t share) {
  return count == 0 ? 1 : (count - 1) / share + 1;
}

/// How many runs the cpu back end cuts `count` elements into. The machine has no say, so that sums agree.
inline std::uint64_t runs_over(std::uint64_t count) {
  return std::min<std::uint64_t>(blocks_over(count, 1 << 16), 128);
}

}  // namespace oro::algorithms
