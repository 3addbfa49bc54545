// clang++ does not check the alignment of a struct that it copies, such as a float4.
#pragma once

#include <string>

namespace oro::backends::cpu::check {

/// LLVM's unoptimized intermediate code, as text, with those checks put in.
std::string with_aligned_copies(const std::string& intermediate);

}  // namespace oro::backends::cpu::check
