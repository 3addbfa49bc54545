// How a call enters a context, and leaves the thread as it found it.
#pragma once

#include <new>

#include "context/context.hpp"

namespace oro {

/// Gets, sets and restores. It does not push and pop, because HIP's pop does not restore the device.
class ContextSwitch {
 public:
  explicit ContextSwitch(BackendImpl& backend) : backend_(backend) {
    require_usable_process();
    const Status status = backend.driver->current_context(previous_);
    if (!status.ok()) previous_is_dead(status);
  }
  ContextSwitch(const ContextSwitch&) = delete;
  ContextSwitch& operator=(const ContextSwitch&) = delete;
  ~ContextSwitch() {
    if (switched_) restore_current(backend_, previous_.handle);
  }

  backends::ContextIdentity previous() const { return previous_; }
  void switch_to(Handle context);
  /// Throws ContextLostError if someone has destroyed or reset it.
  void enter(ContextImpl& context) {
    if (!context.is(previous_)) enter_other(context);
  }
  /// Leaves the new context current.
  void keep() { switched_ = false; }

  static void restore_current(BackendImpl& backend, Handle previous) noexcept;

 private:
  void previous_is_dead(Status status);
  void enter_other(ContextImpl& context);

  BackendImpl& backend_;
  backends::ContextIdentity previous_;
  bool switched_ = false;
};

/// Makes a context current for one driver call that only queues work.
class Entered : ContextSwitch {
 public:
  explicit Entered(ContextImpl& context) : ContextSwitch(context.backend) { enter(context); }
};

/// Relaxes the thread's capture mode, so that the calls made break nobody's stream capture.
class Relaxed {
 public:
  explicit Relaxed(ContextImpl& context) : driver_(context.driver) {
    context.check(driver_.exchange_capture_mode(mode_));
  }
  /// For what must be done even if the mode cannot be changed.
  Relaxed(Driver& driver, std::nothrow_t) : driver_(driver) {
    if (!driver_.exchange_capture_mode(mode_).ok()) mode_ = Driver::relaxed_capture_mode;
  }
  Relaxed(const Relaxed&) = delete;
  Relaxed& operator=(const Relaxed&) = delete;
  ~Relaxed() {
    if (mode_ == Driver::relaxed_capture_mode) return;
    // A second try, because a mode left relaxed would hide others' mistakes on this thread.
    if (!driver_.exchange_capture_mode(mode_).ok()) static_cast<void>(driver_.exchange_capture_mode(mode_));
  }

 private:
  Driver& driver_;
  int mode_ = Driver::relaxed_capture_mode;
};

/// Both, for every other call.
class Scope : Entered, Relaxed {
 public:
  explicit Scope(ContextImpl& context) : Entered(context), Relaxed(context) {}
};

/// Called from a handler: warns of the exception in flight, unless the failure is to be expected.
void report_failed_release(const ContextImpl& context, const char* what) noexcept;

/// The one way that anything is freed. It never throws, and does nothing in a lost context.
template <class Free>
void release_in(ContextImpl& context, const char* what, Free&& free) noexcept {
  if (context.lost) return;
  try {
    const Scope scope(context);
    free();
  } catch (const std::exception&) {
    report_failed_release(context, what);
  }
}

/// The same, for a `dispose` whose waits may be interrupted. Then it gives false, and so must `dispose`.
template <class Free>
[[nodiscard]] bool try_release_in(ContextImpl& context, const char* what, Free&& free) noexcept {
  bool was_interrupted = false;
  release_in(context, what, [&] {
    try {
      const base::CallerScope postponed(base::Caller::will_retry);
      free();
    } catch (const host::Interrupted&) {
      was_interrupted = true;
    }
  });
  return !was_interrupted;
}

/// Runs `call` for new work in a context, with its driver, and checks the status that it gives.
template <class Call>
void call_in(Context& context, Call&& call, const char* doing = nullptr) {
  const Lease lease = Lease::open(context);
  const Scope scope(*lease);
  lease->check(call(lease->driver), doing);
}

}  // namespace oro
