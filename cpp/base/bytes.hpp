// Reading binary data of which nothing is trusted.
#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <string_view>

namespace oro::backends {

struct Malformed : std::exception {};

inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw Malformed{};
  return bytes.substr(offset, size);
}

/// Copies, as nothing says that the bytes are aligned.
template <class T>
T value_at(std::string_view bytes, std::uint64_t offset) {
  T value;
  slice(bytes, offset, sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

}  // namespace oro::backends
