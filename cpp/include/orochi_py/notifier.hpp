// Waiting for streams and events from an event loop.
#pragma once

#include <exception>
#include <vector>

#include "orochi_py/stream.hpp"

namespace oro {

/// Holds any number of waits, with no thread of its own and no polling. For one thread at a time.
class OROCHI_API Notifier : public Object {
 public:
  /// The caller's name for one wait.
  using Ticket = std::uint64_t;
  struct Finished {
    Ticket ticket;
    std::exception_ptr failure;  ///< What `synchronize` would have thrown, or null.
  };

  static Ref<Notifier> create();

  /// For `poll` and its kin: call `take` when it is readable.
  int descriptor() const;
  /// Begins a wait for the work that the stream holds now. False, and there is no wait, if that has run.
  bool watch(Stream& stream, Ticket ticket);
  /// The event must not be recorded again before the wait ends.
  bool watch(Event& event, Ticket ticket);
  /// The waits that have ended since the last call. It does not block.
  std::vector<Finished> take();
};

}  // namespace oro
