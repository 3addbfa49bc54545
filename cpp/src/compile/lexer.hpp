// The little that must be known of a source before it is compiled. Conditionals are not evaluated.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oro::compile {

/// The operand of an #include or of __has_include.
struct Include {
  std::size_t offset = 0;  ///< Of the opening quote or bracket.
  std::string name;
  bool is_quoted = false;
};

/// Tells code from comments and literals. The tokens are views of the text.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  /// A word, number, literal, line end or single sign; empty at the end.
  std::string_view next();
  /// Takes a name in quotes or angle brackets, if one comes next.
  std::optional<Include> header_name();

 private:
  std::string_view rest() const { return text_.substr(at_); }
  void skip_past(std::string_view end, std::size_t from);
  void skip_blanks();
  void skip_literal(char quote);
  void skip_raw_literal();

  std::string_view text_;
  std::size_t at_ = 0;
};

struct Includes {
  std::vector<Include> named;
  bool has_computed = false;  ///< Whether one is made by a macro, or depends on the order of folders.
};

Includes find_includes(std::string_view text);

/// The namespaces in which the identifier `name` appears, each as a prefix: "a::b::", or "".
std::vector<std::string> scopes_mentioning(std::string_view text, std::string_view name);

}  // namespace oro::compile
