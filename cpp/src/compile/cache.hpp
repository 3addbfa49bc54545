// The disk cache of compiled programs. Trouble with the disk is never an error: it only costs the caching.
#pragma once

#include <optional>
#include <string>

#include "compile/compile.hpp"

namespace oro::compile::cache {

/// A key is a SHA-256 digest in hex.
std::optional<Binary> load(const std::string& key);
void store(const std::string& key, const Binary& binary);

void count_compilation();

}  // namespace oro::compile::cache
