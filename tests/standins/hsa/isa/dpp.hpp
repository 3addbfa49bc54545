// Data-parallel primitives: a vector instruction whose first source comes from another lane.
#pragma once

#include "syntax.hpp"

namespace isa {

/// Takes DPP's modifiers, and wraps the instruction's meaning in them.
void apply_dpp(Instruction& instruction, Modifiers& modifiers);

}  // namespace isa
