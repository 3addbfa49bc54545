// A stream as memory remembers it: something that holds queued work, and can be waited for.
//
// A timeline outlives the Stream that it stands for, so buffers never keep a stream from being freed.
#pragma once

#include <atomic>
#include <deque>
#include <functional>

#include "base/mutex.hpp"
#include "orochi_py/stream.hpp"
#include "stream/capture.hpp"
#include "stream/fence.hpp"
#include "stream/gate.hpp"

namespace oro {

/// What a context knows of its streams is kept here.
class ContextStreams final : public Attachment {
 public:
  explicit ContextStreams(ContextImpl& context);
  ~ContextStreams() override;

  /// For a stream that is about to be destroyed with work on it.
  void follow_to_its_end(ContextImpl& entered, Handle stream);

  const Ref<Timeline> default_timeline;

 private:
  void drain(ContextImpl& entered) override;
  void synchronized(ContextImpl& entered) override;
  void release(ContextImpl& entered) override;
  void discard() noexcept override;
  void destroy_passed_events(ContextImpl& entered);

  base::Mutex<base::Rank::context_streams> mutex_;
  std::deque<std::shared_ptr<Handle>> last_events_;  ///< Shared with the drains that are waiting for them.
};

class Timeline final : public Object {
 public:
  static Ref<Timeline> for_default_stream(ContextImpl& context);
  static Timeline& of_default_stream(ContextImpl& context) {
    return *context.attached<ContextStreams>().default_timeline;
  }
  /// But for the default stream's.
  static std::vector<Ref<Timeline>> all_of(ContextImpl& context);
  static Ref<Timeline> for_own_stream(ContextImpl& context, Handle stream, Stream& object);
  /// The one timeline of that handle, which is ours if a library has handed our own stream back.
  /// A stream that has no owner is known to exist only while the caller keeps `borrow`. When the last borrow
  /// ends the timeline is detached: a fence stands for its work, and its handle is not used.
  static Ref<Timeline> for_foreign_stream(BackendImpl& backend, const ForeignStream& stream,
                                          Ref<Object>& borrow);

  /// Hold it from asking `has_capture` until the work is queued, or the stream has been waited for.
  CaptureGate::Pass pass() { return CaptureGate::Pass(is_ours ? &gate : nullptr); }

  /// The end of the work queued so far; null if there is none that could be waited for. It needs no pass,
  /// and never lands in a capture of ours.
  enum When : std::uint8_t { always, unless_idle };
  Ref<Fence> mark(When when = always);
  void wait_on_host();
  /// By anyone: asks the driver.
  bool is_being_captured();
  /// Whether nobody can queue work here without looking the timeline up anew, and none is left.
  bool is_spent() noexcept;
  /// Our stream is about to be destroyed. Call it in a Scope of its context.
  void retire(ContextImpl& entered) noexcept;
  /// Our Stream that this stands for, which keeps the handle valid; null if it is foreign or has gone.
  Ref<Stream> own_stream();
  void forget_own_stream() noexcept;

  /// The capture of ours that is recording this stream, if any.
  Ref<Capture> capture() { return has_capture() ? locked_capture() : nullptr; }
  /// The same with no lock, for one who holds a pass, as a Queue does: it cannot change meanwhile.
  Capture* capture_under_pass() const { return has_capture() ? capture_.get() : nullptr; }
  bool has_capture() const { return capture_epoch() % 2 != 0; }
  /// Rises by one just before a capture begins, and just after it has ended.
  std::uint32_t capture_epoch() const { return capture_epoch_.load(std::memory_order_acquire); }
  /// These two need the gate closed. `join` is the driver call that begins the capture, or draws the stream
  /// in.
  void join_capture(ContextImpl& entered, const Ref<Capture>& capture, const std::function<Status()>& join);
  void leave_capture();

  CaptureGate gate;
  const WeakContext context;
  const Handle stream;
  const bool is_ours;

 private:
  struct Borrow;

  static Ref<Timeline> find(BackendImpl& backend, Handle stream);
  Timeline(WeakContext context, Handle stream, bool is_ours);
  ~Timeline() override;
  bool dispose() noexcept override;
  void unregister();
  bool can_reattach();
  void end_borrow() noexcept;
  Ref<Capture> locked_capture();

  base::Mutex<base::Rank::timeline> mutex_;
  Owner owner_;
  Stream* own_stream_ = nullptr;
  int borrows_ = 0;
  bool detached_ = false;
  bool retired_ = false;
  Ref<Fence> last_work_;  ///< Once retired, or while detached or captured.
  Ref<Capture> capture_;
  std::atomic<std::uint32_t> capture_epoch_{0};
};

}  // namespace oro
