// Source written for NVRTC, which has no limits.h or math.h, often defines INT_MAX or INFINITY for itself.
#pragma once

#include "compiler.hpp"

namespace oro::compile {

/// Lets each #define of one of the prelude's macros replace it, with no warning. Lines keep their numbers.
void allow_redefinitions(backends::CompileRequest& request);

bool is_macro_of_prelude(std::string_view macro);

}  // namespace oro::compile
