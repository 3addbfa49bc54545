// Checks arguments against a kernel's parameters, and writes them as the kernel reads them.
#pragma once

#include "orochi_py/launch.hpp"
#include "program/program.hpp"

namespace oro {

/// Writes one argument at `out`, for a launch in `context`. Throws with kernel, position, expected and given.
void encode_argument(const compile::KernelEntry& kernel, std::size_t position, const Argument& argument,
                     ContextImpl& context, char* out);

[[noreturn, gnu::cold]] void refuse_argument_count(const compile::KernelEntry& kernel, std::size_t given);

}  // namespace oro
