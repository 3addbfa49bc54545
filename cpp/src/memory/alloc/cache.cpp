// A block that one stream used goes to that stream again at once, since the stream keeps the order. For any
// other use the work on it must have finished, so no stream is ever made to wait for another's old work.
#include "memory/alloc/cache.hpp"

#include <algorithm>

#include "base/pages.hpp"
#include "base/undo.hpp"
#include "memory/alloc/pool.hpp"

namespace oro {
namespace {

constexpr std::size_t mebibyte = 1 << 20, gibibyte = 1 << 30;

/// Eight sizes to each doubling, so that an eighth at most is wasted, and 2 MiB at most.
std::size_t block_size_for(std::size_t size) {
  constexpr std::size_t finest = 512;
  const std::size_t power = std::size_t{1} << (63 - __builtin_clzll(size));
  const std::size_t step = std::clamp(power / 8, finest, 2 * mebibyte);
  return (size + step - 1) & ~(step - 1);
}

bool may_have_caches(const ContextImpl& context) {
  return context.ownership == Ownership::primary && !context.backend.traits.checks_kernels;
}

struct DeviceCache final : Cache {
  explicit DeviceCache(ContextImpl& context)
      : Cache(context, MemoryKind::device, upstream_of(context), limit_of(context.device.total_memory())) {}

  static std::unique_ptr<BlockResource> upstream_of(const ContextImpl& context) {
    if (context.backend.traits.pool_is_unsound) return std::make_unique<PlainResource>();
    return std::make_unique<PoolResource>(nullptr);
  }
  static std::size_t limit_of(std::size_t total) { return std::clamp(2 * gibibyte, total / 16, total / 8); }
};

struct PinnedCache final : Cache {
  explicit PinnedCache(ContextImpl& context)
      : Cache(context, MemoryKind::pinned, std::make_unique<PinnedResource>(backends::PinnedFlags{}),
              std::min(gibibyte, base::physical_memory() / 16)) {}
};

}  // namespace

struct Cache::Cached final : Allocation {
  Cached(Cache& cache, const Queue& queue, ledger::Entry& block, Extent extent)
      : Allocation(queue.context, cache.kind_, extent,
                   cache.kind_ == MemoryKind::device ? queue.timeline : nullptr),
        block(block) {}

  bool dispose() noexcept override try {
    Idle idle{&block, device_offset};
    if (!context->lost && !find_last_work(idle)) return false;
    (kind == MemoryKind::device ? of_device : of_pinned)(*context)->put(std::move(idle));
    return true;
  } catch (const std::exception&) {
    report_failed_release(*context, "cached memory");
    return true;
  }

  /// False if it must be tried again.
  bool find_last_work(Idle& idle) {
    const bool is_device = kind == MemoryKind::device;
    const bool is_private = is_device ? !has(may_have_aliases) && !escaped : !was_shown && is_idle();
    if (is_private && (!is_device || take_only_timeline(idle))) return true;
    bool is_captured = false;
    const bool has_ended = try_release_in(*context, "cached memory", [&] {
      prepare_for_free();
      is_captured = usage.is_being_captured();
      if (is_captured || (is_device && take_only_timeline(idle))) return;
      // Another library may be copying from pinned memory that it took for the host's own.
      if (!is_device && was_shown) usage.inherit(&Timeline::of_default_stream(*context));
      for (const auto& timeline : usage.timelines()) {
        if (auto fence = timeline->mark(is_device ? Timeline::always : Timeline::unless_idle))
          idle.fences.push_back(std::move(fence));
      }
    });
    return has_ended && !is_captured;
  }

  /// Not another library's stream, which the block would keep alive.
  bool take_only_timeline(Idle& idle) const {
    Timeline* only = usage.only_timeline();
    if (!only || !only->context.is(*context) || (only->stream && !only->is_ours)) return false;
    idle.timeline = only;
    return true;
  }

