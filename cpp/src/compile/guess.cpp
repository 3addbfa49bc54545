#include "compile/guess.hpp"

#include <algorithm>

#include "compile/lexer.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

/// The word before the parameters of the declaration that the lexer is in.
std::string_view declared_name(Lexer& lexer) {
  std::string_view name;
  int depth = 0;
  for (std::string_view token; !(token = lexer.next()).empty();) {
    if (token == "(" && depth == 0 && !starts_with(name, "__")) return name;
    depth += (token == "(" ? 1 : 0) - (token == ")" ? 1 : 0);
    if (depth == 0 && token != "\n" && token != ")") name = token;
  }
  return {};
}

}  // namespace

std::optional<std::vector<std::string>> guess_kernels(std::string_view text) {
  Scopes scopes;
  Lexer lexer(text);
  int conditionals = 0;
  bool is_directive = false, is_template = false;
  for (std::string_view token, last; !(token = lexer.next()).empty(); last = token) {
    is_directive = token == "#" || (is_directive && token != "\n");
    if (last == "#") conditionals += (starts_with(token, "if") ? 1 : 0) - (token == "endif" ? 1 : 0);
    is_template = token == "template" || (is_template && token != ";" && token != "{");
    if (token != "__global__" || (is_template && !is_directive)) continue;
    const std::string_view name = declared_name(lexer);
    if (is_directive || conditionals != 0 || name.empty() || !is_word_letter(name[0])) return std::nullopt;
    if (!scopes.emplace(name, std::vector<std::string>()).second) return std::nullopt;
  }
  find_scopes(text, scopes);
  std::vector<std::string> names;
  for (const auto& [name, found] : scopes) names.push_back(found.empty() ? name : found.front() + name);
  return names;
}

}  // namespace oro::compile
