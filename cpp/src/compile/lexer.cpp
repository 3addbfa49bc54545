// Splits C++ into tokens just well enough to tell code from comments and literals.
#include "compile/lexer.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "compile/text.hpp"
#include "compiler.hpp"

namespace oro::compile {
namespace {

bool is_raw_prefix(std::string_view word) {
  return word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
}

}  // namespace

std::string_view Lexer::next() {
  skip_blanks();
  const std::size_t start = at_;
  if (rest().empty()) return {};
  const char first = text_[at_++];
  if (first == '"' || first == '\'') {
    skip_literal(first);
  } else if (is_word_letter(first)) {
    // In a number, an apostrophe separates digits.
    const auto is_separator = [&] {
      return is_digit(first) && text_[at_] == '\'' && rest().size() > 1 && is_word_letter(text_[at_ + 1]);
    };
    while (!rest().empty() && (is_word_letter(text_[at_]) || is_separator())) ++at_;
    if (is_raw_prefix(text_.substr(start, at_ - start)) && starts_with(rest(), "\"")) skip_raw_literal();
  }
  return text_.substr(start, at_ - start);
}

std::optional<Include> Lexer::header_name() {
  skip_blanks();
  const bool is_quoted = starts_with(rest(), "\"");
  if (!is_quoted && !starts_with(rest(), "<")) return std::nullopt;
  const std::size_t start = at_;
  const std::size_t end = text_.find_first_of(is_quoted ? "\"\n" : ">\n", start + 1);
  if (end == std::string_view::npos || text_[end] == '\n') return std::nullopt;
  at_ = end + 1;
  return Include{start, std::string(text_.substr(start + 1, end - start - 1)), is_quoted};
}

void Lexer::skip_past(std::string_view end, std::size_t from) {
  const std::size_t found = text_.find(end, from);
  has_open_end_ |= found == std::string_view::npos;
  at_ = found == std::string_view::npos ? text_.size() : found + end.size();
}

void Lexer::skip_blanks() {
  while (!rest().empty()) {
    if (starts_with(rest(), "/*")) {
      skip_past("*/", at_ + 2);
    } else if (starts_with(rest(), "//")) {
      while (!rest().empty() && (text_[at_] != '\n' || text_[at_ - 1] == '\\')) ++at_;
    } else if (starts_with(rest(), "\\\n")) {
      at_ += 2;
    } else if (std::string_view(" \t\f\v").find(text_[at_]) != std::string_view::npos) {
      ++at_;
    } else {
      return;
    }
  }
}

/// One left open ends with its line, as in `#error don't`.
void Lexer::skip_literal(char quote) {
  while (!rest().empty() && text_[at_] != '\n') {
    const char letter = text_[at_++];
    if (letter == quote) return;
    if (letter == '\\' && !rest().empty()) ++at_;
  }
  has_open_end_ = true;
}

void Lexer::skip_raw_literal() {
  const std::size_t open = text_.find_first_of("( \n", at_);
  if (open == std::string_view::npos || text_[open] != '(') return;
  skip_past(")" + std::string(text_.substr(at_ + 1, open - at_ - 1)) + '"', open);
}

Includes find_includes(std::string_view text) {
  Includes found;
  Lexer lexer(text);
  std::string_view last = "\n";
  std::string_view before_last;
  for (std::string_view token; !(token = lexer.next()).empty(); before_last = last, last = token) {
    const bool is_directive = before_last == "\n" && last == "#";
    if ((is_directive && token == "include") || (last == "__has_include" && token == "(")) {
      auto include = lexer.header_name();
      if (include) found.named.push_back(std::move(*include));
      found.has_computed |= !include;
    }
    found.has_computed |= is_directive && (token == "include_next" || token == "import" || token == "embed");
  }
  return found;
}

std::vector<Definition> find_definitions(std::string_view text) {
  std::vector<Definition> found;
  Lexer lexer(text);
  std::string_view last = "\n";
  for (std::string_view token; !(token = lexer.next()).empty(); last = token) {
    const char* start = token.data();
    if (last != "\n" || token != "#") continue;
    token = lexer.next();
    if (token != "define") continue;
    const std::string_view macro = token = lexer.next();
    while (!token.empty() && token != "\n") token = lexer.next();
    const char* end = token.empty() ? text.data() + text.size() : token.data();
    found.push_back({macro, {start, static_cast<std::size_t>(end - start)}});
  }
  return found;
}

std::string_view bracket_deeper_than(std::string_view text, std::size_t most) {
  std::size_t depth = 0;
  std::vector<std::size_t> at_conditions;  // Each arm of an #if starts from the depth before it.
  std::optional<std::size_t> at_directive;
  Lexer lexer(text);
  std::string_view last = "\n";
  for (std::string_view token; !(token = lexer.next()).empty(); last = token) {
    if (token == "(" || token == "[" || token == "{") {
      if (++depth > most) return token;
    } else if (token == ")" || token == "]" || token == "}") {
      if (depth > 0) --depth;
    } else if (token == "#" && last == "\n") {
      at_directive = depth;
    } else if (token == "\n") {
      depth = std::exchange(at_directive, std::nullopt).value_or(depth);
    } else if (at_directive && last == "#") {
      if (starts_with(token, "if")) at_conditions.push_back(depth);
      if (starts_with(token, "el") && !at_conditions.empty()) at_directive = at_conditions.back();
      if (token == "endif" && !at_conditions.empty()) at_conditions.pop_back();
    }
  }
  return {};
}

void find_scopes(std::string_view text, Scopes& scopes) {
  std::vector<std::string> open;  // For each open brace, what it adds to the prefix.
  std::optional<std::string> heading;
  Lexer lexer(text);
  for (std::string_view token, last; !(token = lexer.next()).empty(); last = token) {
    if (token == "namespace") {
      heading = "";
    } else if (token == "{" || token == ";") {
      if (token == "{") open.push_back(heading.value_or(""));
      heading.reset();
    } else if (token == "}" && !open.empty()) {
      open.pop_back();
    } else if (heading && is_word_letter(token[0])) {
      heading->append(token).append("::");
    } else if (const auto wanted = scopes.find(token); wanted != scopes.end()) {
      std::vector<std::string>& found = wanted->second;
      const std::string scope = joined(open, "");
      auto known = std::find(found.begin(), found.end(), scope);
      if (known == found.end()) known = found.insert(known, scope);
      if (last == "void") std::rotate(found.begin(), known, known + 1);
    }
  }
}

Place start_of(std::string_view text, const std::string& name) {
  constexpr std::string_view directive = "#line 1 ";
  const std::string_view first = text.substr(0, text.find('\n'));
  if (!starts_with(first, "#line 1 \"") || first.size() < directive.size() + 2 || first.back() != '"')
    return {backends::string_literal(name), 1};
  return {std::string(first.substr(directive.size())), 0};
}

Place place_of(std::string_view word, std::string_view text, const std::string& name) {
  Place place = start_of(text, name);
  const std::string_view before = text.substr(0, static_cast<std::size_t>(word.begin() - text.begin()));
  place.line += std::count(before.begin(), before.end(), '\n');
  return place;
}

}  // namespace oro::compile
