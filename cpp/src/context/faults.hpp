// What becomes of kernels that nobody waits for: their faults are still told, and their output printed.
#pragma once

#include "context/context.hpp"

namespace oro {

/// The text of a fault that no caller has been told of; empty if there is none. In a Scope, after a drain.
std::string unreported_fault(ContextImpl& entered);

/// Waits for the launches that have not been waited for, and writes their faults to stderr.
void finish_launches_at_exit() noexcept;

}  // namespace oro
