#pragma once

namespace oro::base {

/// Makes the calling thread a stranger to the loaded library that holds `address`: its thread-local variables
/// there get their first values again. Nothing is destroyed.
void reset_thread_locals_of(const void* address);

}  // namespace oro::base
