// Runs the blocks of one launch, over as many cores as pays.
#pragma once

#include <atomic>
#include <string>

#include "cpu/context.hpp"
#include "cpu/image.hpp"

namespace oro::backends::cpu {

struct Kernel {
  std::string symbol;
  const abi::Entry* entry = nullptr;
  int warp_size = 0;
  int max_threads = 0;
  int static_shared_bytes = 0;
  std::atomic<int> max_dynamic_shared_bytes{0};
  std::atomic<int> preferred_shared_carveout{-1};
  std::atomic<float> nanoseconds_per_thread{0};  ///< In its last launch, to judge the next one's size.
};

inline std::uint64_t volume(Dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

/// Returns when all blocks have ended. The first fault stops the launch and is recorded in `context`.
/// Ctrl-C stops it too, wherever it has got to, with host::Interrupted.
void run_grid(const Launch& launch, Context& context);

}  // namespace oro::backends::cpu
