#include "stream/stream.hpp"

#include <algorithm>

#include "context/wait.hpp"
#include "stream/usage.hpp"

namespace oro {
namespace {

/// Waiting for a stream that is being captured would break the capture.
void require_not_capturing(const StreamImpl& stream) {
  stream.require_open();
  if (stream.timeline->has_capture()) {
    throw std::invalid_argument(
        "the stream is being captured, so its work is recorded and cannot be waited for");
  }
}

class Callback final : public Object {
 public:
  explicit Callback(std::function<void()> function) : function_(std::move(function)) {}

  static void run(void* data) noexcept {
    if (host::is_abandoned()) return;
    const HostCallbackScope scope;
    static_cast<Callback*>(data)->function_();
  }
  static void run_once(void* data) noexcept {
    const HostCallbackScope scope;
    run(data);
    static_cast<Callback*>(data)->release();
  }

 private:
  std::function<void()> function_;
};

}  // namespace

Ref<Stream> Stream::create(Context* context, int priority) {
  Lease lease = working_context(context);
  const Scope scope(*lease);
  if (priority != 0) {
    lease->device.require(Feature::stream_priorities);
    int least = 0, greatest = 0;
    lease->check(lease->driver.stream_priority_range(least, greatest));
    priority = std::clamp(priority, greatest, least);
  }
  Handle handle = nullptr;
  lease->check(lease->driver.create_stream(priority, handle));
  lease->used = true;
  return new StreamImpl(lease, handle);
}

bool StreamImpl::dispose() noexcept {
  bool captured = false;
  release_in(*context, "a stream", [&] {
    captured = timeline->is_being_captured();
    if (captured) return;
    timeline->retire(*context);
    context->check(context->driver.destroy_stream(handle));
  });
  return !captured;
}

Context& Stream::context() const { return *impl(*this).context; }
std::uintptr_t Stream::handle() const { return as_address(impl(*this).handle); }
bool Stream::is_capturing() const { return impl(*this).timeline->has_capture(); }

int Stream::priority() {
  StreamImpl& self = impl(*this);
  const Scope scope(*self.context);
  int priority = 0;
  self.context->check(self.context->driver.stream_priority(self.handle, priority));
  return priority;
}

bool Stream::done() {
  StreamImpl& self = impl(*this);
  const Scope scope(*self.context);
  {
    const auto pass = self.timeline->pass();
    require_not_capturing(self);
    const auto point = LaunchLog::now(*self.context, self.handle);
    if (!self.context->is_done(self.context->driver.query_stream(self.handle))) return false;
    LaunchLog::forget(*self.context, point);
  }
  retry_postponed(Sweep::until_one_is_busy);
  return true;
}

void Stream::synchronize() {
  StreamImpl& self = impl(*this);
  {
    const Scope scope(*self.context);
    const auto pass = self.timeline->pass();
    require_not_capturing(self);
    wait_for_stream(*self.context, self.handle);
  }
  retry_postponed(Sweep::all);
}

void Stream::record(Event& event) {
  StreamImpl& self = impl(*this);
  self.require_open();
  impl(event).record_on(*self.context, *self.timeline, self.handle);
}

Ref<Event> Stream::record() {
  auto event = Event::create(&context());
  record(*event);
  return event;
}

void Stream::wait(Event& event) {
  StreamImpl& self = impl(*this);
  EventImpl& awaited = impl(event);
  self.require_open();
  awaited.require_open();
  if (&awaited.context->backend != &self.context->backend) {
    throw std::invalid_argument(text("a ", self.context->backend.name, " stream cannot wait for a ",
                                     awaited.context->backend.name, " event; call event.synchronize()"));
  }
  const Scope scope(*self.context);
  if (awaited.context.get() != self.context.get() && awaited.context->ask_if_lost()) {
    awaited.context->refuse_lost();
  }
  std::uint32_t epoch = 0;
  const auto source = awaited.captured_on(epoch);
  const auto source_pass = source ? source->pass() : CaptureGate::Pass();
  const auto theirs = source && source->capture_epoch() == epoch ? source->capture() : nullptr;
  if (!theirs) awaited.require_real();
  const auto wait = [&] { return self.context->driver.wait_event(self.handle, awaited.handle); };
  const Ref<Fence> stand_in = theirs ? nullptr : awaited.stand_in().fence;
  {
    const auto pass = self.timeline->pass();
    const auto own = self.timeline->capture();
    if (stand_in && !own) return stand_in->hold_back(*self.context, self.handle);
    if (own.get() == theirs.get()) return self.context->check(wait());
    if (own && theirs)
      throw std::invalid_argument("a stream that is being captured cannot wait for work of another capture");
  }
  // A graph may not depend on work outside it, so that work is finished before the graph exists.
  if (!theirs) return event.synchronize();
  const CaptureGate::Closed closed({&self.timeline->gate});
  if (self.timeline->capture().get() == theirs.get()) return self.context->check(wait());
  self.timeline->join_capture(*self.context, theirs, wait);
}

void Stream::wait(const StreamRef& other) {
  const Queue queue = Queue::of(other, impl(*this).context.get());
  const auto event = Event::create(queue.context.get());
  impl(*event).record_on(*queue.context, *queue.timeline, queue.stream);
  wait(*event);
}

void Stream::add_callback(std::function<void()> function) {
  StreamImpl& self = impl(*this);
  self.require_open();
  self.context->require_open();
  self.context->device.require(Feature::host_callbacks);
  if (!function) throw std::invalid_argument("the callback is empty");
  const Scope scope(*self.context);
  Ref<Callback> callback = new Callback(std::move(function));
  auto pass = self.timeline->pass();
  const auto capture = self.timeline->capture();
  if (capture) {
    capture->keep(*callback);
  } else if (self.timeline->is_being_captured()) {
    throw UnsupportedError(
        "another library is capturing this stream, and its graph would outlive the callback");
  }
  const auto run = capture ? Callback::run : Callback::run_once;
  self.context->check(self.context->driver.queue_callback(self.handle, run, callback.get()));
  if (!capture) callback.detach();
  pass = CaptureGate::Pass();
  retry_postponed(Sweep::until_one_is_busy);
}

}  // namespace oro
