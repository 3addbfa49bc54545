// Notices source that was probably written for warps of 32 lanes alone.
#pragma once

#include <string>

#include "compiler.hpp"
#include "orochi_py/source.hpp"

namespace oro::compile {

/// What to tell the author of a gathered source that is compiled for `target`; empty if nothing.
std::string portability_warning(const Source& source, const backends::Compiler& compiler,
                                const std::string& target);

/// What to add to the error for a missing kernel or name; empty unless `written_for` might help.
std::string advice_on_macros(const Source& source, const std::string& target);

}  // namespace oro::compile
