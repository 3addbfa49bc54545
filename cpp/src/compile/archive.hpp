// The saved-program format, as the cache uses it. docs/saved-programs.md describes the bytes.
#pragma once

#include "base/files.hpp"
#include "compile/compile.hpp"

namespace oro::compile {

struct Archive {
  std::vector<Binary> binaries;
  std::string cache_key;  ///< Only in a cache entry, so that one under the wrong name is noticed.
};

std::string encode(const std::vector<Binary>& binaries, const std::string& cache_key);

/// Reads no more than the header allows. Throws ProgramFileError, naming `origin`.
Archive decode(const File& file, const std::string& origin);

}  // namespace oro::compile
