#include "compile/fragments.hpp"

#include <algorithm>
#include <stdexcept>

#include "compile/lexer.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

constexpr std::size_t npos = std::string::npos;

[[noreturn]] void refuse(const std::string& message) { throw std::invalid_argument(to_utf8(message)); }

/// Enough of a long text to know it by.
std::string quoted(const std::string& text) {
  constexpr std::size_t most = 200;
  std::string start = text.substr(0, most);
  replace_all(start, {"\0", 1}, "\\0");
  replace_all(start, "\n", "\\n");
  return "'" + start + (text.size() > most ? "...'" : "'");
}

/// "NAME", or "NAME(a, b)" for a macro with parameters.
bool is_macro_name(const std::string& text) {
  const auto end = std::find_if_not(text.begin(), text.end(), is_word_letter);
  if (end == text.begin() || is_digit(text[0])) return false;
  if (end == text.end()) return true;
  return *end == '(' && text.back() == ')' && std::all_of(end + 1, text.end() - 1, [](char letter) {
    return is_word_letter(letter) || letter == ',' || letter == ' ' || letter == '.';
  });
}

/// As C++11 and C++14 read it. Only these two trigraphs can move the end of a line or a literal.
std::string without_trigraphs(std::string text) {
  replace_all(text, "?\?/", "\\");
  replace_all(text, "?\?'", "^");
  return text;
}

void require_own_end(const std::string& text, const std::string& what) {
  require_one_line(text, what);
  for (const std::string& reading : {text, without_trigraphs(text)}) {
    if (const std::size_t last = reading.find_last_not_of(" \t\f\v"); last != npos && reading[last] == '\\')
      refuse(what + " cannot end with a backslash" + (reading == text ? "" : ", which ?\?/ stands for"));
    Lexer lexer(reading);
    while (!lexer.next().empty()) {
    }
    // A plain literal ends with its line, but compilers differ on whether it hides what is in it.
    if (lexer.has_open_end() && (reading.find("/*") != npos || reading.find("R\"") != npos))
      refuse(what + " opens a comment or a string that it does not close: " + quoted(text));
  }
}

}  // namespace

void require_one_line(const std::string& text, const std::string& what) {
  if (text.find('\0') != npos) refuse(what + " cannot hold a NUL byte: " + quoted(text));
  if (text.find_first_of("\n\r") != npos) refuse(what + " cannot hold a newline: " + quoted(text));
}

void check_define(const std::string& name, const std::string& value) {
  require_one_line(name, "the name of a define");
  if (!is_macro_name(name)) refuse("cannot define " + quoted(name) + ": it is not a macro's name");
  require_own_end(value, "the value of the define " + name);
}

void check_undefine(const std::string& name) {
  if (!is_macro_name(name) || name.back() == ')')
    refuse("cannot undefine " + quoted(name) + ": it is not a macro's name");
}

void check_instance(const std::string& name) {
  if (name.empty()) refuse("a name to instantiate cannot be empty");
  require_own_end(name, "a name to instantiate");
  // A line comment would swallow the bracket that is added here.
  const std::string enclosed = "(" + name + ")";
  Lexer lexer(enclosed);
  std::string closers;
  std::string_view token = lexer.next();
  for (; !token.empty() && token != ";" && token != "#"; token = lexer.next()) {
    if (const std::size_t kind = std::string_view("([{").find(token[0]); kind != npos) closers += ")]}"[kind];
    if (std::string_view(")]}").find(token[0]) == npos) continue;
    if (token[0] != closers.back()) break;
    closers.pop_back();
    if (closers.empty()) break;
  }
  if (!closers.empty() || token.data() != &enclosed.back())
    refuse("cannot instantiate " + quoted(name) + ": it is not one name, as in 'fill<double>'");
}

}  // namespace oro::compile
