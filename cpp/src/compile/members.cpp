#include "compile/members.hpp"

#include <algorithm>
#include <utility>

#include "compile/lexer.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

using Tokens = std::vector<std::string_view>;

/// What lies directly between one pair of braces. Each inner bracket is one token: "(", "[" or "{".
struct Body {
  std::string_view name;  ///< If it is a struct's.
  bool is_struct = false;
  bool is_public = true;
  bool hides_members = false;
  int angles = 0;
  Tokens statement = {};
  std::vector<std::string> members = {};
};

void end_statement(Body& body) {
  const Tokens tokens = std::exchange(body.statement, {});
  body.angles = 0;
  if (!body.is_struct || tokens.size() < 2) return;
  const auto is_no_member = [](std::string_view token) {
    return is_any(token, {"static", "typedef", "using", "friend", "template", "operator"});
  };
  if (std::any_of(tokens.begin(), tokens.end(), is_no_member)) return;
  const bool declares_type = is_any(tokens[0], {"struct", "class", "union", "enum"});
  if (declares_type && (tokens.back() == "{" || tokens.size() == 2)) return;
  auto next = declares_type ? std::find(tokens.begin(), tokens.end(), "{") : tokens.begin();
  next = declares_type && next != tokens.end() ? next + 1 : tokens.begin();
  while (next != tokens.end()) {
    const auto end = std::find_if(
        next, tokens.end(), [](std::string_view token) { return is_any(token, {",", "[", "=", "{", "("}); });
    if (end == next || (end != tokens.end() && *end == "(")) return;
    body.members.emplace_back(*(end - 1));
    body.hides_members |= !body.is_public;
    next = std::find(end, tokens.end(), ",");
    if (next != tokens.end()) ++next;
  }
}

Body open_body(const Tokens& heading) {
  const auto keyword = std::find_if(heading.rbegin(), heading.rend(), [](std::string_view token) {
    return is_any(token, {"struct", "class", "enum", "("});
  });
  if (keyword == heading.rend() || !is_any(*keyword, {"struct", "class"})) return {};
  return {keyword == heading.rbegin() ? "" : *(keyword - 1), true, *keyword == "struct"};
}

void remember(const Body& body, std::string_view name, Members& members) {
  const auto found = body.hides_members ? std::vector<std::string>() : body.members;
  const auto [entry, is_new] = members.emplace(name, found);
  if (!is_new && entry->second != found) entry->second.clear();
}

/// The tokens of code, without directives and attributes, and with nothing of what is in round or square
/// brackets.
class Outline {
 public:
  explicit Outline(std::string_view text) : lexer_(text) {}

  std::string_view next() {
    std::string_view token = next_of_code();
    while (is_any(token, {"alignas", "__align__", "__attribute__"})) {
      if (next_of_code() == "(") skip_brackets();
      token = next_of_code();
    }
    if (token == "(" || token == "[") skip_brackets();
    return token;
  }

 private:
  std::string_view next_of_code() {
    bool is_directive = false;
    for (;;) {
      const std::string_view token = lexer_.next();
      is_directive = token == "#" || (is_directive && token != "\n");
      if (token.empty() || (!is_directive && token != "\n")) return token;
    }
  }
  void skip_brackets() {
    for (int depth = 1; depth != 0;) {
      const std::string_view token = next_of_code();
      depth += token.empty() ? -depth : is_any(token, {"(", "["}) - is_any(token, {")", "]"});
    }
  }

  Lexer lexer_;
};

void add_token(Body& body, std::string_view token) {
  Tokens& statement = body.statement;
  if (token == ":" && statement.size() == 1 && is_any(statement[0], {"public", "private", "protected"})) {
    body.is_public = statement[0] == "public";
    return statement.clear();
  }
  // Template arguments are left out, since their commas part no members.
  if (token == "<" && !statement.empty() && statement.back() != "operator" && statement.back() != "<")
    ++body.angles;
  if (body.angles == 0) statement.push_back(token);
  if (token == ">" && body.angles != 0) --body.angles;
}

}  // namespace

void find_members(std::string_view text, Members& members) {
  std::vector<Body> open(1);
  Body unnamed;  // In `typedef struct {...} Name`, until the name comes.
  Outline outline(text);
  for (std::string_view token; !(token = outline.next()).empty();) {
    if (std::exchange(unnamed.is_struct, false)) remember(unnamed, token, members);
    if (token == "{") {
      open.push_back(open_body(open.back().statement));
    } else if (token == "}" && open.size() > 1) {
      Body body = std::move(open.back());
      open.pop_back();
      Tokens& outer = open.back().statement;
      if (body.is_struct && !body.name.empty()) remember(body, body.name, members);
      if (body.is_struct && body.name.empty() && outer.front() == "typedef") unnamed = std::move(body);
      // A function's body ends its statement.
      const auto first = std::find_if(outer.begin(), outer.end(), [](auto one) {
        return is_any(one, {"(", "=", "operator", "namespace"});
      });
      if (first != outer.end() && *first != "=") {
        outer.clear();
        open.back().angles = 0;
      } else {
        outer.emplace_back("{");
      }
    } else if (token == ";") {
      end_statement(open.back());
    } else {
      add_token(open.back(), token);
    }
  }
}

}  // namespace oro::compile
