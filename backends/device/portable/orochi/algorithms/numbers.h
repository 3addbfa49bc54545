// The numbers that the algorithms take: how each is ordered, and what it is summed as.
//
// Memory holds `Bits`, and arithmetic is done on `Value`.
#pragma once

#include <orochi/basics.h>

namespace orochi {
namespace algorithms {

using Count = unsigned long long;

template <class T, class Wider>
struct Integer {
  using Bits = detail::Word<T>;
  using Value = Wider;

  /// An unsigned number with the same order.
  OROCHI_INLINE static Bits ordered(Bits bits) { return bits ^ Bits(detail::Limits<T>::lowest); }
  OROCHI_INLINE static Value decode(Bits bits) { return T(bits); }
  OROCHI_INLINE static Bits encode(Value value) { return Bits(value); }
  OROCHI_INLINE static Value lowest() { return detail::Limits<T>::lowest; }
  OROCHI_INLINE static Value highest() { return detail::Limits<T>::highest; }
};

enum Style { ieee, finite, unsigned_zero };  // As in element_types.hpp.

template <class Word, class Wider, int Mantissa, int Bias, int Kind = ieee>
struct Float {
  using Bits = Word;
  using Value = Wider;
  static constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1), magnitudes = sign - 1;
  /// Infinity, where there is one.
  static constexpr Bits largest =
      Kind == ieee ? magnitudes >> Mantissa << Mantissa : magnitudes - (Kind == finite);
  static constexpr Bits nan = Kind == unsigned_zero ? sign : magnitudes;

  OROCHI_INLINE static bool is_nan(Bits bits) {
    return Kind == unsigned_zero ? bits == nan : (bits & magnitudes) > largest;
  }

  /// Both zeros meet in the middle, and every NaN is last.
  OROCHI_INLINE static Bits ordered(Bits bits) {
    const Bits place = (bits & sign) != 0 ? Bits(0 - bits) : Bits(bits | sign);
    return is_nan(bits) ? Bits(~Bits(0)) : Bits(place - (Kind == unsigned_zero));
  }

  OROCHI_INLINE static Value decode(Bits bits) {
    if constexpr (sizeof(Bits) == sizeof(Value)) {
      return detail::bit_cast<Value>(bits);
    } else if constexpr (Bias == 127) {
      return detail::bit_cast<float>(unsigned(bits) << 16);
#if OROCHI_CUDA
    } else if constexpr (Mantissa == 10) {
      float value;
      asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
      return value;
#endif
    } else {
      const unsigned negative = (bits & sign) != 0 ? 1u << 31 : 0, magnitude = bits & magnitudes;
      if (is_nan(bits)) return detail::bit_cast<float>(0x7fc00000u);
      if (Kind == ieee && magnitude == largest) return detail::bit_cast<float>(negative | 0x7f800000u);
      return detail::bit_cast<float>(negative | magnitude << dropped) * power_of_two(127 - Bias);
    }
  }

  /// To the nearest. The value must be a sum of such numbers, which a float holds exactly where it is tiny.
  OROCHI_INLINE static Bits encode(Value value) {
    if constexpr (sizeof(Bits) == sizeof(Value)) {
      return detail::bits_of(value);
#if OROCHI_CUDA
    } else if constexpr (Mantissa == 10) {
      Bits bits;
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
      return bits;
#endif
    } else {
      if (value != value) return nan;
      const unsigned whole = detail::bits_of(value * power_of_two(Bias - 127)), size = whole & 0x7fffffffu;
      const unsigned magnitude = (size + (1u << dropped) / 2 - 1 + (size >> dropped & 1)) >> dropped;
      const Bits negative = whole != size && (Kind != unsigned_zero || magnitude != 0) ? sign : 0;
      if (magnitude <= largest) return negative | magnitude;
      return Kind == ieee ? negative | largest : nan;
    }
  }

  OROCHI_INLINE static Value lowest() { return -highest(); }
  OROCHI_INLINE static Value highest() { return decode(largest); }

 private:
  static constexpr int dropped = 23 - Mantissa;
  OROCHI_INLINE static float power_of_two(int power) { return detail::bit_cast<float>((127 + power) << 23); }
};

template <class Of>
struct Sum {
  using Number = Of;
  using Value = typename Of::Value;
  /// It changes nothing, not even the sign of a zero.
  OROCHI_INLINE static Value identity() { return -Value(0); }
  /// The result for no elements.
  OROCHI_INLINE static Value start() { return 0; }
  template <class T>
  OROCHI_INLINE static T combine(T a, T b) {
    return a + b;
  }
};

template <class Of, bool Least>
struct Extreme {
  using Number = Of;
  using Value = typename Of::Value;
  OROCHI_INLINE static Value identity() { return Least ? Of::highest() : Of::lowest(); }
  OROCHI_INLINE static Value start() { return identity(); }
  template <class T>
  OROCHI_INLINE static T combine(T a, T b) {
    return (Least ? b < a : b > a) || b != b ? b : a;
  }
};

/// Sorting goes by one byte of the key at a time, from the lowest.
constexpr unsigned radix = 256;

template <class Key>
OROCHI_INLINE unsigned digit_of(typename Key::Bits key, unsigned pass, bool descending) {
  return (unsigned(Key::ordered(key) >> (8 * pass)) ^ (descending ? ~0u : 0u)) % radix;
}

}  // namespace algorithms
}  // namespace orochi
