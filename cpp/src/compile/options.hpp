// The options that are spelled once for every back end.
#pragma once

#include "compiler.hpp"
#include "orochi_py/source.hpp"

namespace oro::compile {

/// Moves the folders that `source.options` name to the end of `source.include_dirs`.
void move_include_options(Source& source);

/// Checks and sorts the options and defines of a source whose include options have been moved. Throws
/// std::invalid_argument.
backends::CompileOptions parse_options(const Source& source, std::string_view backend);

/// "cuda" for "sm_90"; empty for no target.
std::string_view backend_of(const std::string& target);

/// Whether a native option makes the compiler read files that we do not see.
bool reads_files(const std::string& option);

/// Whether it means one thing here and another on a machine that shares the cache, as -march=native does.
bool suits_this_machine(const std::string& option);

}  // namespace oro::compile
