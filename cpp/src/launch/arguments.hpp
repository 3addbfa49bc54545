// Checks arguments against a kernel's parameters, and writes them as the kernel reads them.
#pragma once

#include "orochi_py/launch.hpp"
#include "program/program.hpp"

namespace oro {

/// How one argument gets into its parameter.
struct Step {
  /// For a launch in `context`. Throws with the place, what was expected and what was given.
  using Write = void (*)(const Step& step, const Argument& argument, ContextImpl& context, char* out);

  Write write;
  std::uint32_t offset;  ///< Of `out` in the packed arguments.
  Access access;         ///< What the kernel may do through a pointer.
  const Parameter* parameter;
  const std::string* place;  ///< "kernel 'axpy', argument 2".
};

Step::Write writer_for(const Parameter& parameter);

[[noreturn, gnu::cold]] void refuse_argument_count(const compile::KernelEntry& kernel, std::size_t given);

}  // namespace oro
