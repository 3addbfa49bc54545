// Binaries that another tool made, with their kernels' parameters as far as those can be told.
#pragma once

#include "compile/compile.hpp"

namespace oro::compile {

inline constexpr std::size_t largest_foreign = std::size_t{1} << 30;

/// Throws ProgramFileError, naming `origin`; or std::invalid_argument for a signature that does not fit.
Archive read_foreign(std::string_view file, const std::map<std::string, std::string>& signatures,
                     const std::string& origin);

}  // namespace oro::compile
