// Text as people save it, made into what compilers take; and the classes of its letters.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/strings.hpp"

namespace oro::compile {

using backends::ends_with;
using backends::joined;
using backends::replace_all;
using backends::starts_with;

/// Of a source file, and of a source and all its headers together.
inline constexpr std::size_t largest_source = std::size_t{256} << 20;

/// Throws std::invalid_argument, calling the text `what`, if `size` is above that.
void require_source_size(std::size_t size, const std::string& what);

/// Valid UTF-8: each byte that is not part of a UTF-8 sequence is read as Latin-1.
std::string to_utf8(std::string_view bytes);

/// UTF-8 with no byte-order mark, and "\n" at the ends of lines. Throws std::invalid_argument, naming
/// `origin`, for what is not text.
std::string clean_text(std::string_view bytes, const std::string& origin);

inline std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(" \t") - first + 1));
}

inline bool is_any(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), token) != words.end();
}

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Whether `letter` can be part of an identifier, whatever the locale.
inline bool is_word_letter(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_' || static_cast<unsigned char>(letter) >= 0x80;
}

}  // namespace oro::compile
