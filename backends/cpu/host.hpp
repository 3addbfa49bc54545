// Facts about the machine.
#pragma once

#include <cstddef>

#include "base/cores.hpp"
#include "base/pages.hpp"

namespace oro::backends::cpu {

using base::core_count;
using base::page_size;

inline std::size_t round_up(std::size_t size, std::size_t step) { return (size + step - 1) / step * step; }

}  // namespace oro::backends::cpu
