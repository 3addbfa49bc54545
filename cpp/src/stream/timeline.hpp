// A stream as memory remembers it: something that holds queued work, and can be waited for.
//
// A timeline outlives the Stream that it stands for, so buffers never keep a stream from being freed.
#pragma once

#include <atomic>

#include "base/mutex.hpp"
#include "context/scope.hpp"
#include "orochi_py/stream.hpp"
#include "stream/capture.hpp"

namespace oro {

/// A point in a stream's work.
class Fence final : public Object {
 public:
  /// In a Scope of `context`.
  Fence(ContextImpl& context, Handle stream);

  bool done();
  void wait_on_host();
  /// Makes `stream`, of the current context `context`, wait for this point.
  void hold_back(ContextImpl& context, Handle stream);

 private:
  bool dispose() noexcept override;

  WeakContext context_;
  Handle event_ = nullptr;
};

class Timeline final : public Object {
 public:
  static Ref<Timeline> for_default_stream(ContextImpl& context);
  static Timeline& of_default_stream(ContextImpl& context) { return *context.default_timeline; }
  static Ref<Timeline> for_own_stream(ContextImpl& context, Handle stream, Stream& object);
  /// The one timeline of that handle, which is ours if a library has handed our own stream back.
  /// A stream that has no owner is known to exist only while the caller keeps `loan`. When the last loan
  /// ends the timeline falls asleep: a fence stands for its work, and its handle is not used.
  static Ref<Timeline> for_foreign_stream(BackendImpl& backend, const ForeignStream& stream,
                                          Ref<Object>& loan);

  /// The end of the work queued so far; null if there is none that could be waited for.
  Ref<Fence> mark();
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
  Ref<Capture> capture() { return has_capture_.load(std::memory_order_acquire) ? locked_capture() : nullptr; }
  bool has_capture() const { return has_capture_.load(std::memory_order_acquire); }
  /// `earlier` stands for the stream's real work until the capture ends.
  void join_capture(Ref<Capture> capture, Ref<Fence> earlier);
  void leave_capture();

  const WeakContext context;
  const Handle stream;
  const bool is_ours;

 private:
  struct Loan;

  static Ref<Timeline> find(BackendImpl& backend, Handle stream);
  Timeline(WeakContext context, Handle stream, bool is_ours);
  ~Timeline() override;
  bool dispose() noexcept override;
  void unregister();
  bool can_wake();
  void end_loan() noexcept;
  Ref<Capture> locked_capture();

  base::Mutex<base::Rank::timeline> mutex_;
  Owner owner_;
  Stream* own_stream_ = nullptr;
  int loans_ = 0;
  bool asleep_ = false;
  bool retired_ = false;
  Ref<Fence> last_work_;  ///< Once retired, or while asleep or captured.
  Ref<Capture> capture_;
  std::atomic<bool> has_capture_{false};
};

}  // namespace oro
