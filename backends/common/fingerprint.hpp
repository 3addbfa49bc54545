// The parts of which a compiler's fingerprint is made. None of them runs or loads the compiler.
#pragma once

#include <string>

#include "common/prelude.hpp"

namespace oro::backends {

/// Changes when the file at `path` is replaced. Empty if there is none.
std::string file_identity(const std::string& path);

/// Changes with the common prelude, and with a back end's own.
std::string prelude_identity(const Files& own);

}  // namespace oro::backends
