// Finds the host's C++ compiler and runs it, with an argument vector and never through a shell.
#pragma once

#include <string>
#include <vector>

#include "common/scratch.hpp"
#include "orochi_py/vocabulary.hpp"

namespace oro::backends::cpu {

/// An absolute path and its first arguments, as in "ccache g++".
using Command = std::vector<std::string>;

/// A program's path, or nothing.
/// Relative paths, in the name or in PATH, would depend on the working directory, so they find nothing.
std::string locate(const std::string& name);

/// Tries OROCHI_CXX and then nothing else; without it CXX, c++, g++ and clang++. Empty if there is none.
Command find_host_compiler(LibrarySearch& search);

/// Changes when the compiler is replaced. It starts no process.
std::string identify(const Command& compiler);

/// Runs a command that should make the file `product` in `scratch`, if one is named, and adds all it says to
/// `log`. May throw host::Interrupted, which ends the command.
bool run_in(const Scratch& scratch, const Command& command, const std::string& product, std::string& log);

}  // namespace oro::backends::cpu
