// The ranges of the caller's memory that we have pinned.
#pragma once

#include <vector>

#include "types/layout.hpp"

namespace oro {

/// A registration lasts while a reference to it does.
std::vector<Ref<Object>> registrations_over(Extent extent);

}  // namespace oro
