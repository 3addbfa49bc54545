// Which streams have work queued on one piece of memory, and the waits that follow from that.
//
// The rule: an operation that names no stream comes after all earlier work on the memory. One that names
// a stream comes after the allocation and after every earlier operation that named none. The order
// between two named streams is the caller's business, so that they can overlap.
#pragma once

#include <atomic>
#include <vector>

#include "base/mutex.hpp"
#include "context/wait.hpp"
#include "stream/queue.hpp"

namespace oro {

class Usage {
 public:
  /// The memory is ready on `ready_on`; null if it is ready everywhere.
  explicit Usage(Ref<Timeline> ready_on = {}) : sole_(ready_on), ready_on_(std::move(ready_on)) {}

  /// Call before queueing work on `queue`, with its context current. `owner` is what holds this Usage.
  void use(const Queue& queue, Object& owner) {
    if (!is_in_order(queue.timeline, queue.chosen) || queue.timeline->has_capture()) use_slowly(queue, owner);
  }
  /// Whether work on `timeline` needs no wait, and is already known here.
  bool is_in_order(const Timeline* timeline, bool chosen) const {
    return sole_.load(std::memory_order_acquire) == timeline ||
           (chosen && recent_.load(std::memory_order_acquire) == timeline);
  }

  /// Notes that `timeline` holds work on this memory that came through another view of it.
  void inherit(const Ref<Timeline>& timeline);
  void wait_on_host();
  /// Whether no stream has ever held work on it.
  bool is_idle();

  struct Pending {
    Ref<Timeline> timeline;
    bool is_unnamed;  ///< It holds the allocation, or the last operation that named no stream.
  };
  /// The streams whose work an operation that names none would wait for.
  std::vector<Pending> pending();
  /// Every stream that may still hold work. They are not forgotten once joined: a launch that another
  /// thread had announced may have been queued only after the join.
  std::vector<Ref<Timeline>> timelines();
  /// For the last holder: the one stream that has ever held work; null if there are none or several.
  Timeline* only_timeline() const { return others_.empty() ? ready_on_.get() : nullptr; }
  /// For the last holder: a free must wait until this is false.
  bool is_being_captured();

 private:
  struct Other {
    Ref<Timeline> timeline;
    bool ahead;    ///< It holds work that `ready_on_` has not waited for.
    bool ordered;  ///< It has waited for `ready_on_` since that last changed.
  };

  void use_slowly(const Queue& queue, Object& owner);
  void wait_for_other_backends(const Queue& queue);
  void use_chosen(const Queue& queue, std::vector<Ref<Timeline>>& dropped);
  void use_after_all(const Queue& queue, std::vector<Ref<Timeline>>& dropped);
  Other& entry_for(Timeline* timeline, std::vector<Ref<Timeline>>& dropped);

  // The two fast answers. Each is null, or is kept alive by the members below.
  std::atomic<Timeline*> sole_;             ///< All work is ordered before the end of this one.
  std::atomic<Timeline*> recent_{nullptr};  ///< Work that names this one needs no wait.

  base::Mutex<base::Rank::usage> mutex_;
  Ref<Timeline> ready_on_;  ///< Where the allocation, or the last operation that named no stream, was queued.
  std::vector<Other> others_;
};

/// Makes `queue`, whose context is current, wait for the work that `earlier` holds now.
void order_after(const Queue& queue, Timeline& earlier);

/// The release path of an object whose free is not ordered by a stream: waits for its work, then frees.
/// False if a capture is in the way, or the wait was interrupted.
template <class Free>
bool release_when_idle(ContextImpl& context, Usage& usage, const char* what, Free&& free) noexcept {
  bool captured = false;
  const bool has_ended = try_release_in(context, what, [&] {
    captured = usage.is_being_captured();
    if (captured) return;
    try {
      for (const auto& timeline : usage.timelines()) timeline->wait_on_host();
    } catch (const DriverError&) {
      drain_context(context);
    }
    free();
  });
  return has_ended && !captured;
}

}  // namespace oro
