// Stream-ordered memory: pools, and allocations that are freed without a wait.
#include "memory/alloc/pool.hpp"

#include <algorithm>

#include "base/undo.hpp"
#include "context/wait.hpp"
#include "memory/alloc/cache.hpp"
#include "memory/alloc/resource.hpp"

namespace oro {
namespace {

using backends::PoolAttribute;

Handle create_pool(ContextImpl& context, std::uint64_t release_threshold) {
  context.device.require(Feature::memory_pools);
  Handle pool = nullptr;
  context.check(context.driver.create_pool(context.device.ordinal, pool));
  Undo created([&] { static_cast<void>(context.driver.destroy_pool(pool)); });
  context.check(context.driver.set_pool_attribute(pool, PoolAttribute::release_threshold, release_threshold));
  if (context.backend.traits.pool_reuses_early) {
    // It would take a wait for any event of a stream, however old, as a wait for that stream's frees.
    context.check(context.driver.set_pool_attribute(pool, PoolAttribute::reuse_follows_events, 0));
  }
  created.cancel();
  return pool;
}

/// Not the device's default pool: its release threshold belongs to the whole process.
class OwnPool final : public Attachment {
 public:
  explicit OwnPool(ContextImpl& /*context*/) {}

  /// These two are made at first use, in a Scope of the context.
  Handle handle(ContextImpl& entered) {
    if (Handle known = if_made()) return known;
    const std::lock_guard lock(mutex_);
    if (!pool_) pool_ = create_pool(entered, MemoryPool::default_release_threshold);
    return pool_;
  }
  Handle freeing_stream(ContextImpl& entered) {
    const std::lock_guard lock(mutex_);
    if (!stream_) entered.check(entered.driver.create_stream(0, stream_));
    return stream_;
  }
  Handle if_made() const { return pool_.load(std::memory_order_acquire); }

 private:
  void drain(ContextImpl& entered) override {
    std::unique_lock lock(mutex_);
    Handle stream = stream_;
    lock.unlock();
    if (stream) wait_for_stream(entered, stream);
  }
  void release(ContextImpl& entered) override {
    if (stream_) entered.check(entered.driver.destroy_stream(stream_));
    if (pool_) entered.check(entered.driver.destroy_pool(pool_));
  }

  base::Mutex<base::Rank::context_pool> mutex_;
  std::atomic<Handle> pool_{nullptr};
  Handle stream_ = nullptr;
};

Handle freeing_stream(ContextImpl& entered) { return entered.attached<OwnPool>().freeing_stream(entered); }

/// A pool gives memory back only once the host has waited for the streams that it was freed on.
void wait_for_frees(ContextImpl& context) {
  wait_for_stream(context, freeing_stream(context));
  if (!Timeline::of_default_stream(context).is_being_captured()) wait_for_stream(context, nullptr);
}

/// The same, if that takes no time.
void shrink_if_idle(ContextImpl& context) {
  const Scope scope(context);
  for (Handle stream : {Handle{}, freeing_stream(context)}) {
    if (!context.is_capturing(stream) && context.is_done(context.driver.query_stream(stream)))
      wait_for_stream(context, stream);
  }
}

std::uint64_t read_attribute(ContextImpl& context, Handle pool, PoolAttribute attribute) {
  std::uint64_t value = 0;
  context.check(context.driver.get_pool_attribute(pool, attribute, value));
  return value;
}

/// So a program that frees much and never waits would starve other libraries. This waits for it.
[[gnu::cold]] void limit_idle_memory(ContextImpl& context, Handle pool) {
  const Blocking blocking;
  const auto read = [&](PoolAttribute attribute) { return read_attribute(context, pool, attribute); };
  const std::uint64_t reserved = read(PoolAttribute::reserved);
  const std::uint64_t idle = reserved - std::min(reserved, read(PoolAttribute::used));
  constexpr std::size_t share_of_device = 8;
  if (idle > context.device.total_memory() / share_of_device &&
      idle > read(PoolAttribute::release_threshold)) {
    wait_for_frees(context);
  }
}

/// Stands for a context's own pool, which goes with the context.
struct PoolImpl : MemoryPool {
  PoolImpl(Lease lease, Handle handle) : context(std::move(lease)), handle(handle) {}

  void require_open() const {
    if (closed()) throw ClosedError("the memory pool is closed");
  }
  template <class Call>
  void call(Call&& call) {
    require_open();
    call_in(*context, std::forward<Call>(call));
  }
  std::uint64_t read(PoolAttribute attribute) {
    require_open();
    context->require_open();
    const Scope scope(*context);
    return read_attribute(*context, handle, attribute);
  }

