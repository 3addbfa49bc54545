// Text from one encoding to another, by the C library's iconv.
#pragma once

#include <string>
#include <string_view>

namespace oro::base {

class Transcoder {
 public:
  /// Takes iconv's names. Throws std::system_error if the system lacks either encoding.
  Transcoder(const char* from, const char* to);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  /// Moves `bytes` to the end of `text`, up to the first that are not valid.
  void move(std::string_view& bytes, std::string& text);

 private:
  void* state_;
};

}  // namespace oro::base
