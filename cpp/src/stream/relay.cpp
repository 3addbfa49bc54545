#include "stream/relay.hpp"

#include <algorithm>

namespace oro {

Status Relays::take_over(ContextImpl& entered, Handle event, Handle stream) {
  const std::lock_guard lock(mutex_);
  Handle relay = nullptr;
  Status status = find_or_make(entered.driver, stream, relay);
  if (status.ok()) status = entered.driver.wait_event(relay, event);
  return status.ok() ? entered.driver.record_event(event, relay) : status;
}

// A relay that is waiting for one stream must not hold up the events of another.
Status Relays::find_or_make(Driver& driver, Handle source, Handle& out) {
  auto found = std::find_if(relays_.begin(), relays_.end(), [&](Relay one) { return one.source == source; });
  if (found == relays_.end()) {
    found = std::find_if(relays_.begin(), relays_.end(),
                         [&](Relay one) { return driver.query_stream(one.stream).ok(); });
  }
  if (found == relays_.end()) {
    if (const Status status = driver.create_stream(0, out); !status.ok()) return status;
    found = relays_.insert(found, {out, source});
  }
  found->source = source;
  out = found->stream;
  return {};
}

void Relays::release(ContextImpl& entered) {
  for (const Relay relay : relays_) entered.check(entered.driver.destroy_stream(relay.stream));
}

}  // namespace oro
