// Has the compiler describe the fields of the structs that kernels take.
#pragma once

#include "compile/compile.hpp"

namespace oro::compile {

std::string_view field_probe_text();

/// Fills in `Parameter::fields`, where they can be found. `addresses` spells each kernel's in C++. It costs
/// one more survey, and nothing if no kernel takes a struct.
void find_fields(const backends::CompileRequest& request, backends::Compiler& compiler,
                 const std::vector<std::string>& addresses, std::vector<KernelEntry>& kernels);

}  // namespace oro::compile
