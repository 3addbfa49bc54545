// SHA-256, for cache keys and the checksum of saved programs.
#pragma once

#include <string>
#include <string_view>

namespace oro::compile {

inline constexpr std::size_t digest_size = 32;

std::string sha256(std::string_view bytes);  ///< The digest's raw bytes.
std::string to_hex(std::string_view bytes);

}  // namespace oro::compile
