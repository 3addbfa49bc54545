// Streams and events.
#pragma once

#include <functional>
#include <optional>

#include "orochi_py/context.hpp"

namespace oro {

class Stream;

/// A stream that another library made.
struct ForeignStream {
  std::uintptr_t handle = 0;  ///< 0 and 1 are the default stream, 2 the per-thread one.
  int ordinal = no_ordinal;   ///< Its device, if known: a default stream's handle does not tell.
  Owner owner;
};

/// Where an operation is queued: on one of our streams, on a foreign one, or, if empty, after all the
/// work that this library has queued on the operation's memory.
struct StreamRef {
  StreamRef() = default;
  StreamRef(Ref<Stream> stream) : own(std::move(stream)) {}
  StreamRef(ForeignStream stream) : foreign(std::move(stream)) {}
  explicit operator bool() const { return own || foreign; }

  Ref<Stream> own;
  std::optional<ForeignStream> foreign;
  bool is_implied = false;  ///< Work there is ordered as if it named no stream: see `stream_for`.
};

struct EventOptions {
  bool timing = false;
  bool interprocess = false;  ///< It can be shared with another process; excludes `timing`.
};

class OROCHI_API Event : public Object {
 public:
  static Ref<Event> create(Context* context = nullptr, EventOptions options = {});

  Context& context() const;
  std::uintptr_t handle() const;
  EventOptions options() const;
  /// With no stream, on the context's default one.
  void record(const StreamRef& stream = {});
  bool done();
  void synchronize();
  /// Waits for both events, which must have been made for timing.
  float elapsed_ms(Event& start);
};

class OROCHI_API Stream : public Object {
 public:
  /// A lower number is a higher priority; it is clamped to the device's range.
  static Ref<Stream> create(Context* context = nullptr, int priority = 0);

  Context& context() const;
  std::uintptr_t handle() const;
  int priority();
  bool is_capturing() const;  ///< Into a Graph of ours.
  bool done();
  void synchronize();
  void record(Event& event);
  Ref<Event> record();
  /// Work queued here from now on waits for the event, or for what `other` holds now.
  void wait(Event& event);
  void wait(const StreamRef& other);
  /// Runs `callback` on a thread of the driver's when the stream gets there. It must not throw, and
  /// calls into this library are refused there.
  void add_callback(std::function<void()> callback);
};

}  // namespace oro