  Counted<HandleKind::buffer> counted;
  ledger::Entry& block;
};

struct Cache::Evicted final : Object {
  bool dispose() noexcept override try { return are_done(fences); } catch (const std::exception&) {
    return true;  // A fault has ended all work there.
  }
  Ref<Allocation> memory;
  std::vector<Ref<Fence>> fences;
};

Cache::Cache(ContextImpl& context, MemoryKind kind, std::unique_ptr<BlockResource> upstream,
             std::size_t limit)
    : context_(context),
      kind_(kind),
      upstream_(std::move(upstream)),
      limit_(static_cast<std::int64_t>(limit)) {}

Cache* Cache::of_device(ContextImpl& context) {
  if (auto* known = context.attachments.find<DeviceCache>()) return known;
  const bool has_one = may_have_caches(context) && context.device.supports(Feature::memory_pools);
  return has_one ? &context.attached<DeviceCache>() : nullptr;
}

Cache* Cache::of_pinned(ContextImpl& context) {
  return may_have_caches(context) ? &context.attached<PinnedCache>() : nullptr;
}

template <class Suits>
Cache::Idle Cache::take(std::size_t shard, std::size_t size, End from, Suits suits) {
  Shard& own = shards_[shard];
  const std::lock_guard lock(own.mutex);
  const auto found = own.by_size.find(size);
  if (found == own.by_size.end()) return {};
  std::deque<Idle>& blocks = found->second;
  constexpr std::size_t most_looks = 64;
  for (std::size_t look = 0; look < std::min(blocks.size(), most_looks); ++look) {
    const auto at =
        blocks.begin() + static_cast<std::ptrdiff_t>(from == End::oldest ? look : blocks.size() - 1 - look);
    if (!suits(*at)) continue;
    Idle taken = std::move(*at);
    if (at + 1 == blocks.end()) {
      blocks.pop_back();
    } else {
      blocks.erase(at);
    }
    idle_bytes_.add(shard, -static_cast<std::int64_t>(size));
    return taken;
  }
  return {};
}

[[gnu::hot]] Ref<Allocation> Cache::try_reuse(const Queue& queue, std::size_t size) {
  if (size > static_cast<std::size_t>(limit_.load(std::memory_order_relaxed))) return {};
  const Idle idle = take(own_shard(), block_size_for(size), End::newest, [&](const Idle& one) {
    return one.fences.empty() && (!one.timeline || one.timeline == queue.timeline);
  });
  return idle.block ? hand_out(queue, idle, size) : nullptr;
}

// The driver is asked with the block out of the cache. One that is still busy goes to the back.
Cache::Idle Cache::take_finished(std::size_t size) {
  constexpr int most_questions = 3;
  int asked = 0;
  for (std::size_t step = 0; step < shard_count && asked < most_questions;) {
    Idle idle = take((own_shard() + step) % shard_count, size, End::oldest, [](const Idle&) { return true; });
    if (!idle.block) {
      ++step;
      continue;
    }
    ++asked;
    Undo taken([&] { put(std::move(idle)); });
    if (idle.timeline && idle.timeline->is_being_captured()) continue;
    if (idle.timeline) {
      if (auto fence = idle.timeline->mark(Timeline::unless_idle)) idle.fences.push_back(std::move(fence));
      idle.timeline = {};
    }
    if (!are_done(idle.fences)) continue;
    taken.cancel();
    return idle;
  }
  return {};
}

Ref<Allocation> Cache::allocate(const Queue& queue, std::size_t size) {
  // On a stream that is being captured, the order of the stream says nothing of when the work runs.
  if (queue.is_being_captured()) return allocate(Queue(queue.context), size);
  if (auto reused = try_reuse(queue, size)) return reused;
  const std::size_t block_size = block_size_for(size);
  const bool has_upstream = !upstream_->is_stream_ordered() || has_own_pool(context_);
  if (block_size > static_cast<std::size_t>(limit_.load()) || !has_upstream) return uncached(queue, size);

  // What another thread freed on the same stream, and then whatever has finished.
  const auto is_of_queue = [&](const Idle& one) { return one.timeline == queue.timeline; };
  Idle idle;
  for (std::size_t shard = 0; shard < shard_count && !idle.block && has_idle_blocks(); ++shard)
    idle = take(shard, block_size, End::newest, is_of_queue);
  if (!idle.block && has_idle_blocks()) idle = take_finished(block_size);
  if (idle.block) return hand_out(queue, idle, size);

  Address address = 0;
  try {
    address = upstream_->acquire(queue, block_size);
  } catch (const OutOfMemoryError&) {
    if (size == block_size) throw;
    return uncached(queue, size);  // The exact size may still fit.
  }
  idle.block = &ledger::add(context_, address, block_size);
  add_reserved(static_cast<std::int64_t>(block_size));
  auto memory = hand_out(queue, idle, size);
  if (kind_ == MemoryKind::pinned) set_up_pinned(*memory);
  return memory;
}

Ref<Allocation> Cache::uncached(const Queue& queue, std::size_t size) {
  if (kind_ == MemoryKind::pinned) return upstream_->allocate(queue, size);
  return tallied(PoolResource(nullptr).allocate(queue, size));
}

Ref<Allocation> Cache::hand_out(const Queue& queue, const Idle& idle, std::size_t size) {
  const Address address = idle.block->address.load(std::memory_order_relaxed);
  idle.block->in_use.store(size, std::memory_order_relaxed);
  Ref<Allocation> memory = new Cached(*this, queue, *idle.block, {address, address + size});
  memory->device_offset = idle.device_offset;
  if (kind_ == MemoryKind::device) memory->tally(Allocation::Tallied::as_used);
  return memory;
}

[[gnu::hot]] void Cache::put(Idle idle) {
  if (context_.lost) return evict(std::move(idle));
  const std::size_t shard = own_shard(), size = idle.block->size.load(std::memory_order_relaxed);
  idle.block->in_use.store(0, std::memory_order_relaxed);
  bool may_be_over = false;
  {
    Shard& own = shards_[shard];
    const std::lock_guard lock(own.mutex);
    idle.age = ++own.clock;
    own.by_size[size].push_back(std::move(idle));
    may_be_over = idle_bytes_.add(shard, static_cast<std::int64_t>(size));
  }
  if (may_be_over && idle_bytes_.recount(limit_) > limit_) evict_down_to(limit_);
}

Cache::Idle Cache::take_oldest(std::size_t shard) {
  Shard& own = shards_[shard];
  std::size_t size = 0;
  {
    const std::lock_guard lock(own.mutex);
    std::uint64_t oldest = UINT64_MAX;
    for (auto next = own.by_size.begin(); next != own.by_size.end();) {
      const auto& [each, blocks] = *next;
      if (!blocks.empty() && blocks.front().age < oldest) {
        oldest = blocks.front().age;
        size = each;
      }
      next = blocks.empty() ? own.by_size.erase(next) : std::next(next);
    }
  }
  return take(shard, size, End::oldest, [](const Idle&) { return true; });
}

// Other threads' blocks go first: those threads may have ended.
void Cache::evict_down_to(std::int64_t bytes) {
  for (std::size_t step = 1; step <= shard_count; ++step) {
    while (idle_bytes_.total() > bytes) {
      Idle idle = take_oldest((own_shard() + step) % shard_count);
      if (!idle.block) break;
      evict(std::move(idle));
    }
  }
  idle_bytes_.recount(limit_);
}

void Cache::evict(Idle idle) noexcept {
  const Extent block{idle.block->address, idle.block->address + idle.block->size};
  ledger::remove(*idle.block);
  add_reserved(-static_cast<std::int64_t>(block.size()));
  release_in(context_, "cached memory", [&] {
    const Ref<Evicted> evicted =
        new Evicted;  // NOLINT(bugprone-unhandled-exception-at-new): release_in catches
    evicted->fences = std::move(idle.fences);
    evicted->memory = upstream_->own(Lease::try_take(&context_), block, std::move(idle.timeline));
  });
}

void Cache::add_reserved(std::int64_t bytes) {
  reserved_ += bytes;
  if (kind_ == MemoryKind::device) context_.attached<MemoryTally>().add_reserved(bytes);
}

bool Cache::flush() {
  const bool had_any = has_idle_blocks();
  evict_down_to(0);
  return had_any;
}

void Cache::set_limit(std::uint64_t bytes) {
  limit_ = static_cast<std::int64_t>(
      std::min<std::uint64_t>(is_bypassed_ ? 0 : bytes, context_.device.total_memory()));
  evict_down_to(limit_);
}

void Cache::keep_to_pool() {
  if (upstream_->is_stream_ordered()) return;
  is_bypassed_ = true;
  set_limit(0);
}

void flush_caches(ContextImpl& context) {
  if (auto* cache = context.attachments.find<DeviceCache>()) cache->flush();
  if (auto* cache = context.attachments.find<PinnedCache>()) cache->flush();
}

}  // namespace oro
