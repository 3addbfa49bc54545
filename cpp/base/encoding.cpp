#include "base/encoding.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

namespace oro::base {

Transcoder::Transcoder(const char* from, const char* to) : state_(iconv_open(to, from)) {
  if (reinterpret_cast<std::intptr_t>(state_) != -1) return;
  throw std::system_error(errno, std::generic_category(),
                          std::string("the C library's iconv cannot convert ") + from + " to " + to);
}

Transcoder::~Transcoder() { iconv_close(state_); }

void Transcoder::move(std::string_view& bytes, std::string& text) {
  std::array<char, 1 << 16> buffer;
  for (bool is_full = true; is_full && !bytes.empty();) {
    char* in = const_cast<char*>(bytes.data());
    char* out = buffer.data();
    std::size_t left = bytes.size(), room = buffer.size();
    is_full = iconv(state_, &in, &left, &out, &room) == SIZE_MAX && errno == E2BIG;
    text.append(buffer.data(), out);
    bytes = {in, left};
  }
}

}  // namespace oro::base
