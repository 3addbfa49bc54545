// The context and stream that an operation uses, found from what its caller gave as a stream.
#pragma once

#include "stream/timeline.hpp"

namespace oro {

/// It holds a pass of its stream, so it lasts for one operation and is never stored.
struct Queue {
  /// The default stream, for an operation that names none.
  explicit Queue(Lease lease);
  Queue(Lease lease, Ref<Timeline> timeline, Handle stream, bool chosen);
  Queue(const Queue&) = default;
  Queue(Queue&&) noexcept = default;
  Queue& operator=(Queue other) noexcept;
  ~Queue() = default;

  /// `stream` if there is one, else the default stream of `fallback`, else of the working context. A
  /// foreign stream is taken to be of the back end of `fallback`.
  static Queue of(const StreamRef& stream, ContextImpl* fallback);

  bool is_being_captured() const { return stream && timeline->is_being_captured(); }
  void wait_on_host() const;

  Ref<Object> borrow;  ///< First, so that it ends after the queue has let go of the timeline.
  Lease context;
  Ref<Timeline> timeline;
  CaptureGate::Pass pass;
  Handle stream;
  bool chosen;  ///< The caller named the stream, and so answers for its order against other named ones.
  mutable std::vector<Owner> held;  ///< Tokens that must last until the work has been queued.
};

}  // namespace oro
