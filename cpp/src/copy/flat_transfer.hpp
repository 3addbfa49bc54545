// One contiguous copy between the host and a device, on the default stream, to its end.
#pragma once

#include "memory/allocation.hpp"

namespace oro {

enum class Direction : std::uint8_t { up, down };

struct Transfer {
  Direction direction;
  Address device;
  Address host;
  std::size_t size;
};

/// In a Scope of the context. Returns when the host memory may be reused or read.
/// `pinned` is the host memory, if it is pinned.
Status transfer_and_wait(const Queue& queue, const Transfer& transfer, Allocation* pinned);

}  // namespace oro
