// Encodings and line ends. UTF-16 is decoded here, as iconv needs modules that small systems leave out.
#include "compile/text.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "base/files.hpp"
#include "orochi_py/source.hpp"

namespace oro::compile {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t largest_source = std::size_t{256} << 20;

bool is_surrogate(std::uint32_t code) { return code >= 0xd800 && code < 0xe000; }

void append_code(std::string& text, std::uint32_t code) {
  if (is_surrogate(code) || code > 0x10ffff) code = 0xfffd;
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((extra == 0 ? 0 : 0xff80U >> extra) | code >> (6 * extra));
  for (int i = extra - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

/// The length of the valid UTF-8 sequence that `bytes` begins with; 0 if there is none.
std::size_t sequence_length(std::string_view bytes) {
  const auto lead = static_cast<std::uint8_t>(bytes[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char byte : bytes.substr(1, length - 1)) code = code << 6 | (byte & 0x3f);
  std::string proper;
  append_code(proper, code);
  return proper == bytes.substr(0, length) ? length : 0;
}

std::string from_wide(std::string_view bytes, std::size_t width, bool is_big_endian) {
  const auto unit = [&](std::size_t at) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < width && at + width <= bytes.size(); ++i) {
      value = value << 8 | static_cast<std::uint8_t>(bytes[at + (is_big_endian ? i : width - 1 - i)]);
    }
    return value;
  };
  std::string text;
  for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
    std::uint32_t code = unit(at);
    if (code >> 10 == 0xd800 >> 10 && unit(at + width) >> 10 == 0xdc00 >> 10) {
      at += width;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    append_code(text, code);
  }
  return text;
}

/// Source begins with an ASCII letter, so a zero byte tells UTF-16 that has no byte-order mark.
std::string from_any_encoding(std::string_view bytes) {
  if (starts_with(bytes, "\xff\xfe\0\0"sv)) return from_wide(bytes, 4, false);
  if (starts_with(bytes, "\0\0\xfe\xff"sv)) return from_wide(bytes, 4, true);
  if (bytes.size() >= 2 && bytes.size() % 2 == 0) {
    if (starts_with(bytes, "\xff\xfe") || bytes[1] == '\0') return from_wide(bytes, 2, false);
    if (starts_with(bytes, "\xfe\xff") || bytes[0] == '\0') return from_wide(bytes, 2, true);
  }
  return std::string(bytes);
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = sequence_length(bytes);
    if (length == 0) append_code(text, static_cast<std::uint8_t>(bytes[0]));
    text.append(bytes.substr(0, length));
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string clean_text(std::string_view bytes, const std::string& origin) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  while (starts_with(bytes, byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
  std::string text;
  text.reserve(bytes.size());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == '\0') {
      const auto line = std::count(text.begin(), text.end(), '\n') + 1;
      throw std::invalid_argument(to_utf8(origin) + " is not source text: line " + std::to_string(line) +
                                  " holds a NUL byte");
    }
    if (bytes[i] == '\r' && bytes.substr(i + 1, 1) == "\n") continue;
    text += bytes[i] == '\r' ? '\n' : bytes[i];
  }
  return to_utf8(text);
}

}  // namespace oro::compile

std::string oro::read_source_file(const std::string& path) {
  using namespace compile;
  const std::string bytes = File(AT_FDCWD, path, O_RDONLY).read(largest_source + 1);
  if (bytes.size() > largest_source) {
    throw std::invalid_argument(to_utf8(path) + " is not source text: it is larger than 256 MiB");
  }
  return clean_text(from_any_encoding(bytes), path);
}
