#include "stream/timeline.hpp"

#include "base/undo.hpp"
#include "runtime/disposal.hpp"

namespace oro {
namespace {

/// A back end's streams by handle, so that a stream is one timeline however it reaches us. It owns none of
/// them.
struct TimelineTable {
  base::Mutex<base::Rank::timeline_table> mutex;
  std::unordered_map<Handle, Timeline*> by_handle;
};

TimelineTable& table_of(const BackendImpl& backend) {
  static auto& tables = *new std::array<TimelineTable, backends::catalog.size()>;
  return tables[backend.index];
}

void enlist(ContextImpl& context, Timeline& timeline) {
  context.attached<ContextStreams>();  // Which is what a drain asks.
  TimelineTable& table = table_of(timeline.context.backend);
  const std::lock_guard lock(table.mutex);
  table.by_handle[timeline.stream] = &timeline;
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

Timeline::Timeline(WeakContext context, Handle stream, bool is_ours)
    : context(std::move(context)), stream(stream), is_ours(is_ours) {}

Timeline::~Timeline() = default;

Ref<Timeline> Timeline::for_default_stream(ContextImpl& context) {
  Ref<Timeline> timeline =
      new Timeline(WeakContext(context, WeakContext::by_the_context_itself), nullptr, false);
  if (context.ownership == Ownership::primary) ObjectAccess::make_immortal(*timeline);
  return timeline;
}

Ref<Timeline> Timeline::for_own_stream(ContextImpl& context, Handle stream, Stream& object) {
  Ref<Timeline> timeline = new Timeline(WeakContext(context), stream, true);
  timeline->own_stream_ = &object;
  enlist(context, *timeline);
  return timeline;
}

Ref<Timeline> Timeline::find(BackendImpl& backend, Handle stream) {
  Ref<Timeline> found;
  {
    TimelineTable& table = table_of(backend);
    const std::lock_guard lock(table.mutex);
    const auto entry = table.by_handle.find(stream);
    if (entry != table.by_handle.end()) found = ObjectAccess::try_retain(entry->second);
  }
  return found && found->context.lock() ? found : nullptr;
}

std::vector<Ref<Timeline>> Timeline::all_of(ContextImpl& context) {
  std::vector<Ref<Timeline>> found;
  TimelineTable& table = table_of(context.backend);
  const std::lock_guard lock(table.mutex);
  found.reserve(table.by_handle.size());
  for (const auto& [handle, timeline] : table.by_handle) {
    if (!timeline->context.is(context)) continue;
    if (auto kept = ObjectAccess::try_retain(timeline)) found.push_back(std::move(kept));
  }
  return found;
}

struct Timeline::Borrow final : Object {
  explicit Borrow(Ref<Timeline> timeline) : timeline(std::move(timeline)) {}
  bool dispose() noexcept override {
    timeline->end_borrow();
    return true;
  }
  const Ref<Timeline> timeline;
};

Ref<Timeline> Timeline::for_foreign_stream(BackendImpl& backend, const ForeignStream& foreign,
                                           Ref<Object>& borrow) {
  Handle stream = as_pointer(foreign.handle);
  Ref<Timeline> timeline = find(backend, stream);
  if (timeline && timeline->is_ours) return timeline;
  if (backend.traits.streams_are_synchronous) {
    throw std::invalid_argument(
        text("stream ", stream, " is not a stream of the ", backend.name, " back end"));
  }
  if (!timeline || !timeline->can_reattach()) {
    const auto context = context_of(backend, stream);
    timeline = new Timeline(WeakContext(*context), stream, false);
    enlist(*context, *timeline);
  }
  const std::lock_guard lock(timeline->mutex_);
  timeline->detached_ = false;
  if (!timeline->owner_) timeline->owner_ = foreign.owner;
  if (!timeline->owner_) {
    borrow = new Borrow(timeline);
    ++timeline->borrows_;
  }
  return timeline;
}

// While it was detached, the handle may have gone to a new stream: that must be of the same context, and come
// after.
bool Timeline::can_reattach() {
  Ref<Fence> earlier;
  {
    const std::lock_guard lock(mutex_);
    if (!detached_) return true;
    earlier = last_work_;
  }
  const auto now = context_of(context.backend, stream);
  if (!context.is(*now)) return false;
  if (!earlier) return true;
  const Scope scope(*now);
  if (!now->is_capturing(stream)) earlier->hold_back(*now, stream);
  return true;
}

void Timeline::end_borrow() noexcept {
  const Lease lease = context.lock();
  try {
    // These two end after the lock, as does the handler: each may warn, which runs the host's code.
    std::optional<Scope> scope;
    Ref<Fence> fence;
    const std::lock_guard lock(mutex_);
    if (--borrows_ != 0 || owner_) return;
    detached_ = true;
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
  TimelineTable& table = table_of(context.backend);
  const std::lock_guard lock(table.mutex);
  const auto entry = table.by_handle.find(stream);
  if (entry != table.by_handle.end() && entry->second == this) table.by_handle.erase(entry);
}

bool Timeline::dispose() noexcept {
  if (stream) unregister();
  return true;
}

Ref<Fence> Timeline::mark(When when) {
  return unless_gone(context, Ref<Fence>(), [&](ContextImpl& in) -> Ref<Fence> {
    const std::lock_guard lock(mutex_);
    if (retired_ || detached_ || capture_) return last_work_;
    // An event recorded now would be part of someone's graph. Frameworks wait before they capture.
    if (in.is_capturing(stream)) return {};
    const bool may_ask = when == unless_idle && !in.backend.traits.checks_kernels;
    if (may_ask && in.is_done(in.driver.query_stream(stream))) return {};
    return new Fence(in, stream);
  });
}

void Timeline::wait_on_host() {
  if (const auto fence = mark()) fence->wait_on_host();
}

bool Timeline::is_being_captured() {
  return has_capture() || unless_gone(context, false, [&](ContextImpl& in) {
           const std::lock_guard lock(mutex_);
           return !retired_ && !detached_ && in.is_capturing(stream);
         });
}

bool Timeline::is_spent() noexcept {
  if (ObjectAccess::is_shared(*this) && !is_ours) return false;
  const base::CallerScope nobody(base::Caller::absent);
  try {
    if (is_ours) {
      const std::lock_guard lock(mutex_);
      if (!retired_) return false;
    }
    if (is_being_captured()) return false;
    const auto fence = mark();
    return !fence || fence->seems_done();
  } catch (const std::exception&) {
    return false;
  }
}

void Timeline::retire(ContextImpl& entered) noexcept {
  // The check of streams would take a question for a wait, now or later.
  const bool is_checked = entered.backend.traits.checks_kernels;
  const bool is_idle = !is_checked && entered.driver.query_stream(stream).ok();
  try {
    // Before it leaves the table, so that a drain finds it in one place or the other.
    if (!is_idle && !is_checked) entered.attached<ContextStreams>().follow_to_its_end(entered, stream);
  } catch (const std::exception&) {
    static_cast<void>(entered.driver.synchronize_stream(stream));
  }
  unregister();
  const std::lock_guard lock(mutex_);
  retired_ = true;
  if (!is_idle) last_work_ = fence_or_wait(entered, stream);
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

// Under the mutex, so that `mark` comes wholly before the capture or finds it.
void Timeline::join_capture(ContextImpl& entered, const Ref<Capture>& capture,
                            const std::function<Status()>& join) {
  Ref<Fence> earlier;
  const std::lock_guard lock(mutex_);
  if (capture_ || entered.is_capturing(stream)) {
    throw std::invalid_argument("the stream is already being captured");
  }
  earlier = new Fence(entered, stream);
  ++capture_epoch_;
  Undo announced([&] { ++capture_epoch_; });
  entered.check(join());
  announced.cancel();
  capture_ = capture;
  std::swap(last_work_, earlier);
  capture->add_stream(*this);
}

void Timeline::leave_capture() {
  Ref<Capture> capture;
  Ref<Fence> earlier;
  const std::lock_guard lock(mutex_);
  std::swap(capture_, capture);
  if (!retired_) std::swap(last_work_, earlier);
  ++capture_epoch_;
}

}  // namespace oro
