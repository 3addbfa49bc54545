#include "orochi_py/virtual_memory.hpp"

#include <algorithm>
#include <map>

#include "base/mutex.hpp"
#include "base/undo.hpp"
#include "memory/allocation.hpp"

namespace oro {
namespace {

std::size_t round_up(std::size_t size, std::size_t granularity) {
  if (size > SIZE_MAX / 2) throw std::overflow_error(text(size, " bytes are too many to address"));
  return (size + granularity - 1) / granularity * granularity;
}

/// The range and its mappings. Views hold this, and so outlive the VirtualMemory.
struct Reservation final : Allocation {
  Reservation(const Lease& lease, Address address, std::size_t size, std::size_t granularity)
      : Allocation(lease, MemoryKind::device), address(address), size(size), granularity(granularity) {
    access[lease->device.ordinal] = Access::read_write;
  }

  bool dispose() noexcept override {
    return release_when_idle(*context, usage, "virtual memory", [&] {
      Driver& driver = context->driver;
      // Unmapping waits for nothing, and kernels are often given such memory by its raw address.
      context->check(driver.drain_context());
      Address next = address;
      for (const std::size_t piece : pieces) {
        context->check(driver.unmap(next, piece));
        next += piece;
      }
      context->check(driver.free_addresses(address, size));
    });
  }

  /// In a Scope of the context.
  Status map_up_to(std::size_t nbytes) {
    const std::lock_guard lock(mutex);
    if (nbytes <= mapped) return {};
    Driver& driver = context->driver;
    const Address start = address + mapped;
    const std::size_t piece = round_up(nbytes, granularity) - mapped;
    if (const Status status = driver.map_new_memory(start, piece, context->device.ordinal); !status.ok())
      return status;
    Undo mapping([&] { static_cast<void>(driver.unmap(start, piece)); });
    for (const auto& [ordinal, allowed] : access)
      context->check(driver.set_access(start, piece, ordinal, allowed));
    pieces.push_back(piece);
    mapping.cancel();
    mapped += piece;
    return {};
  }

  const Address address;
  const std::size_t size;
  const std::size_t granularity;
  std::atomic<std::size_t> mapped{0};

  base::Mutex<base::Rank::virtual_memory> mutex;
  std::vector<std::size_t> pieces;
  std::map<int, Access> access;  ///< By ordinal.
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

Ref<VirtualMemory> VirtualMemory::reserve(std::size_t nbytes, Context* context) {
  if (nbytes == 0) throw std::invalid_argument("cannot reserve 0 bytes");
  const Lease lease = working_context(context);
  lease->device.require(Feature::virtual_memory);
  const Scope scope(*lease);
  std::size_t granularity = 0;
  lease->check(lease->driver.virtual_granularity(lease->device.ordinal, granularity));
  const std::size_t size = round_up(nbytes, granularity);
  Address address = 0;
  lease->check(lease->driver.reserve_addresses(size, address), "reserving addresses");
  return new VirtualMemoryImpl(new Reservation(lease, address, size, granularity));
}

Context& VirtualMemory::context() const { return *range_of(*this).context; }
Address VirtualMemory::address() const { return range_of(*this).address; }
std::size_t VirtualMemory::granularity() const { return range_of(*this).granularity; }
std::size_t VirtualMemory::reserved() const { return range_of(*this).size; }
std::size_t VirtualMemory::mapped() const { return range_of(*this).mapped; }

void VirtualMemory::grow(std::size_t nbytes) {
  Reservation& range = open_range_of(*this);
  if (nbytes > range.size) {
    throw std::invalid_argument(
        text("cannot grow to ", nbytes, " bytes: only ", range.size, " are reserved"));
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
  range.wait_on_host();
  const std::lock_guard lock(range.mutex);
  Address next = range.address;
  for (const std::size_t piece : range.pieces) {
    context.check(context.driver.set_access(next, piece, device.ordinal(), access));
    next += piece;
  }
  range.access[device.ordinal()] = access;
  if (&device == &context.device) range.own_access = access;
}

Buffer VirtualMemory::buffer(Dims shape, DType dtype, std::size_t offset) {
  Reservation& range = open_range_of(*this);
  const std::size_t size = count_bytes(shape, dtype), mapped = range.mapped;
  if (offset > mapped || size > mapped - offset) {
    throw std::invalid_argument(text(size, " bytes at offset ", offset, " reach past the ", mapped,
                                     " that are mapped; call grow first"));
  }
  require_readable(range);
  return BufferAccess::make(&range, {range.address + offset, dtype, std::move(shape), {}},
                            range.own_access == Access::read);
}

}  // namespace oro
