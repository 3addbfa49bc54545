// A context's own pool, and getting memory back from pools.
#pragma once

#include "memory/allocation.hpp"

namespace oro {

/// Made at first use, in a Scope of the context.
Handle own_pool(ContextImpl& entered);
/// Makes it if it can. HIP 7 makes no pool while any library captures in the global mode.
bool has_own_pool(ContextImpl& entered);

/// After running out of memory: gives back what is idle or about to be freed. In a Scope of `context`.
void reclaim_memory(ContextImpl& context, MemoryPool* pool);

/// Tries `allocate` once more after `reclaim_memory`, and throws if that fails too.
template <class Allocate>
void allocate_or_reclaim(ContextImpl& context, MemoryPool* pool, std::size_t size, Allocate&& allocate) {
  Status status = allocate();
  if (status.code == code::out_of_memory) {
    reclaim_memory(context, pool);
    status = allocate();
  }
  if (!status.ok()) context.fail(status, text("allocating ", size, " bytes on ", context.device.label()));
}

}  // namespace oro
