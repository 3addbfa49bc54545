// The transfer engine: large copies of ordinary host memory, through pinned slots, on several threads.
#pragma once

#include "copy/flat_transfer.hpp"
#include "stream/queue.hpp"

namespace oro {

/// Whether the size and the number of cores make it faster than the driver's own call.
bool is_worth_staging(const ContextImpl& context, std::size_t size);

/// In a Scope of the queue's context. Returns when the copy is complete; false, with nothing done, if the
/// host memory turns out to be pinned or no staging memory can be had.
bool try_staged(const Queue& queue, const Transfer& transfer);

}  // namespace oro
