// How a context is held, found lost and torn down.
#include "context/faults.hpp"
#include "context/scope.hpp"
#include "context/wait.hpp"
#include "runtime/disposal.hpp"

namespace oro {

ContextImpl::ContextImpl(DeviceImpl& device, backends::ContextIdentity identity, Ownership ownership)
    : device(device),
      backend(device.backend),
      driver(*device.backend.driver),
      identity(identity),
      ownership(ownership) {
  if (ownership == Ownership::primary) ObjectAccess::make_immortal(*this);
}

ContextImpl::~ContextImpl() = default;

void ContextImpl::close() {
  if (ownership != Ownership::created || host::is_abandoned()) return;
  require_usable_process();
  if (!closed_.exchange(true)) end_lease();
}

bool ContextImpl::dispose() noexcept { return closed() || tear_down(); }

void ContextImpl::end_lease() noexcept {
  struct Unfinished final : Object {
    explicit Unfinished(ContextImpl& context) : context(&context) {}
    bool dispose() noexcept override { return context->tear_down(); }
    const Ref<ContextImpl> context;
  };
  if (leases_.fetch_sub(1, std::memory_order_acq_rel) != 1 || host::is_abandoned() || tear_down()) return;
  if (auto* rest = new (std::nothrow) Unfinished(*this)) postpone(rest);
}

// Whoever tracks work on our streams takes it as done once this context has gone.
bool ContextImpl::finish_work() noexcept {
  return try_release_in(*this, "what a context kept", [&] {
    try {
      drain_context(*this);
    } catch (const DriverError&) {  // NOLINT(bugprone-empty-catch): a fault is told below, and ends all work.
    }
    wait_for_waiters(*this);
    if (const std::string fault = unreported_fault(*this); !fault.empty())
      warn(host::Warning::release, fault);
  });
}

bool ContextImpl::tear_down() noexcept {
  const Blocking blocking;
  const base::CallerScope nobody(base::Caller::absent);
  if (used || !attachments.is_empty()) {
    if (!finish_work()) return false;
    attachments.for_each([&](Attachment& attachment) {
      release_in(*this, "what a context kept", [&] { attachment.release(*this); });
      attachment.forget(*this);
    });
  }
  wait_for_waiters(*this);
  backend.registry.erase(*this);
  if (ownership != Ownership::created) return true;
  try {
    if (ask_if_lost()) return true;
    // Not a Scope, which would end with a destroyed context current.
    const Relaxed relaxed(driver, std::nothrow);
    check(driver.destroy_context(identity.handle));
  } catch (const std::exception&) {
    report_failed_release(*this, "a context");
  }
  return true;
}

bool ContextImpl::ask_if_lost() {
  if (lost) return true;
  bool gone = false;
  backend.check(backend.ask_if_gone(identity, gone));
  if (!gone) return false;
  lost = true;
  backend.registry.erase(*this);
  return true;
}

bool Context::is_lost() {
  require_usable_process();
  // With no lease to be had, we have destroyed it ourselves: it is closed, not lost.
  const Lease standing = Lease::try_take(&impl(*this));
  return standing ? standing->ask_if_lost() : impl(*this).lost.load();
}

void ContextImpl::refuse_other(const ContextImpl& other, const char* what) const {
  if (lost) refuse_lost();
  throw std::invalid_argument(text("the ", what, " belongs to ", *this, ", but the stream to ", other));
}

void ContextImpl::refuse_lost() const {
  throw ContextLostError(text(*this, " was destroyed or reset by someone else, and its objects with it"));
}

void ContextImpl::refuse_closed() const { throw ClosedError(text(*this, " is closed")); }

std::ostream& operator<<(std::ostream& out, const ContextImpl& context) {
  return out << "context " << context.identity.handle << " of " << context.device.label();
}

Lease Lease::take_created(Ref<ContextImpl> context) noexcept {
  std::int64_t count = context->leases_.load(std::memory_order_relaxed);
  do {
    if (count == 0) return {};
  } while (!context->leases_.compare_exchange_weak(count, count + 1, std::memory_order_acquire));
  return Lease(std::move(context));
}

WeakContext::WeakContext(ContextImpl& context, Use use)
    : backend(context.backend), identity_(context.identity) {
  const bool borrowed = context.ownership == Ownership::borrowed;
  if (context.ownership == Ownership::primary || (borrowed && use == by_a_child)) held_ = &context;
}

Lease WeakContext::lock() const {
  Lease lease = Lease::try_take(held_ ? held_ : backend.registry.find(identity_));
  if (lease && lease->lost) return {};
  return lease;
}

}  // namespace oro
