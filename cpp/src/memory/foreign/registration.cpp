// Pinning the caller's own memory.
#include <algorithm>
#include <list>

#include "base/mutex.hpp"
#include "memory/allocation.hpp"

namespace oro {
namespace {

[[noreturn]] void refuse_twice() {
  throw std::invalid_argument("the memory, or part of it, is already registered or pinned");
}

/// A range that we have registered. Not every driver refuses a registration that overlaps another.
class Claim {
 public:
  Claim(const ContextImpl& context, Extent extent) {
    const auto is_in_the_way = [&](const Entry& other) {
      return &other.context->backend == &context.backend && !other.context->lost &&
             other.extent.overlaps(extent);
    };
    const std::lock_guard lock(all().mutex);
    auto& entries = all().entries;
    if (std::any_of(entries.begin(), entries.end(), is_in_the_way)) refuse_twice();
    entry_ = entries.insert(entries.end(), {&context, extent});
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    const std::lock_guard lock(all().mutex);
    all().entries.erase(entry_);
  }

 private:
  struct Entry {
    const ContextImpl* context;
    Extent extent;
  };
  struct All {
    base::Mutex<base::Rank::registrations> mutex;
    std::list<Entry> entries;
  };
  static All& all() {
    static auto& claims = *new All;
    return claims;
  }

  std::list<Entry>::iterator entry_;
};

/// Sees what another library, or the driver itself, has pinned at either end.
void require_unknown(ContextImpl& context, Extent extent) {
  for (const Address edge : {extent.begin, extent.end - 1}) {
    if (context.describe(edge).kind != MemoryKind::unregistered) refuse_twice();
  }
}

}  // namespace

Buffer register_host(const Buffer& host, const RegisterOptions& options) {
  if (host.kind() != MemoryKind::unregistered) {
    throw std::invalid_argument(
        "only ordinary host memory can be registered, and the driver already knows this");
  }
  if (host.is_read_only() && !options.read_only) {
    throw std::invalid_argument("the array is read-only: register it with read_only=True");
  }
  const Lease context = working_context(options.context);
  context->device.require(options.read_only ? Feature::host_register_read_only : Feature::host_register);
  const Extent extent = extent_of(layout_of(host));
  if (extent.size() == 0) {
    return BufferAccess::make(new Allocation(context, MemoryKind::pinned), layout_of(host),
                              options.read_only);
  }
  // Copies that are still queued on the array would be unknown to the new buffer.
  memory_of(host).wait_on_host();

  const Scope scope(*context);
  retry_postponed(Sweep::all);
  auto claim = std::make_unique<Claim>(*context, extent);
  require_unknown(*context, extent);
  const backends::RegisterFlags flags{options.portable, options.read_only, options.io_memory};
  const Status status = context->driver.register_host(extent.begin, extent.size(), flags);
  if (status.code == code::already_registered) refuse_twice();
  context->check(status, "registering host memory");
  auto memory =
      make_allocation(context, MemoryKind::pinned, "a registration of host memory",
                      [begin = extent.begin, kept = Ref<Object>(&memory_of(host)),
                       claim = std::move(claim)](Driver& driver) { return driver.unregister_host(begin); });
  set_up_pinned(*memory, extent.begin);
  return BufferAccess::make(std::move(memory), layout_of(host), options.read_only);
}

}  // namespace oro
