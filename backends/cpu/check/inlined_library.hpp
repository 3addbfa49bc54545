// Unoptimized clang++ inlines nothing, so an access in a library's function would not tell the user's line.
#pragma once

#include <string>

namespace oro::backends::cpu::check {

/// LLVM's intermediate code, as text, with the watched functions of our headers and the system's marked to be
/// inlined.
std::string with_inlined_library(const std::string& intermediate);

}  // namespace oro::backends::cpu::check
