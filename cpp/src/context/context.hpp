// A context from the inside: who owns it, and what holds it.
#pragma once

#include <atomic>

#include "context/attachment.hpp"
#include "context/backend.hpp"
#include "orochi_py/context.hpp"
#include "orochi_py/errors.hpp"
#include "runtime/process.hpp"

namespace oro {

enum class Ownership : std::uint8_t {
  primary,   ///< Retained once and kept.
  created,   ///< Destroyed when it is closed or dropped, and its last child has gone.
  borrowed,  ///< Never destroyed by us.
};

struct ContextImpl final : Context {
  ContextImpl(DeviceImpl& device, backends::ContextIdentity identity, Ownership ownership);
  ~ContextImpl() override;

  bool is(backends::ContextIdentity other) const {
    return identity.handle == other.handle && identity.id == other.id;
  }
  void close() override;
  /// Compares ids with the driver, and remembers a loss.
  bool ask_if_lost();
  void check(Status status, const char* doing = nullptr) {
    if (!status.ok()) fail(status, doing ? doing : "");
  }
  /// The answer of a query for a stream or an event.
  bool is_done(Status query) {
    if (query.code == code::not_ready) return false;
    check(query);
    return true;
  }
  [[noreturn, gnu::cold]] void fail(Status status, const std::string& doing);
  [[noreturn, gnu::cold]] void refuse_lost() const;
  [[noreturn, gnu::cold]] void refuse_closed() const;
  void require_open() const {
    if (closed()) refuse_closed();
  }
  /// Throws unless a stream of `other` may work on `what`, which belongs to this context.
  void require_same(const ContextImpl& other, const char* what) const {
    if (&other != this) refuse_other(other, what);
  }
  /// Whether a failure to free something follows from one that the caller has been told of, or from exit.
  bool is_to_be_expected(const DriverError& error) const;

  /// These two are asked with the context current.
  backends::PointerDescription describe(Address address) {
    backends::PointerDescription description;
    check(driver.describe_pointer(address, description));
    return description;
  }
  bool is_capturing(Handle stream) {
    bool capturing = false;
    check(driver.is_capturing(stream, capturing));
    return capturing;
  }

  /// This context's `T`, an Attachment, which is made at first use.
  template <class T>
  T& attached() {
    return attachments.get<T>(*this);
  }

  DeviceImpl& device;
  BackendImpl& backend;
  Driver& driver;
  const backends::ContextIdentity identity;
  const Ownership ownership;
  Attachments attachments;
  ContextImpl* replaced = nullptr;  ///< The primary context that a reset took; it must stay valid.

  std::atomic<bool> lost{false};
  std::atomic<bool> faulted{false};  ///< A kernel has faulted, so every later call may fail too.
  std::atomic<bool> used{false};     ///< We may have queued work in it.
  std::atomic<bool> fault_was_told{false};
  std::atomic<int> waiters{0};  ///< Threads that wait in the driver on behalf of others.
  std::atomic<int> modules{0};

 private:
  friend class Lease;
  [[noreturn, gnu::cold]] void refuse_other(const ContextImpl& other, const char* what) const;
  bool dispose() noexcept override;
  void end_lease() noexcept;
  /// False if its wait was interrupted; it must then be called again.
  bool tear_down() noexcept;
  bool finish_work() noexcept;

  /// Of a created context: one while it is open, and one for each child.
  std::atomic<std::int64_t> leases_{1};
};

inline ContextImpl& impl(Context& context) { return static_cast<ContextImpl&>(context); }
inline const ContextImpl& impl(const Context& context) { return static_cast<const ContextImpl&>(context); }

/// Keeps the driver's context in being, even past close(). Children and running calls hold one.
class Lease {
 public:
  Lease() = default;
  /// Empty if the driver's context has gone.
  static Lease try_take(Ref<ContextImpl> context) noexcept {
    return !context || context->ownership != Ownership::created ? Lease(std::move(context))
                                                                : take_created(std::move(context));
  }
  /// For new work: throws ClosedError if the context is closed.
  static Lease open(Context& context) {
    Lease lease = try_take(&impl(context));
    if (!lease || context.closed()) impl(context).refuse_closed();
    return lease;
  }

  Lease(const Lease& other) noexcept : Lease(try_take(other.context_)) {}
  Lease(Lease&&) noexcept = default;
  Lease& operator=(Lease other) noexcept {
    std::swap(context_, other.context_);
    return *this;
  }
  ~Lease() {
    if (context_ && context_->ownership == Ownership::created) context_->end_lease();
  }

  explicit operator bool() const { return context_ != nullptr; }
  ContextImpl* get() const { return context_; }
  ContextImpl* operator->() const { return context_; }
  ContextImpl& operator*() const { return *context_; }

 private:
  explicit Lease(Ref<ContextImpl> context) : context_(std::move(context)) {}
  static Lease take_created(Ref<ContextImpl> context) noexcept;

  Ref<ContextImpl> context_;
};

/// For what a context takes with it when it is destroyed, and so must not keep it from that. A borrowed
/// context is not ours to destroy: there the holder must be able to free its own, and keeps the entry.
class WeakContext {
 public:
  enum Use : std::uint8_t { by_a_child, by_the_context_itself };
  explicit WeakContext(ContextImpl& context, Use use = by_a_child);

  /// Empty if the context has gone or is known to be lost.
  Lease lock() const;
  bool is(const ContextImpl& context) const { return &context.backend == &backend && context.is(identity_); }

  BackendImpl& backend;

 private:
  backends::ContextIdentity identity_;
  Ref<ContextImpl> held_;
};

/// The back end of the context that this thread last made current, else the default one.
BackendImpl& working_backend();
/// `given`, else the current context, else the default device's primary one. Throws if it is closed.
Lease working_context(Context* given = nullptr);
/// The same device, found without creating a context.
DeviceImpl& working_device();
/// The current context if it is on `device`, else that device's primary one.
Lease context_on(DeviceImpl& device);

std::ostream& operator<<(std::ostream& out, const ContextImpl& context);

}  // namespace oro
