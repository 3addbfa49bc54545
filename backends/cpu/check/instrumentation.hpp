// How the host compiler is made to build an image that tells of its accesses.
#pragma once

#include <string>
#include <vector>

#include "base/elf.hpp"
#include "common/scratch.hpp"
#include "device/cpu/orochi_cpu/check_abi.h"

#define OROCHI_CHECK_SPELLING(text) #text
#define OROCHI_CHECK_EXPANDED(macro) OROCHI_CHECK_SPELLING(macro)

namespace oro::backends::cpu::check {

inline constexpr const char* attach_symbol = OROCHI_CHECK_EXPANDED(OROCHI_CPU_ATTACH);
inline constexpr const char* watch_symbol = "orochi_watch";

/// In the line table, what the names of our own headers begin with.
inline constexpr const char* library_folder = "/orochi-library/";
/// The compiler's PWD: a name for its working directory that can be told in the line table, and taken off.
inline constexpr const char* working_folder = "/proc/self/cwd";

/// Whether a place in the line table is in our headers or the system's.
bool is_of_library(const std::string& place);

/// Unused bytes after each variable, so that an overrun meets no other.
inline constexpr std::size_t variable_gap = 8 << 10;
/// Every thread-local variable begins on a multiple of this.
inline constexpr std::size_t shared_alignment = 256;

/// To follow all other options of a compilation in `scratch`.
std::vector<std::string> compile_flags(bool is_clang, const Scratch& scratch);
/// With clang++ those give intermediate code. This mends it for the checks, and the flags compile it.
std::string mended_for_checks(const std::string& intermediate);
std::vector<std::string> intermediate_flags();
/// Those that compile the hooks, and those that link them in.
std::vector<std::string> hook_flags(const Scratch& scratch);
std::vector<std::string> link_flags();

/// Whether this is a __shared__, __device__, __constant__ or static variable, and so has a gap after it.
bool is_watched_variable(const ElfSymbol& symbol);

/// The object file with those gaps.
std::string with_gaps(std::string object);

}  // namespace oro::backends::cpu::check
