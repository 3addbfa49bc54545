// Every wait of the host for a device. Each is called in a Scope of the context, with no mutex held.
//
// Each throws a kernel's fault as a DriverError, and host::Interrupted on Ctrl-C. After that the work is
// still queued, so the caller must keep alive whatever it needs. In a release, only `try_release_in` lets a
// wait be interrupted.
#pragma once

#include "context/launch_log.hpp"

namespace oro {

void wait_for_stream(ContextImpl& entered, Handle stream);
/// `recorded_at` says which launches the event comes after.
void wait_for_event(ContextImpl& entered, Handle event, LaunchLog::Point recorded_at = {});
/// Like Context::synchronize, it breaks every capture in the context.
void wait_for_context(ContextImpl& entered);
/// For all the work in the context, and it leaves anyone's stream capture whole. Each stream that the core
/// knows is waited for by itself. For those that it has never been shown there is `Driver::drain_context`.
void drain_context(ContextImpl& entered);

/// Call it before a driver call that waits for the stream and cannot be interrupted, such as a plain copy. It
/// does nothing on a thread that need not poll.
void poll_stream(ContextImpl& entered, Handle stream);

/// Until no interrupted wait has a thread in the driver, which must not be destroyed under it.
void wait_for_waiters(ContextImpl& context);

}  // namespace oro
