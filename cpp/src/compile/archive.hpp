// The saved-program format, as the cache uses it. docs/saved-programs.md describes the bytes.
#pragma once

#include "base/files.hpp"
#include "compile/compile.hpp"

namespace oro::compile {

/// Reads no more than the header allows. Throws ProgramFileError, naming `origin`.
Archive decode(const base::File& file, const std::string& origin);

}  // namespace oro::compile
