// The lines that matter:
//   define linkonce_odr void @f(ptr %x) #3 comdat !dbg !40 {
//   attributes #3 = { noinline optnone sanitize_thread }
//   !40 = distinct !DISubprogram(name: "f", scope: !9, file: !9, line: 2)
//   !9 = !DIFile(filename: "/usr/include/f.h", directory: "")
#include "cpu/check/inlined_library.hpp"

#include <set>
#include <sstream>

#include "base/strings.hpp"
#include "cpu/check/instrumentation.hpp"

namespace oro::backends::cpu::check {
namespace {

/// Put before the number of a group of attributes, it gives one that is not in use.
constexpr const char* new_group = "1000000";

/// The digits after the last `mark`.
std::string number_after(const std::string& line, std::string_view mark) {
  const std::size_t found = line.rfind(mark);
  if (found == std::string::npos) return "";
  const std::size_t start = found + mark.size();
  return line.substr(start, line.find_first_not_of("0123456789", start) - start);
}

template <class Action>
void for_each_line(const std::string& text, Action action) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) action(line);
}

void remove(std::string& line, std::string_view word) {
  if (const std::size_t at = line.find(word); at != std::string::npos) line.erase(at, word.size());
}

}  // namespace

std::string with_inlined_library(const std::string& intermediate) {
  const auto own_number = [](const std::string& line) { return line.substr(1, line.find(' ') - 1); };
  std::set<std::string> files, functions, groups;
  std::string added;
  for_each_line(intermediate, [&](std::string& line) {
    constexpr std::string_view file = " = !DIFile(filename: \"";
    if (const std::size_t at = line.find(file); at != std::string::npos && line[0] == '!') {
      if (is_of_library(line.substr(at + file.size()))) files.insert(own_number(line));
    } else if (starts_with(line, "attributes #") && line.find(" sanitize_thread ") != std::string::npos) {
      groups.insert(number_after(line.substr(0, line.find('=')), "#"));
      remove(line, " noinline");
      remove(line, " optnone");
      added += line.insert(line.find('{') + 1, " alwaysinline").insert(line.find('#') + 1, new_group) + "\n";
    }
  });
  for_each_line(intermediate, [&](const std::string& line) {
    if (line.find(" !DISubprogram(") != std::string::npos && files.count(number_after(line, " file: !")) != 0)
      functions.insert(own_number(line));
  });
  std::string made;
  for_each_line(intermediate, [&](std::string& line) {
    if (starts_with(line, "define ") && functions.count(number_after(line, " !dbg !")) != 0 &&
        groups.count(number_after(line, " #")) != 0)
      line.insert(line.rfind(" #") + 2, new_group);
    made.append(line).append("\n");
  });
  return made + added;
}

}  // namespace oro::backends::cpu::check
