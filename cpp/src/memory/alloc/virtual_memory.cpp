#include "orochi_py/virtual_memory.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/mutex.hpp"
#include "base/threads.hpp"
#include "base/undo.hpp"
#include "context/wait.hpp"
#include "memory/alloc/pool.hpp"
#include "memory/alloc/resource.hpp"

namespace oro {
namespace {

std::size_t round_up(std::size_t size, std::size_t granularity) {
  if (size > SIZE_MAX / 2) throw std::overflow_error(text(size, " bytes are too many to address"));
  return (size + granularity - 1) / granularity * granularity;
}

/// The range and its mappings. Views hold this, and so outlive the VirtualMemory.
struct Reservation final : Allocation {
  Reservation(const Lease& lease, Address address, std::size_t size, std::size_t granularity)
      : Allocation(lease, MemoryKind::device, {address, address + size}), granularity(granularity) {
    access[lease->device.ordinal] = Access::read_write;
    set(may_be_denied);
    is_virtual = true;
  }

  bool dispose() noexcept override {
    // Unmapping waits for nothing, and kernels are often given such memory by its raw address.
    escaped = true;
    return free_when_idle("virtual memory", [&] {
      Address next = extent.begin;
      for (const std::size_t piece : pieces) {
        context->check(context->driver.unmap(next, piece));
        next += piece;
      }
      context->check(context->driver.free_addresses(extent.begin, extent.size()));
    });
  }

  /// In a Scope of the context.
  Status map_up_to(std::size_t nbytes) {
    const std::lock_guard lock(mutex);
    if (nbytes <= mapped) return {};
    Driver& driver = context->driver;
    const Address start = extent.begin + mapped;
    const std::size_t piece = round_up(nbytes, granularity) - mapped;
    if (const Status status = driver.map_new_memory(start, piece, context->device.ordinal); !status.ok())
      return status;
    Undo mapping([&] { static_cast<void>(driver.unmap(start, piece)); });
    // For the whole mapped range: HIP 7 measures any range from the reservation's first piece.
    for (const auto& [ordinal, allowed] : access)
      context->check(driver.set_access(extent.begin, mapped + piece, ordinal, allowed));
    pieces.push_back(piece);
    mapping.cancel();
    mapped += piece;
    return {};
  }

  void claim_access(const Queue& queue, Access needs) override {
    const std::lock_guard lock(mutex);
    if (needs != Access::none) require_readable(*this);
    if (needs == Access::read_write && own_access == Access::read)
      throw std::invalid_argument("the work may write virtual memory that has become read-only");
    queue.held.push_back(claims);
  }

  /// In a Scope of the context.
  void set_access(int ordinal, Access wanted) {
    const bool is_own = ordinal == context->device.ordinal;
    // Until the driver agrees, new work gets the lesser of the old access and the new.
    Undo settled([&] {
      const std::lock_guard lock(mutex);
      if (is_own) denials.erase(denials.find(wanted));
      update_own_access();
    });
    std::weak_ptr<void> earlier_claims;
    {
      const std::lock_guard lock(mutex);
      if (is_own) denials.insert(wanted);
      update_own_access();
      // Each token keeps the next, so one that has expired stands for all before it.
      earlier_claims = claims;
      claims = claims->next = std::make_shared<Claims>();
    }
    for (base::Backoff backoff; !earlier_claims.expired(); backoff.pause()) base::throw_if_interrupted();
    wait_on_host();
    if (wanted != Access::read_write) drain_context(*context);
    const std::lock_guard lock(mutex);
    if (mapped != 0) context->check(context->driver.set_access(extent.begin, mapped, ordinal, wanted));
    access[ordinal] = wanted;
  }

  void update_own_access() {
    const Access granted = access[context->device.ordinal];
    own_access = denials.empty() ? granted : std::min(granted, *denials.begin());
  }

  struct Claims {
    std::shared_ptr<Claims> next;
  };

  const std::size_t granularity;
  std::atomic<std::size_t> mapped{0};

