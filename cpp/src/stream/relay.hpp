// HIP takes an event for part of a capture if the stream that recorded it is being captured now, however old
// the event is: a query or a wait then breaks that capture. So there our events are recorded by streams that
// nobody can capture, each of which has waited for the stream that was meant.
#pragma once

#include <vector>

#include "base/mutex.hpp"
#include "context/context.hpp"

namespace oro {

class Relays final : public Attachment {
 public:
  explicit Relays(ContextImpl& /*context*/) {}

  /// Moves `event`, which `stream` has just recorded, to a relay.
  Status take_over(ContextImpl& entered, Handle event, Handle stream);

 private:
  struct Relay {
    Handle stream;
    Handle source;
  };

  void release(ContextImpl& entered) override;
  Status find_or_make(Driver& driver, Handle source, Handle& out);

  base::Mutex<base::Rank::relay> mutex_;
  std::vector<Relay> relays_;
};

}  // namespace oro
