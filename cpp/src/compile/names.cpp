// Works on what the demangler writes, and on names that users ask for; never on source.
#include "compile/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "compile/text.hpp"
#include "orochi_py/element_types.hpp"

namespace oro::compile {
namespace {

constexpr std::size_t npos = std::string::npos;

/// The first of `signs` from `from` on that is in no brackets.
std::size_t find_outside_brackets(std::string_view text, std::string_view signs, std::size_t from = 0) {
  int depth = 0;
  for (std::size_t at = from; at < text.size(); ++at) {
    const char sign = text[at];
    if (depth == 0 && signs.find(sign) != npos) return at;
    if (sign == '<' || sign == '(' || sign == '[' || sign == '{') ++depth;
    if (sign == '>' || sign == ')' || sign == ']' || sign == '}') --depth;
  }
  return npos;
}

/// Removes `word` from either end of `type`, and tells whether it was there.
bool take_qualifier(std::string& type, const std::string& word) {
  if (starts_with(type, word + " ")) {
    type = trimmed(type.substr(word.size()));
  } else if (ends_with(type, " " + word)) {
    type = trimmed(type.substr(0, type.size() - word.size()));
  } else {
    return false;
  }
  return true;
}

struct TypeParts {
  std::string qualifiers;  ///< "const ".
  std::string base;
  std::string declarator;  ///< "*", " (*) [4]".
};

TypeParts split_type(const std::string& type) {
  const std::size_t end = find_outside_brackets(type, "*&([");
  TypeParts parts{"", trimmed(type.substr(0, end)), end == npos ? "" : type.substr(end)};
  if (starts_with(parts.declarator, "(")) parts.declarator.insert(0, " ");
  bool is_const = take_qualifier(parts.base, "const");
  const bool is_volatile = take_qualifier(parts.base, "volatile");
  is_const = is_const || take_qualifier(parts.base, "const");
  parts.qualifiers = std::string(is_const ? "const " : "") + (is_volatile ? "volatile " : "");
  return parts;
}

}  // namespace

std::optional<std::string> demangle(const std::string& symbol) {
  if (!starts_with(symbol, "_Z")) return std::nullopt;
  const std::unique_ptr<char, void (*)(void*)> raw(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!raw) return std::nullopt;
  std::string text = raw.get();
  replace_all(text, "(anonymous namespace)::", "");
  replace_all(text, "* restrict", "* __restrict__");
  // NVRTC wraps some names of internal linkage in a namespace of its own.
  for (std::size_t at = 0; (at = text.find("_INTERNAL_", at)) != npos;) {
    const std::size_t end = text.find("::", at);
    if (end != npos && (at == 0 || !is_word_letter(text[at - 1]))) {
      text.erase(at, end + 2 - at);
    } else {
      ++at;
    }
  }
  return text;
}

Declaration split_declaration(std::string_view text) {
  const std::size_t open = find_outside_brackets(text, "(");
  const std::size_t close = open == npos ? npos : find_outside_brackets(text, ")", open + 1);
  if (close == npos) return {trimmed(text), std::nullopt};

  std::string name = trimmed(text.substr(0, open));
  if (starts_with(name, "void ")) name = trimmed(name.substr(4));  // A template's symbol has its return type.
  std::vector<std::string> parameters;
  const std::string list = trimmed(text.substr(open + 1, close - open - 1));
  for (std::size_t at = 0; at < list.size() && list != "void";) {
    const std::size_t end = std::min(find_outside_brackets(list, ",", at), list.size());
    parameters.push_back(trimmed(list.substr(at, end - at)));
    at = end + 1;
  }
  return {name, parameters};
}

std::string with_vector_names(std::string text) {
  if (text.find("HIP_vector_type<") == npos) return text;
  for (const host::ElementType& element : host::element_types) {
    for (const auto& [scalar, stem] : element.scalars) {
      if (scalar.empty()) continue;
      for (const char lanes : {'1', '2', '3', '4'}) {
        const std::string spelled = "HIP_vector_type<" + std::string(scalar) + ", " + lanes + "u>";
        const std::string name = std::string(stem) + lanes;
        replace_all(text, spelled + " >", name + ">");
        replace_all(text, spelled, name);
      }
    }
  }
  return text;
}

std::string readable_type(const std::string& type) {
  const TypeParts parts = split_type(with_vector_names(type));
  return parts.qualifiers + parts.base + parts.declarator;
}

std::optional<std::string> element_of_view(const std::string& type) {
  constexpr std::string_view opening = "orochi::view<";
  if (!starts_with(type, opening)) return std::nullopt;
  return readable_type(
      type.substr(opening.size(), find_outside_brackets(type, ",", opening.size()) - opening.size()));
}

std::string unqualified(const std::string& type) {
  const std::string base = split_type(type).base;
  std::size_t start = 0;
  for (std::size_t at = 0; (at = find_outside_brackets(base, ":", at)) != npos;) start = ++at;
  return base.substr(start, base.find('<', start) - start);
}

std::optional<Numbers> numbers_in(const std::string& type) {
  std::string base = split_type(type).base;
  if (ends_with(base, "_16a") || ends_with(base, "_32a"))
    base.resize(base.size() - 4);  // CUDA 13's double4_16a.
  if (base == "dim3") base = "uint3";
  // The namespaces of these have inline ones that change with each release.
  const bool is_standard =
      starts_with(base, "cuda::std::") || starts_with(base, "std::") || starts_with(base, "thrust::");
  if (const std::size_t at = base.find("::complex<"); is_standard && at != npos && base.find('<') > at)
    base.erase(0, at + 2);
  std::uint32_t packed = 1;
  for (const std::uint32_t count : {2, 4}) {
    const std::size_t at = base.find("_fp8x" + std::to_string(count) + "_");
    if (at == npos) continue;
    base.erase(at + 4, 2);
    packed = count;
  }
  if (base.size() < 2) return std::nullopt;
  const std::string_view stem(base.data(), base.size() - 1);
  const auto lanes = static_cast<std::uint32_t>(base.back() - '0');
  for (const host::ElementType& element : host::element_types) {
    for (const std::string_view name : element.classes) {
      if (base == name) return Numbers{element.dtype, packed, packed != 1};
      if (stem == name && lanes == 2) return Numbers{element.dtype, 2, true};
    }
    for (const auto& scalar : element.scalars) {
      if (stem == scalar.stem && lanes >= 1 && lanes <= 4) return Numbers{element.dtype, lanes, true};
    }
  }
  return std::nullopt;
}

}  // namespace oro::compile