  /// The cache that lies over it; null unless it is a primary context's own pool.
  Cache* cache() const {
    return handle == context->attached<OwnPool>().if_made() ? Cache::of_device(*context) : nullptr;
  }

  const Lease context;
  const Handle handle;
};

struct SeparatePool final : PoolImpl {
  using PoolImpl::PoolImpl;

  // NVIDIA's driver can crash later if a pool is destroyed while frees into it are still queued.
  bool dispose() noexcept override {
    bool busy = false;
    release_in(*context, "a memory pool", [&] {
      if (!last_frees[1]) {
        // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): release_in catches it.
        const Ref<Fence> freed = new Fence(*context, freeing_stream(*context));
        last_frees = {Timeline::of_default_stream(*context).mark(), freed};
      }
      busy = !are_done(last_frees);
      if (busy) return;
      for (const auto& fence : last_frees) {
        if (fence) fence->wait_on_host();
      }
      // HIP 7 refuses while any library captures in the global mode.
      const Status status = context->driver.destroy_pool(handle);
      busy = status.code == code::capture_unsupported;
      if (!busy) context->check(status);
    });
    return !busy;
  }

  std::array<Ref<Fence>, 2> last_frees;
  Counted<HandleKind::pool> counted;
};

PoolImpl& impl(MemoryPool& pool) { return static_cast<PoolImpl&>(pool); }
const PoolImpl& impl(const MemoryPool& pool) { return static_cast<const PoolImpl&>(pool); }

struct PooledAllocation final : Allocation {
  PooledAllocation(const Lease& context, MemoryPool* pool, Extent extent, Ref<Timeline> ready_on)
      : Allocation(context, MemoryKind::device, extent, std::move(ready_on)), pool(pool) {}

  bool dispose() noexcept override {
    bool freed = true;
    if (escaped && !try_release_in(*context, "device memory", [&] { prepare_for_free(); })) return false;
    release_in(*context, "device memory", [&] {
      prepare_for_free();
      freed = is_on_default_stream_alone() ? free_on_default_stream() : free_after_all_streams();
      thread_local std::size_t freed_unchecked = 0;
      constexpr std::size_t worth_a_check = 64 << 20;
      if (!freed) return;
      freed_unchecked += extent.size();
      if (freed_unchecked < worth_a_check) return;
      freed_unchecked = 0;
      limit_idle_memory(*context, pool ? impl(*pool).handle : own_pool(*context));
    });
    return freed;
  }

  bool is_on_default_stream_alone() const {
    return usage.only_timeline() == &Timeline::of_default_stream(*context) && !escaped;
  }

  bool free_on_default_stream() {
    const bool captured = context->is_capturing(nullptr);
    if (!captured) context->check(context->driver.free_to_pool(extent.begin, nullptr));
    return !captured;
  }

  // On a stream of its own, so that no stream of the user's is made to wait for another.
  bool free_after_all_streams() {
    if (usage.is_being_captured()) return false;
    if (context->backend.traits.pool_reuses_early && !usage.only_timeline() && is_busy()) return false;
    Handle stream = freeing_stream(*context);
    for (const auto& timeline : usage.timelines()) {
      if (const auto fence = timeline->mark()) fence->hold_back(*context, stream);
    }
    context->check(context->driver.free_to_pool(extent.begin, stream));
    return true;
  }

  /// With the work that its streams held when this was first asked: they may never be idle.
  bool is_busy() {
    if (!last_work) {
      auto fences = std::make_unique<std::vector<Ref<Fence>>>();
      for (const auto& timeline : usage.timelines()) fences->push_back(timeline->mark());
      last_work = std::move(fences);
    }
    return !are_done(*last_work);
  }

