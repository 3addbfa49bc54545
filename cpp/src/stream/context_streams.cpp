// The streams of one context, as a drain needs them.
#include "context/wait.hpp"
#include "runtime/disposal.hpp"
#include "stream/timeline.hpp"

namespace oro {

ContextStreams::ContextStreams(ContextImpl& context)
    : default_timeline(Timeline::for_default_stream(context)) {}

ContextStreams::~ContextStreams() = default;

void ContextStreams::discard() noexcept { ObjectAccess::make_mortal(*default_timeline); }

void ContextStreams::follow_to_its_end(ContextImpl& entered, Handle stream) {
  destroy_passed_events(entered);
  Handle event = record_new_event(entered, stream);
  const std::lock_guard lock(mutex_);
  last_events_.push_back(std::make_shared<Handle>(event));
}

void ContextStreams::destroy_passed_events(ContextImpl& entered) {
  const std::lock_guard lock(mutex_);
  for (; !last_events_.empty(); last_events_.pop_front()) {
    const auto& oldest = last_events_.front();
    if (oldest.use_count() != 1 || entered.driver.query_event(*oldest).code == code::not_ready) return;
    static_cast<void>(entered.driver.destroy_event(*oldest));
  }
}

void ContextStreams::drain(ContextImpl& entered) {
  for (const auto& timeline : Timeline::all_of(entered)) timeline->wait_on_host();
  std::unique_lock lock(mutex_);
  auto events = last_events_;
  lock.unlock();
  for (const auto& event : events) wait_for_event(entered, *event);
  // Not through its timeline, for which a context that is ending has already gone.
  if (!entered.is_capturing(nullptr)) wait_for_stream(entered, nullptr);
  lock.lock();
  events.clear();
  lock.unlock();
  destroy_passed_events(entered);
}

void ContextStreams::synchronized(ContextImpl& entered) { destroy_passed_events(entered); }

void ContextStreams::release(ContextImpl& entered) {
  for (const auto& event : last_events_) entered.check(entered.driver.destroy_event(*event));
}

}  // namespace oro
