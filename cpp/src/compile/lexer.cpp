// Splits C++ into tokens just well enough to tell code from comments and literals.
#include "compile/lexer.hpp"

#include <algorithm>
#include <optional>

#include "compile/text.hpp"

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
    while (!rest().empty() && (is_word_letter(text_[at_]) || (is_digit(first) && text_[at_] == '\''))) ++at_;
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

std::vector<std::string> scopes_mentioning(std::string_view text, std::string_view name) {
  std::vector<std::string> scopes;
  std::vector<std::string> open;  // For each open brace, what it adds to the prefix.
  std::optional<std::string> heading;
  Lexer lexer(text);
  for (std::string_view token; !(token = lexer.next()).empty();) {
    if (token == "namespace") {
      heading = "";
    } else if (token == "{" || token == ";") {
      if (token == "{") open.push_back(heading.value_or(""));
      heading.reset();
    } else if (token == "}" && !open.empty()) {
      open.pop_back();
    } else if (heading && is_word_letter(token[0])) {
      heading->append(token).append("::");
    } else if (token == name) {
      std::string scope = joined(open, "");
      if (std::find(scopes.begin(), scopes.end(), scope) == scopes.end()) scopes.push_back(std::move(scope));
    }
  }
  return scopes;
}

}  // namespace oro::compile