  // Laid out with care: there is one of these for every live buffer.
  Counted<HandleKind::buffer> counted;
  const Ref<MemoryPool> pool;
  std::unique_ptr<std::vector<Ref<Fence>>> last_work;
};

}  // namespace

Handle own_pool(ContextImpl& entered) { return entered.attached<OwnPool>().handle(entered); }

bool has_own_pool(ContextImpl& entered) try {
  return own_pool(entered) != nullptr;
} catch (const DriverError& error) {
  if (error.code != code::capture_unsupported) throw;
  return false;
}

Ref<Allocation> PoolResource::allocate(const Queue& queue, std::size_t size) {
  // On a stream that is being captured, the memory would exist only while the graph runs.
  if (queue.is_being_captured()) return allocate(Queue(queue.context), size);
  if (pool) impl(*pool).require_open();
  return pool || has_own_pool(*queue.context) ? BlockResource::allocate(queue, size)
                                              : PlainResource().allocate(queue, size);
}

Address PoolResource::acquire(const Queue& queue, std::size_t size) {
  ContextImpl& context = *queue.context;
  Handle source = pool ? impl(*pool).handle : own_pool(context);
  Address address = 0;
  allocate_or_reclaim(context, pool, size,
                      [&] { return context.driver.allocate_from_pool(source, size, queue.stream, address); });
  return address;
}

Ref<Allocation> PoolResource::own(const Lease& context, Extent block, Ref<Timeline> busy_on) {
  return new PooledAllocation(context, pool, block, std::move(busy_on));
}

void reclaim_memory(ContextImpl& context, MemoryPool* pool) {
  const Blocking blocking;
  drain_context(context);
  retry_postponed(Sweep::all);
  flush_caches(context);
  // The device's memory may be idle in the cache of its primary context.
  ContextImpl* primary = context.device.primary;
  const Cache* beside = primary && primary != &context ? Cache::of_device(*primary) : nullptr;
  if (beside && beside->has_idle_blocks() && !primary->ask_if_lost()) {
    const Scope scope(*primary);
    reclaim_memory(*primary, nullptr);
  }
  wait_for_frees(context);
  if (Handle own = context.attached<OwnPool>().if_made()) context.check(context.driver.trim_pool(own, 0));
  if (pool) context.check(context.driver.trim_pool(impl(*pool).handle, 0));
}

void empty_cache(Context* context) {
  const Lease lease = working_context(context);
  const Blocking blocking;
  const Scope scope(*lease);
  drain_context(*lease);
  retry_postponed(Sweep::all);
  flush_caches(*lease);
  Handle own = lease->attached<OwnPool>().if_made();
  if (!own) return;
  wait_for_frees(*lease);
  lease->check(lease->driver.trim_pool(own, 0));
}

Ref<MemoryPool> Context::memory_pool() {
  const Lease lease = Lease::open(*this);
  const Scope scope(*lease);
  return new PoolImpl(lease, own_pool(*lease));
}

Ref<MemoryPool> MemoryPool::create(Context* context, std::uint64_t release_threshold) {
  const Lease lease = working_context(context);
  const Scope scope(*lease);
  return new SeparatePool(lease, create_pool(*lease, release_threshold));
}

Context& MemoryPool::context() const { return *impl(*this).context; }
std::uintptr_t MemoryPool::handle() const { return as_address(impl(*this).handle); }
std::uint64_t MemoryPool::release_threshold() { return impl(*this).read(PoolAttribute::release_threshold); }

void MemoryPool::set_release_threshold(std::uint64_t bytes) {
  PoolImpl& self = impl(*this);
  self.call([&](Driver& driver) {
    return driver.set_pool_attribute(self.handle, PoolAttribute::release_threshold, bytes);
  });
  if (Cache* cache = self.cache()) cache->set_limit(bytes);
}

PoolUsage MemoryPool::usage() {
  PoolImpl& self = impl(*this);
  self.require_open();
  // To the driver, idle blocks are in use.
  Cache* cache = self.cache();
  if (cache && cache->flush()) shrink_if_idle(*self.context);
  const std::uint64_t beside = cache ? cache->bytes_outside_pool() : 0;
  const auto read = [&](PoolAttribute attribute) { return self.read(attribute) + beside; };
  return {read(PoolAttribute::used), read(PoolAttribute::used_peak), read(PoolAttribute::reserved),
          read(PoolAttribute::reserved_peak)};
}

void MemoryPool::trim(std::size_t keep) {
  PoolImpl& self = impl(*this);
  self.call([&](Driver& driver) {
    drain_context(*self.context);
    retry_postponed(Sweep::all);
    if (Cache* cache = self.cache()) cache->flush();
    wait_for_frees(*self.context);
    return driver.trim_pool(self.handle, keep);
  });
}

void MemoryPool::set_access(const Device& device, Access access) {
  PoolImpl& self = impl(*this);
  const Device& owner = self.context->device;
  if (!device.can_access_peer(owner)) {
    throw UnsupportedError(
        text(device.label(), " is not a peer that can reach the memory of ", owner.label()));
  }
  self.call([&](Driver& driver) { return driver.set_pool_access(self.handle, device.ordinal(), access); });
  if (Cache* cache = self.cache()) cache->keep_to_pool();
}

}  // namespace oro
