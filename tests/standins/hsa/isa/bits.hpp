// Bit operations that both the scalar and the vector unit have. A search that finds nothing gives -1.
#pragma once

#include <algorithm>
#include <type_traits>

#include "basics.hpp"

namespace isa {

template <class T>
constexpr unsigned width_of = 8 * sizeof(T);

template <class T>
T reversed(T word) {
  T result = 0;
  for (unsigned i = 0; i < width_of<T>; ++i) result |= (word >> i & 1) << (width_of<T> - 1 - i);
  return result;
}

template <class T>
int trailing_zeros(T word) {
  return word ? __builtin_ctzll(word) : -1;
}

template <class T>
int leading_zeros(T word) {
  return word ? __builtin_clzll(word) - static_cast<int>(64 - width_of<T>) : -1;
}

template <class T>
int leading_sign_bits(T word) {
  return leading_zeros<std::make_unsigned_t<T>>(word < 0 ? ~word : word);
}

/// A signed `T` is shifted arithmetically, and its field is sign-extended.
template <class T>
T extract(T word, unsigned first, unsigned count) {
  count = std::min(count, width_of<T>);
  const u64 bits = static_cast<u64>(word >> first % width_of<T>) & low_bits(count);
  return std::is_signed_v<T> ? sign_extend(bits, count) : bits;
}

}  // namespace isa
