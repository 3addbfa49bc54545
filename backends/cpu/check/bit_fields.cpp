// The write reads:
//   %bf.load = load i16, ptr %p, align 4, !dbg !12
//   %bf.clear = and i16 %bf.load, -16, !dbg !12
//   %bf.set = or i16 %bf.clear, 1, !dbg !12
#include "cpu/check/bit_fields.hpp"

#include <map>
#include <sstream>
#include <vector>

#include "base/strings.hpp"

namespace oro::backends::cpu::check {

std::string with_plain_bit_field_writes(const std::string& intermediate) {
  std::istringstream text(intermediate);
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  std::map<std::string, std::size_t> loads;
  std::map<std::string, std::string> pointer_types;  // By the type that is loaded.
  for (std::size_t index = 0; index + 1 < lines.size(); ++index) {
    std::istringstream words(lines[index]);
    std::string name, equals, instruction, type, operand;
    words >> name >> equals >> instruction >> type >> operand;
    if (name == "define") loads.clear();
    if (starts_with(name, "%bf.load") && instruction == "load" && type != "volatile")
      loads[name + ","] = index;
    if (!starts_with(name, "%bf.clear") || instruction != "and" || loads.count(operand) == 0) continue;
    // A read of the field masks it too, but the write's mask is merged at once.
    if (!starts_with(lines[index + 1], "  %bf.set")) continue;

    std::string& load = lines[loads[operand]];
    const std::size_t first = load.find(", ") + 2, alignment = load.rfind(", align ");
    const std::string pointer = load.substr(first, alignment - first);
    const std::size_t location = load.find(", !dbg ");
    pointer_types[type] = pointer.substr(0, pointer.find(' '));
    std::ostringstream call;
    call << load.substr(0, load.find('=')) << "= call " << type << " @orochi_unwatched_" << type << "("
         << pointer << ")";
    if (location != std::string::npos) call << load.substr(location, load.find(',', location + 1) - location);
    load = call.str();
  }
  std::ostringstream made;
  for (const std::string& line : lines) made << line << "\n";
  for (const auto& [type, pointer] : pointer_types) {
    made << "define internal " << type << " @orochi_unwatched_" << type << "(" << pointer
         << " %at) noinline nounwind {\n  %word = load " << type << ", " << pointer << " %at, align 1\n  ret "
         << type << " %word\n}\n";
  }
  return made.str();
}

}  // namespace oro::backends::cpu::check
