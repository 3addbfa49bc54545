#include "stream/queue.hpp"

#include <tuple>

#include "context/wait.hpp"
#include "runtime/disposal.hpp"
#include "stream/stream.hpp"

namespace oro {
namespace {

constexpr std::uintptr_t per_thread_stream = 2;

// Written once only, so that threads which share a context do not fight over the cache line.
void note_use(ContextImpl& context) {
  if (!context.used.load(std::memory_order_relaxed)) context.used = true;
}

Lease lease_or_working(ContextImpl* context) {
  if (!context) return working_context();
  Lease lease = Lease::try_take(context);
  if (!lease) context->refuse_closed();
  return lease;
}

Queue foreign_queue(const ForeignStream& stream, ContextImpl* fallback) {
  BackendImpl& backend = fallback ? fallback->backend : working_backend();
  if (stream.handle > per_thread_stream) {
    Ref<Object> borrow;
    auto timeline = Timeline::for_foreign_stream(backend, stream, borrow);
    Lease lease = timeline->context.lock();
    if (!lease) throw ContextLostError("the stream's context was destroyed or reset");
    Queue queue(std::move(lease), std::move(timeline), as_pointer(stream.handle), true);
    queue.borrow = std::move(borrow);
    return queue;
  }
  const bool names_device = stream.ordinal >= 0 && !(fallback && fallback->device.ordinal == stream.ordinal);
  Lease lease = names_device ? context_on(impl(backend.device(stream.ordinal))) : lease_or_working(fallback);
  // The per-thread stream is another on each thread, but the default stream keeps order with them all.
  Handle handle = stream.handle == per_thread_stream ? as_pointer(per_thread_stream) : nullptr;
  Ref<Timeline> timeline = &Timeline::of_default_stream(*lease);
  return {std::move(lease), std::move(timeline), handle, true};
}

}  // namespace

Queue::Queue(Lease lease)
    : context(std::move(lease)),
      timeline(&Timeline::of_default_stream(*context)),
      stream(nullptr),
      chosen(false) {
  note_use(*context);
}

Queue::Queue(Lease lease, Ref<Timeline> timeline, Handle stream, bool chosen)
    : context(std::move(lease)),
      timeline(std::move(timeline)),
      pass(this->timeline->pass()),
      stream(stream),
      chosen(chosen) {
  note_use(*context);
}

// Not member by member, which would let go of a timeline before its pass.
Queue& Queue::operator=(Queue other) noexcept {
  auto members = [](Queue& q) {
    return std::tie(q.borrow, q.context, q.timeline, q.pass, q.stream, q.chosen, q.held);
  };
  auto own = members(*this), theirs = members(other);
  own.swap(theirs);
  return *this;
}

Queue Queue::of(const StreamRef& stream, ContextImpl* fallback) {
  require_usable_process();
  if (stream.own) {
    StreamImpl& own = impl(*stream.own);
    own.require_open();
    return {own.context, own.timeline, own.handle, true};
  }
  if (!stream.foreign) return Queue(lease_or_working(fallback));
  Queue queue = foreign_queue(*stream.foreign, fallback);
  queue.chosen = !stream.is_implied;
  return queue;
}

void Queue::wait_on_host() const {
  const Scope scope(*context);
  wait_for_stream(*context, stream);
}

}  // namespace oro