  base::Mutex<base::Rank::virtual_memory> mutex;
  std::vector<std::size_t> pieces;
  std::map<int, Access> access;   ///< By ordinal.
  std::multiset<Access> denials;  ///< What the calls of `set_access` that are under way want.
  std::shared_ptr<Claims> claims = std::make_shared<Claims>();  ///< Held by work that is about to be queued.
  Counted<HandleKind::virtual_memory> counted;
};

struct VirtualMemoryImpl final : VirtualMemory {
  explicit VirtualMemoryImpl(Ref<Reservation> range) : range(std::move(range)) {}
  const Ref<Reservation> range;
};

Reservation& range_of(const VirtualMemory& memory) {
  return *static_cast<const VirtualMemoryImpl&>(memory).range;
}

Reservation& open_range_of(const VirtualMemory& memory) {
  require_usable_process();
  if (memory.closed()) throw ClosedError("the virtual memory is closed");
  range_of(memory).context->require_open();
  return range_of(memory);
}

}  // namespace

Ref<Allocation> VirtualResource::allocate(const Queue& queue, std::size_t size) {
  ContextImpl& context = *queue.context;
  context.device.require(Feature::virtual_memory);
  std::size_t granularity = 0;
  context.check(context.driver.virtual_granularity(context.device.ordinal, granularity));
  const std::size_t rounded = round_up(size, granularity);
  Address address = 0;
  context.check(context.driver.reserve_addresses(rounded, address), "reserving addresses");
  return new Reservation(queue.context, address, rounded, granularity);
}

Ref<VirtualMemory> VirtualMemory::reserve(std::size_t nbytes, Context* context) {
  if (nbytes == 0) throw std::invalid_argument("cannot reserve 0 bytes");
  const Queue queue(working_context(context));
  const Scope scope(*queue.context);
  const auto range = VirtualResource().allocate(queue, nbytes);
  return new VirtualMemoryImpl(static_cast<Reservation*>(range.get()));
}

Context& VirtualMemory::context() const { return *range_of(*this).context; }
Address VirtualMemory::address() const { return range_of(*this).extent.begin; }
std::size_t VirtualMemory::granularity() const { return range_of(*this).granularity; }
std::size_t VirtualMemory::reserved() const { return range_of(*this).extent.size(); }
std::size_t VirtualMemory::mapped() const { return range_of(*this).mapped; }

void VirtualMemory::grow(std::size_t nbytes) {
  Reservation& range = open_range_of(*this);
  if (nbytes > range.extent.size()) {
    throw std::invalid_argument(
        text("cannot grow to ", nbytes, " bytes: only ", range.extent.size(), " are reserved"));
  }
  ContextImpl& context = *range.context;
  const Scope scope(context);
  // Reclaiming frees other objects, whose owners may run any code, so the lock is taken for each try alone.
  allocate_or_reclaim(context, nullptr, nbytes - std::min<std::size_t>(nbytes, range.mapped),
                      [&] { return range.map_up_to(nbytes); });
}

void VirtualMemory::set_access(const Device& device, Access access) {
  Reservation& range = open_range_of(*this);
  ContextImpl& context = *range.context;
  if (&device != &context.device && !device.can_access_peer(context.device)) {
    throw UnsupportedError(text(device.label(), " has no peer access to ", context.device.label()));
  }
  const Scope scope(context);
  range.set_access(device.ordinal(), access);
}

Buffer VirtualMemory::buffer(Dims shape, DType dtype, std::size_t offset) {
  Reservation& range = open_range_of(*this);
  const std::size_t size = count_bytes(shape, dtype), mapped = range.mapped;
  if (offset > mapped || size > mapped - offset) {
    throw std::invalid_argument(text(size, " bytes at offset ", offset, " reach past the ", mapped,
                                     " that are mapped; call grow first"));
  }
  require_readable(range);
  return BufferAccess::make(&range, {range.extent.begin + offset, dtype, std::move(shape), {}},
                            range.own_access == Access::read);
}

}  // namespace oro
