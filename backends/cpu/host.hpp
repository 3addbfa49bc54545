// Facts about the machine.
#pragma once

#include <cstddef>

#include "base/cores.hpp"

namespace oro::backends::cpu {

using base::core_count;

std::size_t total_memory();
std::size_t page_size();

inline std::size_t round_up(std::size_t size, std::size_t step) { return (size + step - 1) / step * step; }

}  // namespace oro::backends::cpu
