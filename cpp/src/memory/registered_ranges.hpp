// The ranges of the caller's memory that we have pinned. Not every driver refuses one that overlaps another.
#pragma once

#include <vector>

#include "memory/allocation.hpp"

namespace oro::registered_ranges {

/// False if it overlaps one that its back end has already.
[[nodiscard]] bool insert(Allocation& registration);
void erase(const Allocation& registration) noexcept;

/// A registration lasts while a reference to it does.
std::vector<Ref<Object>> over(Extent extent);

}  // namespace oro::registered_ranges
