// What follows every launch that the driver has taken.
#pragma once

#include "context/launch_log.hpp"
#include "stream/timeline.hpp"

namespace oro {

void note_rare_launch(ContextImpl& entered, Handle stream, Timeline* timeline, const std::string& name);

/// Notes `name` for the error of a later fault, or waits if OROCHI_LAUNCH_BLOCKING says so. `name` is the
/// kernel's own string. The caller holds a pass of `timeline`, which may be null for a stream that no capture
/// of ours is recording.
inline void note_launch(ContextImpl& entered, Handle stream, Timeline* timeline, const std::string& name) {
  if (entered.backend.launches_wait || (timeline && timeline->has_capture())) {
    return note_rare_launch(entered, stream, timeline, name);
  }
  entered.attached<LaunchLog>().add(stream, name);
}

}  // namespace oro
