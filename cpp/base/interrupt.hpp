// How long waits and compiles ask the host whether they were interrupted, as by Ctrl-C.
#pragma once

#include <chrono>

#include "orochi_py/interrupt.hpp"

namespace oro::base {

/// A wait asks this often.
inline constexpr std::chrono::milliseconds interrupt_interval{50};

void set_interrupt_hooks(const host::InterruptHooks& hooks);

/// False on a thread that the host never interrupts, which may as well block. It costs a few nanoseconds.
bool is_interruptible() noexcept;

/// Runs the host's signal handlers, which may call the library, so the caller must hold no mutex.
bool was_interrupted() noexcept;

inline void throw_if_interrupted() {
  if (was_interrupted()) throw host::Interrupted();
}

}  // namespace oro::base
