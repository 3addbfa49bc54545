// A copy reads: call void @llvm.memcpy.p0.p0.i64(ptr align 16 %4, ptr align 16 %9, i64 16, i1 false), !dbg
// !12
#include "cpu/check/aligned_copies.hpp"

#include <set>
#include <sstream>
#include <vector>

#include "base/strings.hpp"

namespace oro::backends::cpu::check {
namespace {

/// All but the last. A constant one has commas of its own, in parentheses.
std::vector<std::string> operands_of(const std::string& call) {
  std::vector<std::string> operands;
  int depth = 0;
  for (std::size_t start = call.find('(') + 1, at = start; at < call.size() && depth >= 0; ++at) {
    depth += call[at] == '(' ? 1 : call[at] == ')' ? -1 : 0;
    if (call[at] != ',' || depth != 0) continue;
    operands.push_back(call.substr(start, at - start));
    start = at + 1;
  }
  return operands;
}

struct Pointer {
  explicit Pointer(const std::string& operand) {
    std::istringstream words(operand);
    std::string keyword;
    std::getline(words >> type >> keyword >> alignment >> std::ws, value);
    if (keyword == "align") return;
    alignment = "1";
    value.clear();
  }

  std::string type, alignment, value;
};

/// Keeps the names of the function's local structs, whose alignment is that of their type.
void note_local(const std::string& line, std::set<std::string>& locals) {
  std::istringstream words(line);
  std::string name, equals, instruction, type, source;
  words >> name >> equals >> instruction >> type >> source;
  if (name == "define") locals.clear();
  if (instruction == "alloca" ? starts_with(type, "%struct.")
                              : instruction == "bitcast" && locals.count(source) != 0)
    locals.insert(name);
}

}  // namespace

std::string with_aligned_copies(const std::string& intermediate) {
  std::istringstream lines(intermediate);
  std::string made, pointer_type;
  std::set<std::string> locals;
  for (std::string line; std::getline(lines, line); made += line + "\n") {
    note_local(line, locals);
    if (!starts_with(line, "  call void @llvm.memcpy.")) continue;
    const std::vector<std::string> operands = operands_of(line);
    if (operands.size() != 3) continue;
    const std::size_t location = line.find(", !dbg ");
    const std::string place =
        location == std::string::npos ? "" : line.substr(location, line.find(',', location + 1) - location);
    for (std::size_t end = 0; end < 2; ++end) {
      const Pointer own(operands[end]), other(operands[1 - end]);
      // Through a cast, clang++ keeps the alignment of the array. A vector at the other end has the cast's.
      const bool is_vector = locals.count(other.value) != 0 && operands[2] == " i64 " + other.alignment;
      const std::string& alignment = is_vector && !own.value.empty() ? other.alignment : own.alignment;
      if (alignment == "1" || locals.count(own.value) != 0) continue;
      pointer_type = own.type;
      made.append("  call void @orochi_check_alignment(").append(own.type).append(" ").append(own.value);
      made.append(", i64 ").append(alignment).append(")").append(place).append("\n");
    }
  }
  return pointer_type.empty() ? made
                              : made + "declare void @orochi_check_alignment(" + pointer_type + ", i64)\n";
}

}  // namespace oro::backends::cpu::check
