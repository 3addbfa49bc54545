// One contiguous copy between the host and a device, on the default stream, to its end.
#pragma once

#include "context/context.hpp"

namespace oro {

enum class Direction : std::uint8_t { up, down };

struct Transfer {
  Direction direction;
  Address device;
  Address host;
  std::size_t size;
};

/// In a Scope of the context. Returns when the host memory may be reused or read.
Status transfer_and_wait(ContextImpl& context, const Transfer& transfer, bool is_pinned);

}  // namespace oro
