// Ctrl-C: the core's long waits run Python's signal handlers, and end if one of them raises.
#pragma once

namespace oro::python {

/// Gives the core its hooks.
void answer_signals_in_waits();

/// For host::Interrupted: sets the exception that the handler raised.
void raise_interruption() noexcept;

}  // namespace oro::python
