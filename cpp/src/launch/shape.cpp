#include "launch/shape.hpp"

namespace oro {

ShapeLimits::ShapeLimits(const Function& function, const ContextImpl& context)
    : grid_(context.device.limits.grid),
      block_(context.device.limits.block),
      device_threads_(context.device.limits.block_threads),
      kernel_threads_(function.max_threads),
      threads_per_dimension_(context.backend.traits.max_threads_per_dimension),
      function_(function),
      device_(context.device) {}

template <class... What>
void ShapeLimits::refuse(std::uint64_t limit, const char* limit_name, What... what) const {
  throw std::invalid_argument(text("kernel '", function_.entry->name, "': ", what...,
                                   " is above the limit of ", limit, " on ", device_.label(), " (",
                                   limit_name, ")"));
}

[[gnu::hot]] void ShapeLimits::check(const LaunchConfig& config) const {
  const auto check_axis = [this](std::size_t axis, std::uint32_t grid, std::uint32_t block) {
    static constexpr std::array block_names{"MAX_BLOCK_DIM_X", "MAX_BLOCK_DIM_Y", "MAX_BLOCK_DIM_Z"};
    static constexpr std::array grid_names{"MAX_GRID_DIM_X", "MAX_GRID_DIM_Y", "MAX_GRID_DIM_Z"};
    const char letter = "xyz"[axis];
    if (block > block_[axis]) refuse(block_[axis], block_names[axis], "a block of ", block, " in ", letter);
    if (grid > grid_[axis]) refuse(grid_[axis], grid_names[axis], "a grid of ", grid, " in ", letter);
    const std::uint64_t threads = std::uint64_t{grid} * block;
    if (threads > threads_per_dimension_)
      refuse(threads_per_dimension_, "grid times block", "a grid of ", threads, " threads in ", letter);
  };
  check_axis(0, config.grid.x, config.block.x);
  check_axis(1, config.grid.y, config.block.y);
  check_axis(2, config.grid.z, config.block.z);
  const std::uint64_t threads = std::uint64_t{config.block.x} * config.block.y * config.block.z;
  if (threads > device_threads_)
    refuse(device_threads_, "MAX_THREADS_PER_BLOCK", "a block of ", threads, " threads");
  if (threads > kernel_threads_) {
    refuse(kernel_threads_, "this kernel's own, from its registers or __launch_bounds__", "a block of ",
           threads, " threads");
  }
}

void ShapeLimits::check_cooperative(const LaunchConfig& config, ContextImpl& entered) const {
  entered.device.require(Feature::cooperative_launch);
  int blocks = 0;
  const auto threads = static_cast<int>(config.block.x * config.block.y * config.block.z);
  entered.check(entered.driver.occupancy(function_.handle, threads, config.shared_bytes, blocks));
  const auto limit =
      static_cast<std::uint64_t>(blocks) * entered.device.attribute(DeviceAttribute::multiprocessor_count);
  const std::uint64_t wanted = std::uint64_t{config.grid.x} * config.grid.y * config.grid.z;
  if (wanted > limit)
    refuse(limit, "the blocks that can run at once", "a cooperative grid of ", wanted, " blocks");
}

}  // namespace oro
