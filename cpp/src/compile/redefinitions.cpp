// An #undef needs a line, so the directive moves to a header of its own, and an #include takes its place.
#include "compile/redefinitions.hpp"

#include <algorithm>
#include <set>

#include "common/prelude.hpp"
#include "compile/lexer.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

void rewrite(std::string& text, const std::string& name, backends::Files& added) {
  std::string result;
  Place place = start_of(text, name);
  const char* copied = text.data();
  for (const auto& [macro, directive] : find_definitions(text)) {
    if (!is_macro_of_prelude(macro)) continue;
    const char* const start = &directive.front();
    place.line += std::count(copied, start, '\n');
    const std::string header = "orochi/redefinition_" + std::to_string(added.size()) + ".h";
    std::string& moved = added[header];
    moved.append("#undef ").append(macro).append("\n#line ").append(std::to_string(place.line));
    moved.append(" ").append(place.file).append("\n").append(directive).append("\n\n");
    const auto more_lines = std::count(directive.begin(), directive.end(), '\n');
    result.append(copied, start).append("#include <").append(header).append(">").append(more_lines, '\n');
    place.line += more_lines;
    copied = directive.data() + directive.size();
  }
  if (!result.empty()) text = std::move(result.append(text, copied - text.data()));
}

}  // namespace

bool is_macro_of_prelude(std::string_view macro) {
  static const auto& macros = *[] {
    auto* found = new std::set<std::string_view>;
    for (const auto& file : backends::portable_prelude()) {
      for (const Definition& definition : find_definitions(file.second)) found->insert(definition.macro);
    }
    return found;
  }();
  return !starts_with(macro, "OROCHI_") && macros.count(macro) != 0;
}

void allow_redefinitions(backends::CompileRequest& request) {
  backends::Files added;
  rewrite(request.text, request.name, added);
  for (auto& [name, text] : request.headers) rewrite(text, name, added);
  request.headers.merge(added);
}

}  // namespace oro::compile
