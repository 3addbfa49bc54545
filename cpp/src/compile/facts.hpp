// What a source includes and declares, by which the prelude is cut to fit it.
#pragma once

#include "compiler.hpp"

namespace oro::compile {

void find_facts(backends::CompileRequest& request);

/// After a failure with `log`: has the prelude give up the names that the source seems to declare for itself.
/// False if a second try would be no different.
bool give_way(backends::CompileRequest& request, const std::string& log);

}  // namespace oro::compile
