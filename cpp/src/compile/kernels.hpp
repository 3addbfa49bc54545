// Runs a compiler's two steps, and turns what they give into a Binary.
#pragma once

#include "compile/compile.hpp"

namespace oro::compile {

/// Begins the last part of a binary's log, if a kernel had to be left out.
inline constexpr std::string_view left_out_note = "note: left out the kernel ";

/// But for the compiler's own.
void add_variables(const std::vector<backends::Variable>& variables, Binary& binary);

/// Throws the CompileError that has `raw_log`.
[[noreturn]] void fail(const backends::CompileRequest& request, const std::string& raw_log);

/// Compiles the request's text with every kernel that it defines or that `instantiate` names, each with its
/// signature. The request names no kernel itself. Throws CompileError.
Binary compile_kernels(const backends::CompileRequest& request, const std::vector<std::string>& instantiate,
                       backends::Compiler& compiler);

}  // namespace oro::compile
