// From a place in a checked image to the line of the kernel's source, with binutils' addr2line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace oro::backends::cpu {

/// "file:line" of the call that returns to `offset`. For code of our headers, the line that uses them.
/// May throw host::Interrupted.
std::string source_line(std::string_view image, std::uint32_t offset);

}  // namespace oro::backends::cpu
