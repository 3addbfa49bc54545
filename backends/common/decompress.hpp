// Unpacks the parts of fat binaries, with the system's own libraries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace oro::backends {

enum class Compression : std::uint8_t { lz4, zstd };

/// `size` is that of the result. Throws Malformed, or ProgramFileError if the library is missing.
std::string decompress(Compression kind, std::string_view packed, std::uint64_t size);

}  // namespace oro::backends
