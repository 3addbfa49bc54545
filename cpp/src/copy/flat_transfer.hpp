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

/// Gives the context a Doorbell, if that helps on its back end. Called in a Scope of it as the caller pins
/// memory, since pinning may wait for the whole device and a copy must not.
void install_doorbell(ContextImpl& context);

}  // namespace oro
