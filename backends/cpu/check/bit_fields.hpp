// clang++ writes a bit-field by first reading its word, which may well be unwritten.
#pragma once

#include <string>

namespace oro::backends::cpu::check {

/// LLVM's unoptimized intermediate code, as text and with its values' names, with those reads hidden from the
/// checks. The write that follows is still checked.
std::string with_plain_bit_field_writes(const std::string& intermediate);

}  // namespace oro::backends::cpu::check
