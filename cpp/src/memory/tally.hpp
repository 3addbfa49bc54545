// Counts of bytes that threads change at every allocation, without sharing a cache line.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "context/context.hpp"

namespace oro {

inline constexpr std::size_t shard_count = 16;
std::size_t own_shard();

/// A sum that tells when it may have passed a limit. Each shard has a mark, and the marks together stay
/// within the limit, so a shard that is below its own need not look at the others.
class ShardedSum {
 public:
  /// True if `recount` is due.
  bool add(std::size_t shard, std::int64_t bytes) {
    Shard& own = shards_[shard];
    return own.bytes.fetch_add(bytes, std::memory_order_relaxed) + bytes >
           own.mark.load(std::memory_order_relaxed);
  }
  /// Gives the sum, and moves the marks.
  std::int64_t recount(std::int64_t limit);
  std::int64_t total() const;

 private:
  struct alignas(64) Shard {
    std::atomic<std::int64_t> bytes{0}, mark{0};
  };
  std::array<Shard, shard_count> shards_;
};

/// A context's device memory.
class MemoryTally final : public Attachment {
 public:
  explicit MemoryTally(ContextImpl& /*context*/) {}

  void add_used(std::int64_t bytes) {
    if (used.add(own_shard(), bytes)) raise(used_peak, used.recount(used_peak));
  }
  void add_reserved(std::int64_t bytes) { raise(reserved_peak, reserved += bytes); }

  ShardedSum used;
  std::atomic<std::int64_t> used_peak{0}, reserved{0}, reserved_peak{0};

 private:
  static void raise(std::atomic<std::int64_t>& peak, std::int64_t now) {
    for (std::int64_t seen = peak; seen < now && !peak.compare_exchange_weak(seen, now);) {
    }
  }
};

}  // namespace oro
