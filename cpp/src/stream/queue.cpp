#include "stream/queue.hpp"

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
    Ref<Object> loan;
    auto timeline = Timeline::for_foreign_stream(backend, stream, loan);
    Lease lease = timeline->context.lock();
    if (!lease) throw ContextLostError("the stream's context was destroyed or reset");
    Queue queue(std::move(lease), std::move(timeline), as_pointer(stream.handle), true);
    queue.loan = std::move(loan);
    return queue;
  }
  const bool names_device = stream.ordinal >= 0 && !(fallback && fallback->device.ordinal == stream.ordinal);
  Lease lease = names_device ? context_on(impl(backend.device(stream.ordinal))) : lease_or_working(fallback);
  // The per-thread stream is another on each thread, but the default stream keeps order with them all.
  Handle handle = stream.handle == per_thread_stream ? as_pointer(per_thread_stream) : nullptr;
  Ref<Timeline> timeline = lease->default_timeline;
  return {std::move(lease), std::move(timeline), handle, true};
}

}  // namespace

Queue::Queue(Lease lease)
    : context(std::move(lease)), timeline(context->default_timeline), stream(nullptr), chosen(false) {
  note_use(*context);
}

Queue::Queue(Lease lease, Ref<Timeline> timeline, Handle stream, bool chosen)
    : context(std::move(lease)), timeline(std::move(timeline)), stream(stream), chosen(chosen) {
  note_use(*context);
}

Queue Queue::of(const StreamRef& stream, ContextImpl* fallback) {
  require_usable_process();
  if (stream.own) {
    StreamImpl& own = impl(*stream.own);
    own.require_open();
    return {own.context, own.timeline, own.handle, true};
  }
  if (stream.foreign) return foreign_queue(*stream.foreign, fallback);
  return Queue(lease_or_working(fallback));
}

void Queue::wait_on_host() const {
  const Scope scope(*context);
  wait_for_stream(*context, stream);
}

}  // namespace oro
