#include "copy/streaming_copy.hpp"

#include <cstring>

#include "runtime/process.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace oro {
namespace {

#if defined(__x86_64__)
[[gnu::target("avx2")]] void stream_lines(char* dst, const char* src, std::size_t lines) {
  for (; lines != 0; --lines, dst += 64, src += 64) {
    const __m256i low = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(src));
    const __m256i high = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(src + 32));
    _mm256_stream_si256(reinterpret_cast<__m256i*>(dst), low);
    _mm256_stream_si256(reinterpret_cast<__m256i*>(dst + 32), high);
  }
  _mm_sfence();
}
#endif

}  // namespace

void copy_past_cache(void* dst, const void* src, std::size_t size) {
  auto* to = static_cast<char*>(dst);
  const auto* from = static_cast<const char*>(src);
#if defined(__x86_64__)
  constexpr std::size_t line = 64;
  if (size >= 2 * line && __builtin_cpu_supports("avx2")) {
    const std::size_t head = -as_address(to) % line;
    const std::size_t body = (size - head) / line * line;
    std::memcpy(to, from, head);
    stream_lines(to + head, from + head, body / line);
    to += head + body;
    from += head + body;
    size -= head + body;
  }
#endif
  std::memcpy(to, from, size);
}

}  // namespace oro
