// Copies with the host at one end or both. Their buffers have been checked, and are not empty.
#pragma once

#include "memory/allocation.hpp"

namespace oro {

/// Waits for the work on both, then copies with the processor.
void copy_between_hosts(const Buffer& dst, const Buffer& src);

/// `device` is device or managed memory on the queue's device; `host` is any memory that the host reaches.
void upload(const Queue& queue, const Buffer& device, const Buffer& host);
/// If the queue was chosen, `host` may be read only after waiting for it.
void download(const Queue& queue, const Buffer& host, const Buffer& device);

/// Down by the one queue into ordinary host memory, and up by the other.
void copy_by_way_of_host(const Queue& up, const Buffer& dst, const Queue& down, const Buffer& src);

/// Throws if the queue is being captured: `why` the copy cannot be part of a graph.
void refuse_in_capture(const Queue& queue, const char* why);

/// Before the processor does work that the caller gave to `queue`, for the reason `why`.
void wait_for_host_work(const Queue& queue, const char* why);

}  // namespace oro
