// Every wait of the host for a device. Each is called in a Scope of the context, with no mutex held.
//
// Each throws a kernel's fault as a DriverError, and host::Interrupted on Ctrl-C. After that the work is
// still queued, so the caller must keep alive whatever it needs.
#pragma once

#include "context/context.hpp"

namespace oro {

void wait_for_stream(ContextImpl& entered, Handle stream);
void wait_for_event(ContextImpl& entered, Handle event);
/// Like Context::synchronize, it breaks every capture in the context.
void wait_for_context(ContextImpl& entered);
/// For all the work in the context, other libraries' too. It leaves anyone's stream capture whole.
void drain_context(ContextImpl& entered);

}  // namespace oro
