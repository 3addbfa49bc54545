// C++ names and types: from a compiler's symbols to how a person writes them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orochi_py/vocabulary.hpp"

namespace oro::compile {

/// Without anonymous namespaces, so that it can be written in source. Nothing for a plain C symbol.
std::optional<std::string> demangle(const std::string& symbol);

/// "ns::k<int>(float*, int)" in its parts.
struct Declaration {
  std::string name;
  std::optional<std::vector<std::string>> parameters;
};

Declaration split_declaration(std::string_view text);

/// Spells vector types as CUDA does, wherever they appear in `text`.
std::string with_vector_names(std::string text);

/// "float const*" becomes "const float*".
std::string readable_type(const std::string& type);

/// "const float" of "orochi::view<float const, 2>". Nothing for another type.
std::optional<std::string> element_of_view(const std::string& type);

/// "Pair" of "const ns::Pair<int>".
std::string unqualified(const std::string& type);

/// The numbers that one of the prelude's classes holds.
struct Numbers {
  DType element;
  std::uint32_t lanes;
  bool is_vector;
};

/// For a readable type that is, or points to, a small float, a complex number or a vector.
std::optional<Numbers> numbers_in(const std::string& type);

}  // namespace oro::compile
