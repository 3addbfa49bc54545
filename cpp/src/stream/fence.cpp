#include "stream/fence.hpp"

#include "context/wait.hpp"
#include "runtime/disposal.hpp"
#include "stream/relay.hpp"

namespace oro {

Handle record_new_event(ContextImpl& entered, Handle stream) {
  Handle event = nullptr;
  entered.check(entered.driver.create_event({}, event));
  Status recorded = entered.driver.record_event(event, stream);
  if (recorded.ok() && stream && entered.backend.traits.events_follow_their_stream)
    recorded = entered.attached<Relays>().take_over(entered, event, stream);
  if (!recorded.ok()) static_cast<void>(entered.driver.destroy_event(event));
  entered.check(recorded);
  return event;
}

Fence::Fence(ContextImpl& context, Handle stream)
    : context_(context),
      recorded_at_(LaunchLog::now(context, stream)),
      event_(record_new_event(context, stream)) {}

bool Fence::dispose() noexcept {
  if (const Lease lease = context_.lock()) {
    release_in(*lease, "an event", [&] { lease->check(lease->driver.destroy_event(event_)); });
  }
  return true;
}

bool Fence::done() {
  return unless_gone(context_, true,
                     [&](ContextImpl& in) { return in.is_done(in.driver.query_event(event_)); });
}

bool Fence::seems_done() {
  // A program that never waits must still get its memory back.
  constexpr std::size_t most_kept = 64;
  const BackendImpl& backend = context_.backend;
  if (backend.traits.checks_kernels && postponed_count < most_kept && !backend.driver->was_waited_for(event_))
    return false;
  return done();
}

void Fence::wait_on_host() {
  unless_gone(context_, true, [&](ContextImpl& in) {
    wait_for_event(in, event_, recorded_at_);
    return true;
  });
}

void Fence::hold_back(ContextImpl& context, Handle stream) {
  if (&context_.backend != &context.backend) return wait_on_host();
  const Lease lease = context_.lock();
  if (!lease || (lease.get() != &context && lease->ask_if_lost())) return;
  context.check(context.driver.wait_event(stream, event_));
}

}  // namespace oro
