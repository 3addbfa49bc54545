// How a context is held, found lost and torn down.
#include "context/scope.hpp"
#include "copy/staging.hpp"
#include "runtime/disposal.hpp"
#include "stream/timeline.hpp"

namespace oro {
namespace {

// After one of these the driver fails every call in the context with the same code.
bool is_kernel_fault(int status) {
  constexpr int illegal_address = 700, timeout = 702, failed_assert = 710, first_trap = 714;
  return status == illegal_address || status == timeout || status == failed_assert ||
         (status >= first_trap && status <= code::launch_failed);
}

}  // namespace

ContextImpl::ContextImpl(DeviceImpl& device, backends::ContextIdentity identity, Ownership ownership)
    : device(device),
      backend(device.backend),
      driver(*device.backend.driver),
      identity(identity),
      ownership(ownership) {
  if (ownership == Ownership::primary) ObjectAccess::make_immortal(*this);
  default_timeline = Timeline::for_default_stream(*this);
}

ContextImpl::~ContextImpl() = default;

void ContextImpl::close() {
  if (ownership != Ownership::created || host::is_abandoned()) return;
  require_usable_process();
  if (!closed_.exchange(true)) end_lease();
}

bool ContextImpl::dispose() noexcept {
  if (!closed()) tear_down();
  return true;
}

void ContextImpl::end_lease() noexcept {
  if (leases_.fetch_sub(1, std::memory_order_acq_rel) == 1 && !host::is_abandoned()) tear_down();
}

void ContextImpl::tear_down() noexcept {
  const Blocking blocking;
  if (used || pool || doorbell.on_host || !attachments.is_empty()) {
    release_in(*this, "a context's pool and staging memory", [&] {
      // Whoever tracks work on our streams takes it as done once this context has gone.
      static_cast<void>(driver.drain_context());
      release_staging(*this);
      if (stream_for_frees) check(driver.destroy_stream(stream_for_frees));
      if (pool) check(driver.destroy_pool(pool));
      if (doorbell.on_host) check(driver.free_pinned(doorbell.on_host));
    });
    forget_staging(*this);
    attachments.for_each([&](Attachment& attachment) {
      release_in(*this, "what a context kept", [&] { attachment.release(*this); });
      attachment.forget(*this);
    });
  }
  backend.registry.erase(*this);
  if (ownership != Ownership::created) return;
  try {
    if (ask_if_lost()) return;
    // Not a Scope, which would end with a destroyed context current.
    const Relaxed relaxed(driver, std::nothrow);
    check(driver.destroy_context(identity.handle));
  } catch (const std::exception&) {
    report_failed_release(*this, "a context");
  }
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

void ContextImpl::fail(Status status, const std::string& doing) {
  if (!is_kernel_fault(status.code)) backend.fail(status, doing);
  faulted = true;
  backend.fail(status, text("a kernel faulted in ", *this));
}

bool ContextImpl::is_to_be_expected(const DriverError& error) const {
  return (faulted && is_kernel_fault(error.code)) || error.code == code::deinitialized;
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
