// Remembers how we came by each block of device memory, because HIP cannot say which are from a pool.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>
#include <unordered_map>

#include "base/mutex.hpp"
#include "driver.hpp"

namespace oro::backends::hip {

struct Block {
  enum class Origin : std::uint8_t { foreign, plain, mapped, pool, idle_in_pool };
  Origin origin = Origin::foreign;
  /// HIP's number for a block that is idle in its pool. Once the pool has let the block go, whatever takes
  /// its address has another.
  std::uint32_t id = 0;
  Handle pool = nullptr;
};

/// Blocks by base address, in shards so that threads seldom meet. A pool hands out the same blocks again
/// and again, and their entries stay, so that this allocates nothing.
class Ledger {
 public:
  Block find(Address base) {
    Shard& shard = shard_of(base);
    const std::lock_guard lock(shard.mutex);
    const auto found = shard.blocks.find(base);
    return found == shard.blocks.end() ? Block{} : found->second;
  }

  /// Enters a block. Now and then drops the idle ones of which `is_gone(base, block)` holds. If the host is
  /// out of memory the block stays foreign, which claims nothing untrue.
  template <class IsGone>
  void enter(Address base, const Block& block, const IsGone& is_gone) {
    Shard& shard = shard_of(base);
    const std::lock_guard lock(shard.mutex);
    try {
      shard.blocks[base] = block;
    } catch (const std::bad_alloc&) {
      return;
    }
    if (shard.blocks.size() < shard.sweep_at) return;
    for (auto it = shard.blocks.begin(); it != shard.blocks.end();) {
      const bool drop = it->second.origin == Block::Origin::idle_in_pool && is_gone(it->first, it->second);
      it = drop ? shard.blocks.erase(it) : std::next(it);
    }
    shard.sweep_at = std::max(first_sweep, 2 * shard.blocks.size());
  }

  /// Changes an entry if there is one, and gives what it was. A foreign block has no entry.
  Block replace(Address base, const Block& block) {
    Shard& shard = shard_of(base);
    const std::lock_guard lock(shard.mutex);
    const auto found = shard.blocks.find(base);
    if (found == shard.blocks.end()) return {};
    const Block before = found->second;
    found->second = block;
    if (block.origin == Block::Origin::foreign) shard.blocks.erase(found);
    return before;
  }

 private:
  static constexpr std::size_t first_sweep = 64;
  static constexpr unsigned shard_bits = 6;

  struct alignas(64) Shard {
    base::Mutex<base::Rank::hip_ledger> mutex;
    std::unordered_map<Address, Block> blocks;
    std::size_t sweep_at = first_sweep;
  };

  // Bases are aligned, so their low bits alone would all choose one shard.
  Shard& shard_of(Address base) { return shards_[(base * 0x9e3779b97f4a7c15U) >> (64 - shard_bits)]; }

  std::array<Shard, std::size_t{1} << shard_bits> shards_;
};

}  // namespace oro::backends::hip
