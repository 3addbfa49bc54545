// What AMD's code objects, and bundles of them, hold.
#pragma once

#include "base/elf.hpp"
#include "compiler.hpp"

namespace oro::backends::hip {

std::vector<std::string> kernels_among(const std::vector<ElfSymbol>& symbols);
std::vector<Variable> variables_among(const std::vector<ElfSymbol>& symbols);

}  // namespace oro::backends::hip
