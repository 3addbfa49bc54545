// Has the compiler describe a kernel's parameters, in the mangled name of a probe kernel.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orochi_py/source.hpp"

namespace oro::compile {

/// Stands for a type whose name is too long to be read.
inline constexpr std::string_view unnamed_type = "unnamed type";

/// The probe's templates, which go after the user's source.
std::string_view probe_text();

/// The probe for the kernel whose address is the expression `kernel`.
std::string probe_for(const std::string& kernel);

inline bool is_probe(const std::string& symbol) { return symbol.rfind("_Z16orochi_signature", 0) == 0; }

/// Nothing if `symbol` is not a probe's, or describes parameters that `is_sound` refuses.
std::optional<std::vector<Parameter>> read_probe(const std::string& symbol);

/// What a probe says of one type. `more` is its number in a fourth list.
struct Fact {
  Parameter parameter;
  std::uint64_t more;
};

/// For a probe with that many lists of numbers. Nothing is checked to be sound.
std::optional<std::vector<Fact>> read_facts(const std::string& symbol, std::size_t lists);

/// Whether a launcher can lay out and fill these parameters without checking them again.
bool is_sound(const std::vector<Parameter>& parameters);

}  // namespace oro::compile
