#include "context/wait.hpp"
#include "stream/stream.hpp"

namespace oro {

void EventImpl::require_real() const {
  require_open();
  if (is_captured_) {
    throw std::invalid_argument(
        "the event was last recorded in a capture, so only that capture's streams can wait for it");
  }
}

Ref<Event> Event::create(Context* context, EventOptions options) {
  if (options.timing && options.interprocess) {
    throw std::invalid_argument("an event that another process can open cannot be used for timing");
  }
  const Lease lease = working_context(context);
  if (options.interprocess) lease->device.require(Feature::ipc);
  const Scope scope(*lease);
  Handle handle = nullptr;
  lease->check(lease->driver.create_event({options.timing, options.interprocess}, handle));
  return new EventImpl(lease, handle, options);
}

bool EventImpl::dispose() noexcept {
  release_in(*context, "an event", [&] { context->check(context->driver.destroy_event(handle)); });
  return true;
}

void EventImpl::record_on(ContextImpl& stream_context, Timeline& timeline, Handle stream) {
  require_open();
  context->require_same(stream_context, "event");
  const Entered entered(stream_context);
  const auto point = LaunchLog::now(stream_context, stream);
  // A record adds nothing to a graph, so the usual one goes without a pass, and is made again if a capture
  // met it.
  const std::uint32_t epoch = timeline.capture_epoch();
  const bool is_usual = epoch % 2 == 0 && !is_captured_.load(std::memory_order_relaxed);
  if (is_usual) context->check(context->driver.record_event(handle, stream));
  if (!is_usual || timeline.capture_epoch() != epoch) record_beside_capture(timeline, stream);
  if (context->backend.traits.events_follow_their_stream) {
    Ref<Timeline> source = timeline.is_ours ? &timeline : nullptr;
    const std::lock_guard lock(mutex_);
    std::swap(source_, source);
  }
  recorded_on_.store(stream, std::memory_order_relaxed);
  recorded_tick_.store(point.tick, std::memory_order_relaxed);
  recorded.store(true, std::memory_order_relaxed);
}

void EventImpl::record_beside_capture(Timeline& timeline, Handle stream) {
  const auto pass = timeline.pass();
  context->check(context->driver.record_event(handle, stream));
  Ref<Timeline> place = timeline.has_capture() ? &timeline : nullptr;
  const std::lock_guard lock(mutex_);
  std::swap(captured_on_, place);
  captured_in_ = timeline.capture_epoch();
  is_captured_ = captured_on_ != nullptr;
}

EventImpl::StandIn EventImpl::stand_in() {
  if (!context->backend.traits.events_follow_their_stream) return {{}, CaptureGate::Pass(), {}};
  std::unique_lock lock(mutex_);
  StandIn found{source_, CaptureGate::Pass(), {}};
  lock.unlock();
  if (!found.source) return found;
  found.pass = found.source->pass();
  if (found.source->has_capture()) found.fence = found.source->mark();
  return found;
}

Ref<Timeline> EventImpl::captured_on(std::uint32_t& epoch) {
  if (!is_captured_) return {};
  const std::lock_guard lock(mutex_);
  epoch = captured_in_;
  return captured_on_;
}

Context& Event::context() const { return *impl(*this).context; }
std::uintptr_t Event::handle() const { return as_address(impl(*this).handle); }
EventOptions Event::options() const { return impl(*this).options; }

void Event::record(const StreamRef& stream) {
  const Queue queue = Queue::of(stream, impl(*this).context.get());
  impl(*this).record_on(*queue.context, *queue.timeline, queue.stream);
}

bool Event::done() {
  EventImpl& self = impl(*this);
  const Scope scope(*self.context);
  self.require_real();
  const auto stand_in = self.stand_in();
  if (stand_in.fence) return stand_in.fence->done();
  const auto point = self.recorded_at();
  if (!self.context->is_done(self.context->driver.query_event(self.handle))) return false;
  LaunchLog::forget(*self.context, point);
  return true;
}

void Event::synchronize() {
  EventImpl& self = impl(*this);
  const Scope scope(*self.context);
  self.require_real();
  if (const auto stand_in = self.stand_in(); stand_in.fence) {
    stand_in.fence->wait_on_host();
  } else {
    wait_for_event(*self.context, self.handle, self.recorded_at());
  }
  retry_postponed(Sweep::all);
}

float Event::elapsed_ms(Event& start) {
  EventImpl& self = impl(*this);
  for (EventImpl* event : {&impl(start), &self}) {
    const char* which = event == &self ? "the end event" : "the start event";
    if (!event->options.timing) throw std::invalid_argument(text(which, " was not made with timing=True"));
    if (!event->recorded) throw std::invalid_argument(text(which, " has not been recorded"));
    if (event->context.get() != self.context.get()) {
      throw std::invalid_argument("the two events belong to different contexts");
    }
  }
  start.synchronize();
  synchronize();
  const Scope scope(*self.context);
  float milliseconds = 0;
  self.context->check(self.context->driver.elapsed_ms(impl(start).handle, self.handle, milliseconds));
  return milliseconds;
}

}  // namespace oro
