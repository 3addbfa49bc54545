// Small string helpers that C++17 lacks, for the back ends and for the code that drives their compilers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"

namespace oro::backends {

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

inline void replace_all(std::string& text, std::string_view old, std::string_view with) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = text.find(old, copied)) != std::string::npos; copied = at + old.size())
    result.append(text, copied, at - copied).append(with);
  if (copied != 0) text = std::move(result.append(text, copied));
}

template <class Strings>
std::string joined(const Strings& parts, std::string_view separator = ", ") {
  std::string text;
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    text.append(part == parts.begin() ? "" : separator).append(*part);
  }
  return text;
}

/// Pointers into `strings`, and then a null one.
inline std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

using base::environment;

}  // namespace oro::backends
