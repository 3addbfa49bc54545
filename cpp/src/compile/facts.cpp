#include "compile/facts.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

#include "compile/lexer.hpp"
#include "compile/options.hpp"
#include "compile/redefinitions.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

using Names = std::set<std::string>;

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

template <class Visit>
void for_each_text(const backends::CompileRequest& request, Visit visit) {
  visit(request.text);
  for (const auto& header : request.headers) visit(header.second);
}

/// What the prelude has and plain NVRTC lacks, but for its macros.
bool is_extra_type(std::string_view name) {
  if (name == "cudaTextureObject_t" || name == "cudaSurfaceObject_t") return false;
  return is_any(name, {"half", "half2", "nv_bfloat16", "nv_bfloat162", "uint", "ushort", "ulong", "uchar"}) ||
         ((starts_with(name, "int") || starts_with(name, "uint") || starts_with(name, "cuda")) &&
          ends_with(name, "_t"));
}

/// Whether a word that follows `last` is being declared, rather than used as a type.
bool declares(std::string_view last) {
  return last == "*" || last == "&" || last == ">" ||
         (!last.empty() && is_word_letter(last[0]) && !starts_with(last, "__") &&
          !is_any(last, {"const", "volatile", "static", "inline", "extern", "constexpr", "typedef",
                         "typename", "return", "operator"}));
}

/// Looks at what lies outside all functions and structs.
void find_declared(std::string_view text, Names& names, Names& functions) {
  Lexer lexer(text);
  std::vector<bool> is_open_scope;
  int closed = 0;
  bool is_directive = false, is_kernel = false, opens_scope = false;
  std::string_view last, word;
  for (std::string_view token; !(token = lexer.next()).empty();) {
    is_directive = token == "#" || (is_directive && token != "\n");
    if (is_directive || token == "\n") continue;
    if (!word.empty() && token == "(" && !is_kernel) functions.emplace(word);
    if (!word.empty() && (is_extra_type(word) || is_macro_of_prelude(word)) && !is_word_letter(token[0]) &&
        !is_any(token, {"*", "&"}))
      names.emplace(word);
    word = closed == 0 && is_word_letter(token[0]) && !is_digit(token[0]) &&
                   !(starts_with(token, "__") && ends_with(token, "__")) && declares(last)
               ? token
               : "";
    is_kernel = token == "__global__" || (is_kernel && !is_any(token, {";", "{"}));
    opens_scope = is_any(token, {"namespace", "enum"}) || (last == "extern" && token[0] == '"') ||
                  (opens_scope && !is_any(last, {";", "{", "("}));
    if (token == "{" || token == "(") {
      is_open_scope.push_back(token == "{" && opens_scope);
      closed += is_open_scope.back() ? 0 : 1;
    } else if ((token == "}" || token == ")") && !is_open_scope.empty()) {
      closed -= is_open_scope.back() ? 0 : 1;
      is_open_scope.pop_back();
    }
    // An enumerator follows a brace or a comma.
    if (closed == 0 && is_any(last, {"{", ","}) && is_macro_of_prelude(token)) word = token;
    last = token;
  }
}

/// The words of the errors that tell of a clash, but not of the source lines that it quotes.
Names words_in_errors(const std::string& log) {
  Names words;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    const auto says = [&](const char* part) { return has(line, part); };
    constexpr std::array clashes{"redefin",  "redeclar", "ambigu", "conflict",
                                 "overload", "differ",   "follows"};
    if (!says("error") || std::none_of(clashes.begin(), clashes.end(), says)) continue;
    std::replace_if(line.begin(), line.end(), [](char letter) { return !is_word_letter(letter); }, ' ');
    std::istringstream parts(line);
    for (std::string word; parts >> word;) words.insert(word);
  }
  return words;
}

}  // namespace

void find_facts(backends::CompileRequest& request) {
  backends::SourceFacts& facts = request.facts;
  const auto look_at = [&](std::string_view text) {
    facts.has_half |= has(text, "half") || has(text, "fp16");
    facts.has_bfloat16 |= has(text, "bfloat") || has(text, "bf16");
    facts.has_wide_vectors |= has(text, "double4") || has(text, "long4") || has(text, "##");
  };
  for_each_text(request, [&](const std::string& text) {
    look_at(text);
    const Includes includes = find_includes(text);
    facts.may_have_anything |= includes.has_computed;
    for (const Include& include : includes.named) {
      facts.may_have_anything |= starts_with(include.name, "/");
      if (request.headers.count(include.name) == 0) facts.includes.insert(include.name);
    }
  });
  for (const auto& define : request.options.defines) look_at(define.second);
  for (const std::string& kernel : request.kernels) look_at(kernel);
  const auto& native = request.options.native;
  facts.may_have_anything |=
      !request.options.include_dirs.empty() || std::any_of(native.begin(), native.end(), reads_files);
  for (const std::string& name : facts.includes) {
    const bool needs_both = has(name, "fp8") || has(name, "mma");
    facts.has_half |= needs_both;
    facts.has_bfloat16 |= needs_both;
  }
}

bool give_way(backends::CompileRequest& request, const std::string& log) {
  backends::SourceFacts& facts = request.facts;
  const std::size_t before = facts.own_names.size() + facts.own_functions.size();
  Names functions;
  for_each_text(request, [&](const std::string& text) { find_declared(text, facts.own_names, functions); });
  const std::string_view backend = backend_of(request.target);
  for (const std::string& word : words_in_errors(log)) {
    // NVRTC's own functions are what the source was written against.
    if (backend != "cuda" && functions.count(word) != 0 && facts.own_names.count(word) == 0)
      facts.own_functions.insert(word);
  }
  const bool is_new = !std::exchange(facts.gives_way, true) && backend != "cuda";
  return is_new || facts.own_names.size() + facts.own_functions.size() != before;
}

}  // namespace oro::compile
