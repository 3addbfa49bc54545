// Views of other libraries' memory, and the work that we have queued through views that have since gone.
#pragma once

#include <vector>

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

/// How many views have gone whose work may not have run.
extern std::atomic<std::size_t> held_foreign_count;

enum class HeldWork : std::uint8_t {
  all,
  unnamed,  ///< Of the operations that named no stream.
};

/// The streams on which the work of such views may touch `extent`.
std::vector<Ref<Timeline>> timelines_holding(Extent extent, HeldWork work = HeldWork::all);

}  // namespace oro
