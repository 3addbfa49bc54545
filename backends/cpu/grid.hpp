// Runs the blocks of one launch, over as many cores as pays.
#pragma once

#include <atomic>
#include <string>

#include "cpu/context.hpp"
#include "cpu/image.hpp"

namespace oro::backends::cpu {

namespace check {
struct CheckedImage;
class LaunchCheck;
}  // namespace check

struct Kernel {
  std::string symbol;
  const abi::Entry* entry = nullptr;
  const check::CheckedImage* checked = nullptr;  ///< Null unless the checks are on and can watch it.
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
/// The same, under those checks. Gives the fault, if there is one, in place of recording it.
std::string run_grid_with(check::LaunchCheck& checks, const Launch& launch);

}  // namespace oro::backends::cpu
