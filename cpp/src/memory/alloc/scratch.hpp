#pragma once

#include "memory/allocation.hpp"

namespace oro {

/// Device memory of that layout, whose address is an offset, for work on `queue`. The context may be closed.
Buffer device_scratch(const Queue& queue, Layout layout);

}  // namespace oro
