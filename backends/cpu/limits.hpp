// The limits of the cpu device. They are those of a modest GPU, so that what runs here runs there.
#pragma once

#include <cstddef>

namespace oro::backends::cpu::limits {

inline constexpr int least_warp_size = 32;
inline constexpr int threads_per_block = 1024;
inline constexpr int threads_per_core = 2048;
inline constexpr int blocks_per_core = 16;
inline constexpr int shared_bytes = 48 << 10;
inline constexpr int shared_bytes_opt_in = 96 << 10;
inline constexpr std::size_t alignment = 256;
inline constexpr std::size_t huge_page = 2 << 20;  ///< Also the granularity of virtual memory.

}  // namespace oro::backends::cpu::limits
