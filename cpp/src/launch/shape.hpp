// Whether a device and a kernel allow a launch's grid and block.
#pragma once

#include "orochi_py/launch.hpp"
#include "program/program.hpp"

namespace oro {

inline constexpr std::uint32_t usual_block_threads = 256;

/// Of `most` threads or fewer, and of whole warps where that allows.
Dim3 choose_block(const Launcher::Threads& threads, std::uint32_t most);
Dim3 grid_over(const Launcher::Threads& threads, Dim3 block, const std::string& kernel);

class ShapeLimits {
 public:
  ShapeLimits(const Function& function, const ContextImpl& context);

  /// Throws with the kernel, the size and the limit that it is above.
  void check(const backends::Launch& config) const;
  /// The further limit of a cooperative launch. In the kernel's context.
  void check_cooperative(const backends::Launch& config, ContextImpl& entered) const;
  void check_cluster(const backends::Launch& config, ContextImpl& entered) const;

 private:
  template <class... What>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(std::uint64_t limit, const char* limit_name,
                                                     What... what) const;

  std::array<std::uint32_t, 3> grid_, block_;
  std::uint32_t device_threads_, kernel_threads_;
  std::uint64_t threads_per_dimension_;
  const Function& function_;
  const DeviceImpl& device_;
};

}  // namespace oro
