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
  /// The stream on which it was last recorded, if a capture was recording that, and its epoch then.
  Ref<Timeline> captured_on(std::uint32_t& epoch);
  /// The launches that it comes after.
  LaunchLog::Point recorded_at() const {
    return {recorded_on_.load(std::memory_order_relaxed), recorded_tick_.load(std::memory_order_relaxed)};
  }
  /// Where the driver would take it for part of a capture that has since begun on its stream, a fence from
  /// just before that capture; else null. `pass` keeps another capture from beginning.
  struct StandIn {
    Ref<Timeline> source;
    CaptureGate::Pass pass;
    Ref<Fence> fence;
  };
  StandIn stand_in();
  /// Throws unless it is open and stands for real work.
  void require_real() const;
  bool dispose() noexcept override;

  const Lease context;
  const Handle handle;
  const EventOptions options;
  std::atomic<bool> recorded{false};
  Counted<HandleKind::event> counted;

 private:
  void record_beside_capture(Timeline& timeline, Handle stream);

  std::atomic<Handle> recorded_on_{nullptr};
  std::atomic<std::uint64_t> recorded_tick_{0};
  /// Where it was last recorded, if that was in a capture: a stream that waits for it joins that capture.
  base::Mutex<base::Rank::event> mutex_;
  Ref<Timeline> captured_on_;
  Ref<Timeline> source_;  ///< Our stream that last recorded it, where events follow their stream.
  std::uint32_t captured_in_ = 0;
  std::atomic<bool> is_captured_{false};
};

inline StreamImpl& impl(Stream& stream) { return static_cast<StreamImpl&>(stream); }
inline const StreamImpl& impl(const Stream& stream) { return static_cast<const StreamImpl&>(stream); }
inline EventImpl& impl(Event& event) { return static_cast<EventImpl&>(event); }
inline const EventImpl& impl(const Event& event) { return static_cast<const EventImpl&>(event); }

}  // namespace oro
