// Copies within one back end that the host does not touch. Their buffers have been checked, and are not
// empty.
#pragma once

#include "memory/allocation.hpp"

namespace oro {

/// Both are memory that the queue's device reaches.
void copy_on_device(const Queue& queue, const Buffer& dst, const Buffer& src);

/// One of them is on the queue's device, and the other on another.
void copy_between_peers(const Queue& queue, const Buffer& dst, const Buffer& src);
/// The same, for memory that a peer's copy cannot reach.
void copy_between_devices_by_host(const Queue& queue, const Buffer& dst, const Buffer& src);

}  // namespace oro
