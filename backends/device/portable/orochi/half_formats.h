// The two 16-bit float formats as operations on their bits, in plain C++.
#pragma once

#if OROCHI_CPU
#define OROCHI_INLINE inline
#else
#define OROCHI_INLINE __device__ __forceinline__
#endif

namespace orochi {
namespace detail {

template <class To, class From>
OROCHI_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes must be equal");
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

// Keeps, in the lowest bit, that something was cut off, so that rounding again does not round twice.
OROCHI_INLINE float round_to_odd(double value) {
  const float rounded = static_cast<float>(value);
  if (!(rounded < value || rounded > value)) return rounded;
  const bool grew = value < 0 ? rounded < value : rounded > value;
  return bit_cast<float>((bit_cast<unsigned>(rounded) - (grew ? 1u : 0u)) | 1u);
}

// Sums and products are made of fma, the one operation that a format must have. A product of two 16-bit
// floats is exact in a float, and a float is wide enough for a sum to round as if it were exact too.
template <class Format>
struct arithmetic_in_float {
  static OROCHI_INLINE unsigned short fma(unsigned short a, unsigned short b, unsigned short c) {
    return Format::narrow(Format::widen(a) * Format::widen(b) + Format::widen(c));
  }
  static OROCHI_INLINE unsigned fma2(unsigned a, unsigned b, unsigned c) {
    typedef unsigned short bits;
    return fma(bits(a), bits(b), bits(c)) | unsigned(fma(bits(a >> 16), bits(b >> 16), bits(c >> 16))) << 16;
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

// Rounds up for a positive `direction`, and down for a negative one.
template <class Format>
OROCHI_INLINE unsigned short narrow_toward(float value, float direction) {
  const unsigned short nearest = Format::narrow(value);
  const float got = Format::widen(nearest);
  if (!(direction > 0 ? got < value : got > value)) return nearest;
  return static_cast<unsigned short>((direction > 0) == (value > 0) ? nearest + 1 : nearest - 1);
}

// Adds to a 16-bit float, or to a pair of them, by swapping the 32-bit word that holds it.
template <class Bits, class T>
OROCHI_INLINE T atomic_add_in_word(T* address, T value) {
  const unsigned long long place = reinterpret_cast<unsigned long long>(address);
  unsigned* word = reinterpret_cast<unsigned*>(place & ~3ull);
  const unsigned shift = unsigned(place & 2) * 8, mask = unsigned(Bits(~0u)) << shift;
  for (unsigned seen = *static_cast<volatile unsigned*>(word);;) {
    const T old = bit_cast<T>(Bits(seen >> shift));
    const unsigned found =
        atomicCAS(word, seen, (seen & ~mask) | unsigned(bit_cast<Bits>(old + value)) << shift);
    if (found == seen) return old;
    seen = found;
  }
}

}  // namespace detail
}  // namespace orochi
