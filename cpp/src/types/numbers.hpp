// Numbers as the caller gave them, written as a given type with no silent loss of range or kind.
#pragma once

#include <cstring>

#include "orochi_py/launch.hpp"

namespace oro {

enum class Fit : std::uint8_t { fits, wrong_kind, out_of_range };

/// The 8-bit floats come after the kinds that have a name.
inline bool is_real(DType::Kind kind) {
  return kind == DType::real || kind == DType::bfloat || kind > DType::boolean;
}

Fit write_number(const Argument& value, DType dtype, char* out);

/// For messages: "the integer 300", "a float64 array".
std::string describe(const Argument& value);

/// The builtin, because a fortified memcpy, as Ubuntu has by default, is a call into libc for each argument.
/// A Function's offsets are within its packed size by construction.
template <class T>
void store(char* out, T value) {
  __builtin_memcpy(out, &value, sizeof value);
}

}  // namespace oro
