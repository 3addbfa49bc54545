// Views of other libraries' memory.
#pragma once

#include "memory/allocation.hpp"

namespace oro {

/// Where such memory lives. The defaults stand for ordinary host memory.
struct ForeignPlace {
  Lease context;
  MemoryKind kind = MemoryKind::unregistered;
  Ref<Timeline> ready_on;
  std::ptrdiff_t device_offset = 0;
  const Queue* home = nullptr;  ///< Its library's stream, for the operations that name none.
  bool rejoin = false;          ///< `home` must wait for our work on other streams when the view goes.
};

/// `owner` is kept until our work on the memory has run.
Buffer foreign_view(ForeignPlace place, Layout layout, bool read_only, Owner owner);

/// Notes the queue's work in what `host::make_keeper` made. It orders nothing.
inline void keep_for(const Queue& queue, Object& keeper) {
  auto& memory = static_cast<Allocation&>(keeper);
  if (Capture* capture = queue.timeline->capture_under_pass()) capture->keep(memory, &memory.usage);
  memory.was_used.store(true, std::memory_order_relaxed);
  if (!queue.timeline->has_capture()) memory.usage.inherit(queue.timeline);
}

}  // namespace oro
