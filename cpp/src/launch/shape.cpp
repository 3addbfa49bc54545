#include "launch/shape.hpp"

namespace oro {

Dim3 choose_block(const Launcher::Threads& threads, std::uint32_t most) {
  std::array<std::uint32_t, 3> block{1, 1, 1};
  const auto total = [&] { return block[0] * block[1] * block[2]; };
  const auto grow = [&](std::size_t axis, std::uint64_t wanted) {
    constexpr std::uint32_t most_in_z = 64;
    while (block[axis] < wanted && 2 * total() <= most && (axis != 2 || block[axis] < most_in_z))
      block[axis] *= 2;
  };
  // First what a grid's short axes need, then rows that memory serves at once, then the rest.
  constexpr std::uint64_t short_axis = 65535, row = 32, widest_warp = 64;
  for (const std::size_t axis : {1, 2}) grow(axis, (threads[axis] + short_axis - 1) / short_axis);
  grow(0, std::min(threads[0], row));
  for (const std::size_t axis : {1, 2, 0}) grow(axis, threads[axis]);
  grow(0, widest_warp / (std::uint64_t{block[1]} * block[2]));
  return {block[0], block[1], block[2]};
}

Dim3 grid_over(const Launcher::Threads& threads, Dim3 block, const std::string& kernel) {
  const auto blocks = [&](std::uint64_t wanted, std::uint32_t each) {
    const std::uint64_t count = wanted / each + (wanted % each != 0 ? 1 : 0);
    if (count <= UINT32_MAX) return static_cast<std::uint32_t>(count);
    throw std::invalid_argument(text("kernel '", kernel, "': ", wanted, " threads in blocks of ", each,
                                     " are above any device's MAX_GRID_DIM"));
  };
  return {blocks(threads[0], block.x), blocks(threads[1], block.y), blocks(threads[2], block.z)};
}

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

[[gnu::hot]] void ShapeLimits::check(const backends::Launch& config) const {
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

void ShapeLimits::check_cooperative(const backends::Launch& config, ContextImpl& entered) const {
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

void ShapeLimits::check_cluster(const backends::Launch& config, ContextImpl& entered) const {
  entered.device.require(Feature::clusters);
  const Dim3 grid = config.grid, cluster = *config.cluster;
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    throw std::invalid_argument(text("kernel '", function_.entry->name, "': the grid (", grid.x, ", ", grid.y,
                                     ", ", grid.z, ") does not divide into clusters of (", cluster.x, ", ",
                                     cluster.y, ", ", cluster.z, ")"));
  }
  constexpr std::uint64_t portable = 8;
  const std::uint64_t blocks = std::uint64_t{cluster.x} * cluster.y * cluster.z;
  if (blocks > portable)
    refuse(portable, "the blocks that every such GPU can cluster", "a cluster of ", blocks, " blocks");
}

}  // namespace oro
