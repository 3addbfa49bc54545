// Streams and events from the inside.
#pragma once

#include "base/mutex.hpp"
#include "runtime/disposal.hpp"
#include "stream/queue.hpp"

namespace oro {

struct StreamImpl final : Stream {
  StreamImpl(Lease lease, Handle handle)
      : context(std::move(lease)),
        handle(handle),
        timeline(Timeline::for_own_stream(*context, handle, *this)) {}
  ~StreamImpl() override { timeline->forget_own_stream(); }

  void require_open() const {
    if (closed()) throw ClosedError("the stream is closed");
  }
  bool dispose() noexcept override;

  const Lease context;
  const Handle handle;
  const Ref<Timeline> timeline;
  Counted<HandleKind::stream> counted;
};

struct EventImpl final : Event {
  EventImpl(Lease lease, Handle handle, EventOptions options)
      : context(std::move(lease)), handle(handle), options(options) {}

  void require_open() const {
    if (closed()) throw ClosedError("the event is closed");
  }
  void record_on(ContextImpl& stream_context, Timeline& timeline, Handle stream);
  /// The capture that it was last recorded in, while that goes on.
  Ref<Capture> capture();
  /// Throws unless it is open and stands for real work.
  void require_real() const;
  bool dispose() noexcept override;

  const Lease context;
  const Handle handle;
  const EventOptions options;
  std::atomic<bool> recorded{false};
  Counted<HandleKind::event> counted;

 private:
  /// Where it was last recorded, if that was in a capture: a stream that waits for it joins that capture.
  base::Mutex<base::Rank::event> mutex_;
  Ref<Timeline> captured_on_;
  std::atomic<bool> is_captured_{false};
};

inline StreamImpl& impl(Stream& stream) { return static_cast<StreamImpl&>(stream); }
inline const StreamImpl& impl(const Stream& stream) { return static_cast<const StreamImpl&>(stream); }
inline EventImpl& impl(Event& event) { return static_cast<EventImpl&>(event); }
inline const EventImpl& impl(const Event& event) { return static_cast<const EventImpl&>(event); }

}  // namespace oro
