// Runs of bits in an array of words, a bit for each byte of some memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace oro::backends::cpu::check {

using Bits = std::uint64_t;
inline constexpr std::size_t word_bits = 64;

inline std::size_t words_for(std::size_t bits) { return (bits + word_bits - 1) / word_bits; }
inline Bits low_bits(std::size_t count) { return count >= word_bits ? ~Bits{0} : (Bits{1} << count) - 1; }

/// Calls `action` with the index of each word that holds some of the run, and the mask of those.
template <class Action>
void for_each_word(std::size_t first, std::size_t count, Action action) {
  while (count != 0) {
    const std::size_t shift = first % word_bits, taken = std::min(count, word_bits - shift);
    action(first / word_bits, low_bits(taken) << shift);
    first += taken;
    count -= taken;
  }
}

inline void set_bits(Bits* words, std::size_t first, std::size_t count) {
  for_each_word(first, count, [&](std::size_t word, Bits mask) { words[word] |= mask; });
}

inline bool has_all(const Bits* words, std::size_t first, std::size_t count) {
  Bits missing = 0;
  for_each_word(first, count, [&](std::size_t word, Bits mask) { missing |= ~words[word] & mask; });
  return missing == 0;
}

inline bool has_any(const Bits* words, std::size_t first, std::size_t count) {
  Bits found = 0;
  for_each_word(first, count, [&](std::size_t word, Bits mask) { found |= words[word] & mask; });
  return found != 0;
}

}  // namespace oro::backends::cpu::check
