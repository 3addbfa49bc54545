// From the disassembler's text to an instruction that can run.
#pragma once

#include "instruction.hpp"

namespace isa {

/// Refuses a name, an operand or a modifier that the table does not give a meaning.
Instruction decode(const std::string& text, Architecture architecture);

}  // namespace isa
