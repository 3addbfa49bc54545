// The little that must be known of a source before it is compiled. Conditionals are not evaluated.
#pragma once

#include <map>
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
  /// Whether a comment or a literal so far has lacked its end.
  bool has_open_end() const { return has_open_end_; }

 private:
  std::string_view rest() const { return text_.substr(at_); }
  void skip_past(std::string_view end, std::size_t from);
  void skip_blanks();
  void skip_literal(char quote);
  void skip_raw_literal();

  std::string_view text_;
  std::size_t at_ = 0;
  bool has_open_end_ = false;
};

struct Includes {
  std::vector<Include> named;
  bool has_computed = false;  ///< Whether one is made by a macro, or depends on the order of folders.
};

Includes find_includes(std::string_view text);

/// A #define directive.
struct Definition {
  std::string_view macro;
  std::string_view text;  ///< From the # to the end of its last line.
};

std::vector<Definition> find_definitions(std::string_view text);

/// The first bracket that has `most` open ones around it; empty if there is none.
std::string_view bracket_deeper_than(std::string_view text, std::size_t most);

/// For some identifiers, the namespaces in which each appears, as prefixes: "a::b::", or "".
using Scopes = std::map<std::string, std::vector<std::string>, std::less<>>;

/// Adds to the identifiers that `scopes` has. Where one follows `void`, as a kernel's does, that comes first.
void find_scopes(std::string_view text, Scopes& scopes);

/// A place in a gathered text, by the user's own name and lines.
struct Place {
  std::string file;  ///< As a string literal.
  std::size_t line = 1;

  std::string text() const { return file.substr(1, file.size() - 2) + ":" + std::to_string(line); }
};

/// Where `text` begins. A gathered header's own name is in the #line that is its first line.
Place start_of(std::string_view text, const std::string& name);

/// Where `word`, a view of `text`, is.
Place place_of(std::string_view word, std::string_view text, const std::string& name);

}  // namespace oro::compile
