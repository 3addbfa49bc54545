#include "stream/timeline.hpp"

#include "runtime/disposal.hpp"

namespace oro {
namespace {

/// Runs `call` in the context, unless that has gone: then so has its work, and the answer is `if_gone`.
template <class Result, class Call>
Result unless_gone(const WeakContext& context, Result if_gone, Call&& call) {
  const Lease lease = context.lock();
  if (!lease) return if_gone;
  try {
    const Scope scope(*lease);
    return call(*lease);
  } catch (const ContextLostError&) {
    if (!lease->ask_if_lost()) throw;
    return if_gone;
  }
}

Ref<ContextImpl> context_of(BackendImpl& backend, Handle stream) {
  Handle context = nullptr;
  backend.check(backend.driver->stream_context(stream, context));
  return backend.registry.adopt(context);
}

/// For the last look at a stream. If no fence can be had, it waits instead and gives null.
Ref<Fence> fence_or_wait(ContextImpl& entered, Handle stream) noexcept {
  try {
    return new Fence(entered, stream);
  } catch (const std::exception&) {
    static_cast<void>(entered.driver.synchronize_stream(stream));
    return {};
  }
}

}  // namespace

Fence::Fence(ContextImpl& context, Handle stream) : context_(context) {
  context.check(context.driver.create_event({}, event_));
  const Status recorded = context.driver.record_event(event_, stream);
  if (recorded.ok()) return;
  static_cast<void>(context.driver.destroy_event(event_));
  context.check(recorded);
}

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

void Fence::wait_on_host() {
  unless_gone(context_, true,
              [&](ContextImpl& in) { return in.is_done(in.driver.synchronize_event(event_)); });
}

void Fence::hold_back(ContextImpl& context, Handle stream) {
  if (&context_.backend != &context.backend) return wait_on_host();
  const Lease lease = context_.lock();
  if (!lease || (lease.get() != &context && lease->ask_if_lost())) return;
  context.check(context.driver.wait_event(stream, event_));
}

Timeline::Timeline(WeakContext context, Handle stream, bool is_ours)
    : context(std::move(context)), stream(stream), is_ours(is_ours) {}

Timeline::~Timeline() = default;

Ref<Timeline> Timeline::for_default_stream(ContextImpl& context) {
  auto* timeline = new Timeline(WeakContext(context, WeakContext::by_the_context_itself), nullptr, false);
  if (context.ownership == Ownership::primary) ObjectAccess::make_immortal(*timeline);
  return timeline;
}

Ref<Timeline> Timeline::for_own_stream(ContextImpl& context, Handle stream, Stream& object) {
  Ref<Timeline> timeline = new Timeline(WeakContext(context), stream, true);
  timeline->own_stream_ = &object;
  const std::lock_guard lock(context.backend.timelines_mutex);
  context.backend.timelines[stream] = timeline;
  return timeline;
}

Ref<Timeline> Timeline::find(BackendImpl& backend, Handle stream) {
  Ref<Timeline> found;
  {
    const std::lock_guard lock(backend.timelines_mutex);
    const auto entry = backend.timelines.find(stream);
    if (entry != backend.timelines.end()) found = ObjectAccess::try_retain(entry->second);
  }
  return found && found->context.lock() ? found : nullptr;
}

struct Timeline::Loan final : Object {
  explicit Loan(Ref<Timeline> timeline) : timeline(std::move(timeline)) {}
  bool dispose() noexcept override {
    timeline->end_loan();
    return true;
  }
  const Ref<Timeline> timeline;
};

Ref<Timeline> Timeline::for_foreign_stream(BackendImpl& backend, const ForeignStream& foreign,
                                           Ref<Object>& loan) {
  Handle stream = as_pointer(foreign.handle);
  Ref<Timeline> timeline = find(backend, stream);
  if (timeline && timeline->is_ours) return timeline;
  if (backend.traits.runs_on_host) {
    throw std::invalid_argument(
        text("stream ", stream, " is not a stream of the ", backend.name, " back end"));
  }
  if (!timeline || !timeline->can_wake()) {
    timeline = new Timeline(WeakContext(*context_of(backend, stream)), stream, false);
    const std::lock_guard lock(backend.timelines_mutex);
    backend.timelines[stream] = timeline;
  }
  const std::lock_guard lock(timeline->mutex_);
  timeline->asleep_ = false;
  if (!timeline->owner_) timeline->owner_ = foreign.owner;
  if (!timeline->owner_) {
    loan = new Loan(timeline);
    ++timeline->loans_;
  }
  return timeline;
}

// While it slept, the handle may have gone to a new stream: that must be of the same context, and come after.
bool Timeline::can_wake() {
  Ref<Fence> earlier;
  {
    const std::lock_guard lock(mutex_);
    if (!asleep_) return true;
    earlier = last_work_;
  }
  const auto now = context_of(context.backend, stream);
  if (!context.is(*now)) return false;
  if (!earlier) return true;
  const Scope scope(*now);
  if (!now->is_capturing(stream)) earlier->hold_back(*now, stream);
  return true;
}

void Timeline::end_loan() noexcept {
  const Lease lease = context.lock();
  try {
    // These two end after the lock, as does the handler: each may warn, which runs the host's code.
    std::optional<Scope> scope;
    Ref<Fence> fence;
    const std::lock_guard lock(mutex_);
    if (--loans_ != 0 || owner_) return;
    asleep_ = true;
    if (!lease || !ObjectAccess::is_shared(*this)) return;
    scope.emplace(*lease);
    if (lease->is_capturing(stream)) return;
    fence = fence_or_wait(*lease, stream);
    std::swap(last_work_, fence);
  } catch (const std::exception&) {
    report_failed_release(*lease, "another library's stream");
  }
}

void Timeline::unregister() {
  BackendImpl& backend = context.backend;
  const std::lock_guard lock(backend.timelines_mutex);
  const auto entry = backend.timelines.find(stream);
  if (entry != backend.timelines.end() && entry->second == this) backend.timelines.erase(entry);
}

bool Timeline::dispose() noexcept {
  if (stream) unregister();
  return true;
}

Ref<Fence> Timeline::mark() {
  return unless_gone(context, Ref<Fence>(), [&](ContextImpl& in) -> Ref<Fence> {
    const std::lock_guard lock(mutex_);
    if (retired_ || asleep_ || capture_) return last_work_;
    // An event recorded now would be part of someone's graph. Frameworks wait before they capture.
    if (in.is_capturing(stream)) return {};
    return new Fence(in, stream);
  });
}

void Timeline::wait_on_host() {
  if (const auto fence = mark()) fence->wait_on_host();
}

bool Timeline::is_being_captured() {
  return has_capture() || unless_gone(context, false, [&](ContextImpl& in) {
           const std::lock_guard lock(mutex_);
           return !retired_ && !asleep_ && in.is_capturing(stream);
         });
}

bool Timeline::is_spent() noexcept {
  if (ObjectAccess::is_shared(*this) && !is_ours) return false;
  try {
    if (is_ours) {
      const std::lock_guard lock(mutex_);
      if (!retired_) return false;
    }
    if (is_being_captured()) return false;
    const auto fence = mark();
    return !fence || fence->done();
  } catch (const std::exception&) {
    return false;
  }
}

void Timeline::retire(ContextImpl& entered) noexcept {
  unregister();
  const std::lock_guard lock(mutex_);
  retired_ = true;
  if (!entered.driver.query_stream(stream).ok()) last_work_ = fence_or_wait(entered, stream);
}

Ref<Stream> Timeline::own_stream() {
  const std::lock_guard lock(mutex_);
  return own_stream_ ? ObjectAccess::try_retain(own_stream_) : nullptr;
}

void Timeline::forget_own_stream() noexcept {
  const std::lock_guard lock(mutex_);
  own_stream_ = nullptr;
}

Ref<Capture> Timeline::locked_capture() {
  const std::lock_guard lock(mutex_);
  return capture_;
}

void Timeline::join_capture(Ref<Capture> capture, Ref<Fence> earlier) {
  if (!capture->add_stream(*this)) return;
  const std::lock_guard lock(mutex_);
  std::swap(capture_, capture);
  std::swap(last_work_, earlier);
  has_capture_ = true;
}

void Timeline::leave_capture() {
  Ref<Capture> capture;
  Ref<Fence> earlier;
  const std::lock_guard lock(mutex_);
  std::swap(capture_, capture);
  if (!retired_) std::swap(last_work_, earlier);
  has_capture_ = false;
}

}  // namespace oro
