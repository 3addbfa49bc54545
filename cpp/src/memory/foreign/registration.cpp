// Pinning the caller's own memory.
#include "memory/alloc/resource.hpp"
#include "memory/registered_ranges.hpp"

namespace oro {
namespace {

[[noreturn]] void refuse_twice() {
  throw std::invalid_argument("the memory, or part of it, is already registered or pinned");
}

class Registration final : public Allocation {
 public:
  Registration(const Lease& context, Extent extent, Allocation& host)
      : Allocation(context, MemoryKind::pinned, extent), host_(&host) {}

  ~Registration() override { registered_ranges::erase(*this); }

  const Owner* owner() const override { return host_->owner(); }
  bool shares_owner() const override { return ObjectAccess::is_shared(*host_) || host_->shares_owner(); }

  /// In a Scope of the context.
  void pin(backends::RegisterFlags flags) {
    const Status status = context->driver.register_host(extent.begin, extent.size(), flags);
    if (status.code == code::already_registered) refuse_twice();
    context->check(status, "registering host memory");
    is_pinned_ = true;
  }

 private:
  bool dispose() noexcept override {
    return !is_pinned_ || free_when_idle("a registration of host memory", [&] {
      context->check(context->driver.unregister_host(extent.begin));
    });
  }

  const Ref<Allocation> host_;
  bool is_pinned_ = false;
  Counted<HandleKind::buffer> counted_;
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
  // The driver took the copies that are still queued on the array for copies of pageable memory.
  memory_of(host).wait_on_host();

  const Scope scope(*context);
  retry_postponed(Sweep::all);
  Ref<Registration> memory = new Registration(context, extent, memory_of(host));
  if (!registered_ranges::insert(*memory)) refuse_twice();
  require_unknown(*context, extent);
  memory->pin({options.portable, options.read_only, options.io_memory});
  set_up_pinned(*memory);
  return BufferAccess::make(std::move(memory), layout_of(host), options.read_only);
}

}  // namespace oro
