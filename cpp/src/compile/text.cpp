// Encodings and line ends.
#include "compile/text.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "orochi_py/source.hpp"

namespace oro::compile {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
  const char* name;
  std::size_t unit;
  std::size_t offset;  ///< Of `sign` in the file.
  std::string_view sign;
};

/// By the byte-order mark; with none, by the zero byte in the ASCII letter that source begins with.
constexpr std::array<WideEncoding, 6> wide_encodings{{
    {"UTF-32LE", 4, 0, "\xff\xfe\0\0"sv},
    {"UTF-32BE", 4, 0, "\0\0\xfe\xff"sv},
    {"UTF-16LE", 2, 0, "\xff\xfe"sv},
    {"UTF-16BE", 2, 0, "\xfe\xff"sv},
    {"UTF-16LE", 2, 1, "\0"sv},
    {"UTF-16BE", 2, 0, "\0"sv},
}};

std::string decoded(std::string_view bytes, const WideEncoding& encoding, const std::string& path) {
  if (encoding.unit == 2 && bytes.size() % 2 != 0) {
    throw std::invalid_argument(to_utf8(path) + " is not source text: it begins as " + encoding.name +
                                " does, but has an odd number of bytes. Save it as UTF-8");
  }
  base::Transcoder decoder(encoding.name, "UTF-8");
  std::string text;
  for (decoder.move(bytes, text); bytes.size() >= encoding.unit; decoder.move(bytes, text)) {
    text += "\xef\xbf\xbd";  // The replacement character.
    bytes.remove_prefix(encoding.unit);
  }
  return text;
}

}  // namespace

void require_source_size(std::size_t size, const std::string& what) {
  if (size > largest_source)
    throw std::invalid_argument(to_utf8(what) + " is larger than 256 MiB, the limit for source text");
}

std::string to_utf8(std::string_view bytes) {
  if (std::all_of(bytes.begin(), bytes.end(), [](unsigned char byte) { return byte < 0x80; }))
    return std::string(bytes);
  // From UTF-8 to itself, iconv would take codes beyond Unicode's.
  base::Transcoder checker("UTF-8", "UTF-16LE"), latin("ISO-8859-1", "UTF-8");
  std::string text, ignored;
  while (!bytes.empty()) {
    const std::string_view before = bytes;
    checker.move(bytes, ignored);
    text.append(before.substr(0, before.size() - bytes.size()));
    std::string_view stray = bytes.substr(0, 1);
    bytes.remove_prefix(stray.size());
    latin.move(stray, text);
    ignored.clear();
  }
  return text;
}

std::string clean_text(std::string_view bytes, const std::string& origin) {
  require_source_size(bytes.size(), origin);
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  while (starts_with(bytes, byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
  std::string text;
  text.reserve(bytes.size());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == '\0') {
      const auto line = std::count(text.begin(), text.end(), '\n') + 1;
      throw std::invalid_argument(to_utf8(origin) + " is not source text: line " + std::to_string(line) +
                                  " holds a NUL byte. If it is text, save it as UTF-8");
    }
    if (bytes[i] == '\r' && bytes.substr(i + 1, 1) == "\n") continue;
    text += bytes[i] == '\r' ? '\n' : bytes[i];
  }
  return to_utf8(text);
}

}  // namespace oro::compile

std::string oro::read_source_file(const std::string& path) {
  using namespace compile;
  const base::File file = base::File::open(path);
  require_source_size(file.status().size, path);
  const std::string bytes = file.read(largest_source + 1);  // A pipe or a device does not tell its size.
  require_source_size(bytes.size(), path);
  for (const WideEncoding& encoding : wide_encodings) {
    if (bytes.size() >= 2 && bytes.compare(encoding.offset, encoding.sign.size(), encoding.sign) == 0)
      return clean_text(decoded(bytes, encoding, path), path);
  }
  return clean_text(bytes, path);
}
