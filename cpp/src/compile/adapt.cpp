#include "compile/adapt.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "compile/lexer.hpp"
#include "compile/options.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

constexpr std::string_view ptx_mark = "orochi_inline_ptx_";

/// Code, and with `in_directives` the text of macros too, as tokens that can be replaced.
class Editor {
 public:
  Editor(std::string& text, bool in_directives) : text_(text) {
    Lexer lexer(text);
    bool is_directive = false;
    for (std::string_view token; !(token = lexer.next()).empty();) {
      const bool was_directive = is_directive;
      is_directive = token == "#" || (is_directive && token != "\n");
      // The end of a directive is kept, since it ends what the directive began.
      if (token == "\n" ? in_directives && was_directive : in_directives || !is_directive)
        tokens.push_back(token);
    }
  }

  std::string_view operator[](std::size_t at) const { return at < tokens.size() ? tokens[at] : ""; }

  /// Of the bracket at `at`; past the last token if it has none.
  std::size_t closing(std::size_t at) const {
    for (int depth = 0; at < tokens.size() && tokens[at] != "\n"; ++at) {
      depth += (is_any(tokens[at], {"(", "{"}) ? 1 : 0) - (is_any(tokens[at], {")", "}"}) ? 1 : 0);
      if (depth == 0) return at;
    }
    return tokens.size();
  }

  /// In the order of the text. Line ends within a token stay.
  void replace(std::size_t at, const std::string& with) {
    const auto start = static_cast<std::size_t>(tokens[at].begin() - std::string_view(text_).begin());
    edited_.append(text_, copied_, start - copied_).append(with);
    for (auto lines = std::count(tokens[at].begin(), tokens[at].end(), '\n'); lines != 0; --lines)
      edited_.append("\\\n");
    copied_ = start + tokens[at].size();
  }
  void finish() {
    if (copied_ != 0) text_ = edited_.append(text_, copied_);
  }

  std::vector<std::string_view> tokens;

 private:
  std::string& text_;
  std::string edited_;
  std::size_t copied_ = 0;
};

/// Instructions of AMD's GPUs and of hosts have no dot in their names.
bool is_ptx(std::string_view literal) {
  std::string text(literal.substr(literal.find('"') + 1));
  for (const char* blank : {"\\n", "\\t"}) replace_all(text, blank, " ");
  const std::size_t start = std::min(text.find_first_not_of(" \t\n("), text.size());
  const std::string word = text.substr(start, text.find_first_of(" \t\n;\"", start) - start);
  if (starts_with(word, "{") || starts_with(word, "@") || starts_with(word, ".reg")) return true;
  return is_any(word, {"trap", "exit", "brkpt"}) ||
         (word.find('.', 2) != std::string::npos && word[0] != '.');
}

/// Each statement becomes a call of a function that nothing defines, so that only one that is used is an
/// error.
void replace_ptx(std::string& text, const std::string& name, std::vector<std::string>& places) {
  if (text.find("asm") == std::string::npos) return;
  Editor editor(text, true);
  Place place = start_of(text, name);
  const char* counted = text.data();
  for (std::size_t at = 0; at < editor.tokens.size(); ++at) {
    if (!is_any(editor[at], {"asm", "__asm__", "__asm"})) continue;
    const std::size_t open = at + (is_any(editor[at + 1], {"volatile", "__volatile__"}) ? 2 : 1);
    if (editor[open] != "(" || editor[open + 1].find('"') == std::string_view::npos ||
        !is_ptx(editor[open + 1]))
      continue;
    const std::size_t close = editor.closing(open);
    if (close == editor.tokens.size()) break;
    const char* const here = &editor[at].front();
    place.line += std::count(std::exchange(counted, here), here, '\n');
    editor.replace(at, "OROCHI_INLINE_PTX(" + std::string(ptx_mark) + std::to_string(places.size()) + ")");
    places.push_back(place.text());
    while (at < close) editor.replace(++at, "");
  }
  editor.finish();
}

