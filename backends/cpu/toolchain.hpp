// Finds the host's C++ compiler and runs it, with an argument vector and never through a shell.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "orochi_py/vocabulary.hpp"

namespace oro::backends::cpu {

/// An absolute path and its first arguments, as in "ccache g++".
using Command = std::vector<std::string>;

/// Tries OROCHI_CXX and then nothing else; without it CXX, c++, g++ and clang++. Empty if there is none.
Command find_host_compiler(LibrarySearch& search);

/// Changes when the compiler is replaced. It starts no process.
std::string identify(const Command& compiler);

/// A private temporary folder, removed with this object. Its methods throw std::runtime_error.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name) const { return root_ / name; }
  void write(const std::string& name, std::string_view text) const;
  std::string read(const std::string& name) const;
  /// Runs a command that should make the file `product`, if one is named, and adds all it says to `log`.
  /// May throw host::Interrupted, which ends the command.
  bool run(const Command& command, const std::string& product, std::string& log) const;

 private:
  std::filesystem::path root_;
};

}  // namespace oro::backends::cpu
