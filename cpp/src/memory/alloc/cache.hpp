// Keeps freed blocks of another resource for the next allocation, which then makes no driver call.
#pragma once

#include <deque>
#include <unordered_map>

#include "context/block_ledger.hpp"
#include "memory/alloc/resource.hpp"
#include "memory/tally.hpp"

namespace oro {

/// Only primary contexts have caches: another must be able to end as soon as its last buffer has gone.
class Cache : public Attachment, public MemoryResource {
 public:
  /// Null where there is none.
  static Cache* of_device(ContextImpl& context);
  static Cache* of_pinned(ContextImpl& context);

  /// `allocate`, if an idle block can serve at once; else null. The context need not be current.
  Ref<Allocation> try_reuse(const Queue& queue, std::size_t size);
  Ref<Allocation> allocate(const Queue& queue, std::size_t size) override;

  /// Gives every idle block back, each after its work. False if there was none.
  bool flush();
  bool has_idle_blocks() const { return idle_bytes_.total() != 0; }
  /// For the idle bytes.
  void set_limit(std::uint64_t bytes);
  /// From now on no memory is given out that is not of the context's pool.
  void keep_to_pool();
  std::uint64_t bytes_outside_pool() const { return upstream_->is_stream_ordered() ? 0 : reserved_.load(); }

 protected:
  Cache(ContextImpl& context, MemoryKind kind, std::unique_ptr<BlockResource> upstream, std::size_t limit);

 private:
  struct Cached;
  struct Evicted;

  /// The work of its last user is that of `timeline` so far, or else ends with `fences`.
  struct Idle {
    ledger::Entry* block = nullptr;
    std::ptrdiff_t device_offset = 0;
    Ref<Timeline> timeline{};
    std::vector<Ref<Fence>> fences{};
    std::uint64_t age = 0;
  };
  struct alignas(64) Shard {
    base::Mutex<base::Rank::block_cache> mutex;
    std::unordered_map<std::size_t, std::deque<Idle>> by_size;  ///< Oldest first.
    std::uint64_t clock = 0;
  };

  enum class End : std::uint8_t { oldest, newest };
  template <class Suits>
  Idle take(std::size_t shard, std::size_t size, End from, Suits suits);
  Idle take_finished(std::size_t size);
  Idle take_oldest(std::size_t shard);
  void put(Idle idle);
  void evict(Idle idle) noexcept;
  void evict_down_to(std::int64_t bytes);
  void add_reserved(std::int64_t bytes);
  Ref<Allocation> uncached(const Queue& queue, std::size_t size);
  Ref<Allocation> hand_out(const Queue& queue, const Idle& idle, std::size_t size);

  ContextImpl& context_;
  const MemoryKind kind_;
  const std::unique_ptr<BlockResource> upstream_;
  std::atomic<std::int64_t> limit_, reserved_{0};
  std::atomic<bool> is_bypassed_{false};
  ShardedSum idle_bytes_;
  std::array<Shard, shard_count> shards_;
};

void flush_caches(ContextImpl& context);

}  // namespace oro
