#include "memory/tally.hpp"

#include <algorithm>

#include "context/scope.hpp"
#include "orochi_py/memory.hpp"
#include "runtime/disposal.hpp"

namespace oro {

std::size_t own_shard() {
  static std::atomic<std::size_t> threads_seen{0};
  thread_local const std::size_t shard = threads_seen++ % shard_count;
  return shard;
}

std::int64_t ShardedSum::total() const {
  std::int64_t sum = 0;
  for (const Shard& shard : shards_) sum += shard.bytes.load(std::memory_order_relaxed);
  return sum;
}

std::int64_t ShardedSum::recount(std::int64_t limit) {
  constexpr auto relaxed = std::memory_order_relaxed;
  std::array<std::int64_t, shard_count> bytes{}, marks{};
  std::int64_t sum = 0, marked = 0;
  for (std::size_t i = 0; i < shard_count; ++i) {
    sum += bytes[i] = shards_[i].bytes.load(relaxed);
    marked += marks[i] = std::max(bytes[i], shards_[i].mark.load(relaxed));
  }
  // Room that a shard is not using is taken back only as far as it is needed.
  std::int64_t excess = marked - limit;
  for (std::size_t i = 0; i < shard_count; ++i) {
    const std::int64_t taken = std::clamp<std::int64_t>(excess, 0, marks[i] - bytes[i]);
    excess -= taken;
    if (shards_[i].mark.load(relaxed) != marks[i] - taken) shards_[i].mark.store(marks[i] - taken, relaxed);
  }
  return sum;
}

PoolUsage memory_stats(Context* context) {
  const Lease lease = working_context(context);
  retry_postponed(Sweep::all);
  const MemoryTally& tally = lease->attached<MemoryTally>();
  const auto size = [](std::int64_t bytes) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 0));
  };
  const std::uint64_t used = size(tally.used.total()), reserved = size(tally.reserved);
  return {used, std::max(used, size(tally.used_peak)), reserved,
          std::max(reserved, size(tally.reserved_peak))};
}

}  // namespace oro
