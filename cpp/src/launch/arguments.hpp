// Checks arguments against a kernel's parameters, and writes them as the kernel reads them.
#pragma once

#include "orochi_py/launch.hpp"
#include "program/program.hpp"

namespace oro {

/// How one argument gets into its parameter.
struct Step {
  /// For a launch in `context`. Throws with the place, what was expected and what was given.
  using Write = void (*)(const Step& step, const Argument& argument, ContextImpl& context, char* out);

  struct Details;

  Write write;
  std::uint32_t offset;  ///< Of `out` in the packed arguments, or in its struct.
  Access access;         ///< What the kernel may do through a pointer.
  const Parameter* parameter;
  std::unique_ptr<const Details> details;
};

struct Step::Details {
  std::string place;         ///< "kernel 'axpy', argument 2".
  std::vector<Step> fields;  ///< Of a struct. An array has one, for all its elements.
  /// The numbers in a struct, in order, and the step of each.
  std::vector<Argument::Member> members;
  std::vector<const Step*> member_steps;
  bool may_hold_memory = false;
};

Step step_for(const Parameter& parameter, std::uint32_t offset, std::string place);

/// The step of one item of the sequence that a struct or an array was given.
inline const Step& step_of_item(const Step& whole, std::size_t item) {
  return whole.details->fields[whole.parameter->kind == Parameter::Kind::array ? 0 : item];
}

[[noreturn, gnu::cold]] void refuse_argument_count(const compile::KernelEntry& kernel, std::size_t given);

}  // namespace oro