/// A host compiler can attach no number to a function, so the bound goes into its body.
void move_launch_bounds(std::string& text) {
  if (text.find("__launch_bounds__") == std::string::npos) return;
  Editor editor(text, true);
  for (std::size_t at = 0; at < editor.tokens.size(); ++at) {
    if (editor[at] != "__launch_bounds__" || editor[at + 1] != "(") continue;
    const std::size_t close = editor.closing(at + 1);
    std::size_t body = close;
    while (body < editor.tokens.size() && !is_any(editor[body], {"{", ";", "\n"}))
      body = editor[body] == "(" ? editor.closing(body) : body + 1;
    if (editor[body] == "{") {
      std::string arguments(&editor[at + 1].front(), &editor[close].back() + 1);
      if (arguments.find("//") == std::string::npos) {
        replace_all(arguments, "\\\n", " ");
        replace_all(arguments, "\n", " ");
        editor.replace(body, "{ OROCHI_CPU_BOUND" + arguments);
      }
    }
    at = body;
  }
  editor.finish();
}

/// One declaration outside all functions and structs, up to its initializer or its end.
void export_variable(Editor& editor, std::size_t first, std::size_t end) {
  bool is_device = false, is_const = false;
  for (std::size_t at = first; at < end; ++at) {
    if (is_any(editor[at], {"__align__", "alignas", "__attribute__"})) at = editor.closing(at + 1);
    if (is_any(editor[at], {"(", "template", "extern", "typedef", "__shared__", "inline", "operator"}))
      return;
    is_device |= is_any(editor[at], {"__device__", "__constant__", "__managed__"});
    is_const = is_any(editor[at], {"const", "constexpr"}) || (is_const && editor[at] != "*");
  }
  if (!is_device) return;
  const bool needs_extern = is_const && editor[end] != ";";
  for (std::size_t at = first; at < end; ++at) {
    if (editor[at] == "static") editor.replace(at, "");
    if (needs_extern && is_any(editor[at], {"const", "constexpr"}) && std::exchange(is_const, false)) {
      const bool is_before_type =
          std::none_of(&editor.tokens[first], &editor.tokens[at], [](auto token) { return token == "*"; });
      if (is_before_type) editor.replace(at, "extern " + std::string(editor[at]));
    }
  }
}

/// The host can reach a static or const variable on NVIDIA. Other compilers hide it, or fold it away.
void export_variables(std::string& text) {
  Editor editor(text, false);
  for (std::size_t first = 0, at = 0; at < editor.tokens.size(); ++at) {
    if (editor[at] == "(") at = editor.closing(at);
    if (!is_any(editor[at], {";", "=", "{", "}"})) continue;
    if (editor[at] != "}") export_variable(editor, first, at);
    if (editor[at] == "=") {
      while (at < editor.tokens.size() && !is_any(editor[at], {";", "{"})) ++at;
    }
    const bool opens_scope =
        (editor[first] == "namespace" && at > first + 1) || (editor[first] == "extern" && at == first + 2);
    if (editor[at] == "{" && !opens_scope) at = editor.closing(at);
    first = at + 1;
  }
  editor.finish();
}

}  // namespace

void Adapter::adapt(backends::CompileRequest& request, bool is_only_linked) {
  const std::string_view backend = backend_of(request.target);
  if (backend == "cuda") return;
  const auto edit = [&](std::string& text, const std::string& name) {
    replace_ptx(text, name, ptx_places_);
    if (backend == "cpu") move_launch_bounds(text);
    if (!is_only_linked) export_variables(text);
  };
  edit(request.text, request.name);
  for (auto& [name, text] : request.headers) edit(text, name);
}

std::string Adapter::explain(const std::string& log, const std::string& target) const {
  const std::size_t undefined = log.find("undefined");
  const std::size_t at = undefined == std::string::npos ? undefined : log.find(ptx_mark, undefined);
  if (at == std::string::npos) return "";
  const std::size_t number = std::strtoul(&log[at + ptx_mark.size()], nullptr, 10);
  if (number >= ptx_places_.size()) return "";
  return ptx_places_[number] + ": error: inline PTX runs only on NVIDIA, not on " + target +
         ". Put `#if OROCHI_CUDA` before it, and after it `#else`, plain C++ and `#endif`.";
}

}  // namespace oro::compile
