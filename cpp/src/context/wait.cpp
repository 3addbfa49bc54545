// A driver's wait cannot be interrupted. So a thread that the host may interrupt polls until the wait would
// return at once, and only then makes it: that is what flushes printf and lets pools shrink. Where a wait
// would shut other threads out of the stream, every thread polls.
#include "context/wait.hpp"

#include "base/undo.hpp"
#include "context/scope.hpp"
#include "context/waiter.hpp"

namespace oro {
namespace {

using namespace std::chrono_literals;

bool may_be_interrupted(const ContextImpl& context) {
  return !context.backend.traits.streams_are_synchronous && base::is_interruptible();
}

bool must_poll(const ContextImpl& context) {
  return may_be_interrupted(context) || context.backend.traits.waits_lock_streams;
}

/// A back end that reports a fault once keeps it for a wait that has a caller, so no other proves anything.
bool shows_success(const ContextImpl& context) {
  return !context.backend.traits.streams_are_synchronous || base::has_caller();
}

bool is_asked_not_to_spin(ContextImpl& entered) {
  auto flags = ContextFlags::schedule_auto;
  entered.check(entered.driver.get_context_flags(flags));
  return (static_cast<unsigned>(flags) & static_cast<unsigned>(ContextFlags::schedule_blocking_sync)) != 0;
}

/// Gives false if `patience` ran out first.
template <class IsDone>
bool poll(ContextImpl& entered, base::Poller& poller, IsDone is_done,
          std::chrono::nanoseconds patience = std::chrono::nanoseconds::max()) try {
  for (bool has_asked = false; !is_done(); poller.pause()) {
    if (poller.waited() > patience) return false;
    if (poller.waited() > 200us && !std::exchange(has_asked, true) && is_asked_not_to_spin(entered)) {
      poller.spare_the_core();
    }
  }
  return true;
} catch (const host::Interrupted&) {
  entered.attached<LaunchLog>().was_given_up = true;
  throw;
}

void poll_event(ContextImpl& entered, base::Poller& poller, Handle event) {
  poll(entered, poller, [&] { return entered.is_done(entered.driver.query_event(event)); });
}

/// Gives whether the stream was seen idle. Other threads may keep it from that, so a long wait goes on for
/// an event.
bool poll_until_idle_or_past_now(ContextImpl& entered, Handle stream) {
  Driver& driver = entered.driver;
  base::Poller poller;
  if (poll(entered, poller, [&] { return entered.is_done(driver.query_stream(stream)); }, 1ms)) return true;
  Handle event = nullptr;
  entered.check(driver.create_event({}, event));
  const Undo created([&] { static_cast<void>(driver.destroy_event(event)); });
  entered.check(driver.record_event(event, stream));
  poll_event(entered, poller, event);
  entered.check(driver.synchronize_event(event));
  return false;
}

/// No driver can be asked whether a whole context is idle, so another thread makes the call.
void wait_in(ContextImpl& entered, Waiter::Call call) {
  if (!may_be_interrupted(entered)) return entered.check((entered.driver.*call)());
  Waiter waiter(entered, call);
  base::Poller poller;
  poll(entered, poller, [&] { return waiter.is_done(); });
  entered.check(waiter.result());
}

void wait_for_known_streams(ContextImpl& entered) {
  entered.attachments.for_each([&](Attachment& attachment) { attachment.drain(entered); });
}

}  // namespace

void poll_stream(ContextImpl& entered, Handle stream) {
  if (must_poll(entered)) poll_until_idle_or_past_now(entered, stream);
}

void wait_for_stream(ContextImpl& entered, Handle stream) {
  const auto start = LaunchLog::now(entered, stream);
  if (!must_poll(entered) || poll_until_idle_or_past_now(entered, stream)) {
    entered.check(entered.driver.synchronize_stream(stream));
  }
  if (shows_success(entered)) LaunchLog::forget(entered, start);
}

void wait_for_event(ContextImpl& entered, Handle event, LaunchLog::Point recorded_at) {
  if (base::Poller poller; must_poll(entered)) poll_event(entered, poller, event);
  entered.check(entered.driver.synchronize_event(event));
  if (shows_success(entered)) LaunchLog::forget(entered, recorded_at);
}

void wait_for_context(ContextImpl& entered) {
  const auto start = LaunchLog::now(entered);
  if (entered.backend.traits.waits_lock_streams) wait_for_known_streams(entered);
  wait_in(entered, &Driver::synchronize_context);
  if (shows_success(entered)) LaunchLog::forget(entered, start);
}

void drain_context(ContextImpl& entered) {
  if (entered.backend.traits.streams_are_synchronous) return;
  const auto start = LaunchLog::now(entered);
  wait_for_known_streams(entered);
  wait_in(entered, &Driver::drain_context);
  LaunchLog::forget(entered, start);
}

void wait_for_waiters(ContextImpl& context) {
  for (base::Poller poller; context.waiters.load(std::memory_order_acquire) != 0;) poller.pause();
}

}  // namespace oro
