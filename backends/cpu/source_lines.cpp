#include "cpu/source_lines.hpp"

#include <sstream>

#include "base/strings.hpp"
#include "cpu/check/instrumentation.hpp"
#include "cpu/toolchain.hpp"

namespace oro::backends::cpu {
namespace {

/// The tool puts the compiler's working directory before a name that the source gave without one.
std::string as_named(std::string place) {
  place.resize(std::min(place.size(), place.find(" (discriminator")));
  const std::string folder = std::string(check::working_folder) + "/";
  return starts_with(place, folder) ? place.substr(folder.size()) : place;
}

}  // namespace

std::string source_line(std::string_view image, std::uint32_t offset) {
  std::ostringstream address;
  address << "0x" << std::hex << offset - 1;
  const std::string unknown = "<code at " + address.str();
  std::string tool = locate("addr2line"), said;
  if (tool.empty()) tool = locate("llvm-addr2line");
  if (tool.empty()) return unknown + "; for the line, put binutils' addr2line on PATH>";
  try {
    const Scratch scratch;
    scratch.write("kernels.so", image);
    if (!run_in(scratch, {tool, "-i", "-e", scratch.path("kernels.so"), address.str()}, "", said))
      said.clear();
  } catch (const std::runtime_error& error) {
    return unknown + "; " + error.what() + ">";
  }
  // Innermost first, through all that was inlined.
  std::istringstream lines(said);
  std::string innermost;
  for (std::string place; std::getline(lines, place);) {
    if (starts_with(place, tool) || place.find("<kernel table>") != std::string::npos) continue;
    if (!check::is_of_library(place) && !starts_with(place, "??")) return as_named(place);
    if (innermost.empty()) innermost = as_named(place);
  }
  return innermost.empty() ? unknown + ">" : innermost;
}

}  // namespace oro::backends::cpu
