// The two 16-bit float formats as operations on their bits, in plain C++.
#pragma once

#include <orochi/rounding.h>

namespace orochi {
namespace detail {

// A product of two 16-bit floats is exact in a float, and a float is wide enough for a sum of two to round as
// if it were exact too. A fused sum is not, so it is rounded to odd first.
template <class Format>
struct arithmetic_in_float {
  typedef unsigned short One;

  static OROCHI_INLINE One add(One a, One b) { return Format::narrow(Format::widen(a) + Format::widen(b)); }
  static OROCHI_INLINE One sub(One a, One b) { return Format::narrow(Format::widen(a) - Format::widen(b)); }
  static OROCHI_INLINE One mul(One a, One b) { return Format::narrow(Format::widen(a) * Format::widen(b)); }
  static OROCHI_INLINE One fma(One a, One b, One c) {
    const float x = Format::widen(a), y = Format::widen(b), z = Format::widen(c), sum = fmaf(x, y, z);
    const float lost = fabsf(z) > fabsf(x * y) ? fmaf(x, y, z - sum) : fmaf(x, y, -sum) + z;
    return Format::narrow(round_again(Round::odd, sum, compare(lost, 0)));
  }

  static OROCHI_INLINE unsigned pair(One low, One high) { return low | unsigned(high) << 16; }
  static OROCHI_INLINE unsigned add2(unsigned a, unsigned b) {
    return pair(add(One(a), One(b)), add(a >> 16, b >> 16));
  }
  static OROCHI_INLINE unsigned sub2(unsigned a, unsigned b) {
    return pair(sub(One(a), One(b)), sub(a >> 16, b >> 16));
  }
  static OROCHI_INLINE unsigned mul2(unsigned a, unsigned b) {
    return pair(mul(One(a), One(b)), mul(a >> 16, b >> 16));
  }
  static OROCHI_INLINE unsigned fma2(unsigned a, unsigned b, unsigned c) {
    return pair(fma(One(a), One(b), One(c)), fma(a >> 16, b >> 16, c >> 16));
  }
};

struct portable_half : arithmetic_in_float<portable_half> {
  enum : unsigned short { one = 0x3c00, infinity = 0x7c00 };

  static OROCHI_INLINE float widen(unsigned short bits) {
    const unsigned sign = (bits & 0x8000u) << 16, magnitude = bits & 0x7fffu;
    if (magnitude < 0x400u) return bit_cast<float>(sign | bit_cast<unsigned>(magnitude * (1.0f / 16777216)));
    return bit_cast<float>(sign | ((magnitude << 13) + (magnitude >= infinity ? 0x70000000u : 0x38000000u)));
  }

  static OROCHI_INLINE unsigned short narrow(float value) {
    const unsigned bits = bit_cast<unsigned>(value), magnitude = bits & 0x7fffffffu;
    unsigned result;
    if (magnitude > 0x7f800000u) return 0x7fff;
    if (magnitude >= 0x47800000u) {
      result = infinity;
    } else if (magnitude < 0x38800000u) {
      // Beside 0.5 a float's last place is that of a subnormal half, so the addition does the rounding.
      result = bit_cast<unsigned>(bit_cast<float>(magnitude) + 0.5f) - 0x3f000000u;
    } else {
      result = (magnitude - 0x38000000u + 0xfffu + (magnitude >> 13 & 1u)) >> 13;
    }
    return static_cast<unsigned short>((bits >> 16 & 0x8000u) | result);
  }
};

struct portable_bfloat16 : arithmetic_in_float<portable_bfloat16> {
  enum : unsigned short { one = 0x3f80, infinity = 0x7f80 };

  static OROCHI_INLINE float widen(unsigned short bits) { return bit_cast<float>(unsigned(bits) << 16); }

  static OROCHI_INLINE unsigned short narrow(float value) {
    const unsigned bits = bit_cast<unsigned>(value);
    if ((bits & 0x7fffffffu) > 0x7f800000u) return 0x7fff;
    return static_cast<unsigned short>((bits + 0x7fffu + (bits >> 16 & 1u)) >> 16);
  }
};

template <class Format>
OROCHI_INLINE unsigned short narrow(Round mode, float value) {
  const unsigned short nearest = Format::narrow(value);
  return round_again(mode, nearest, compare(value, Format::widen(nearest)));
}

// An integer that a float must round is beyond every half, but a bfloat16 would be rounded twice.
template <class Format, class Integer>
OROCHI_INLINE unsigned short narrow_integer(Round mode, Integer value) {
  return narrow<Format>(mode,
                        from_integer<float>(Format::infinity == 0x7c00 ? Round::rn : Round::odd, value));
}

// clang-format off
template <class T> OROCHI_INLINE typename EnableIf<sizeof(T) == 2, T>::type half_sum(T a, T b) { return __hadd(a, b); }
template <class T> OROCHI_INLINE typename EnableIf<sizeof(T) == 4, T>::type half_sum(T a, T b) { return __hadd2(a, b); }
// clang-format on

// Adds to a 16-bit float, or to a pair of them, by swapping the 32-bit word that holds it.
template <class T>
OROCHI_INLINE T atomic_add_in_word(T* address, T value) {
  typedef Word<T> Bits;
#ifdef OROCHI_CPU_CHECKED
  // The rest of the word may be another thread's, or past the end of the array.
  Bits* const own = reinterpret_cast<Bits*>(address);
  Bits held = __atomic_load_n(own, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(own, &held, bits_of(half_sum(bit_cast<T>(held), value)), false,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return bit_cast<T>(held);
#else
  const unsigned long long place = reinterpret_cast<unsigned long long>(address);
  unsigned* word = reinterpret_cast<unsigned*>(place & ~3ull);
  const unsigned shift = unsigned(place & 2) * 8, mask = unsigned(Bits(~0u)) << shift;
  for (unsigned seen = *static_cast<volatile unsigned*>(word);;) {
    const T old = bit_cast<T>(Bits(seen >> shift));
    const unsigned found =
        atomicCAS(word, seen, (seen & ~mask) | unsigned(bits_of(half_sum(old, value))) << shift);
    if (found == seen) return old;
    seen = found;
  }
#endif
}

}  // namespace detail
}  // namespace orochi
