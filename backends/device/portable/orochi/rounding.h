// Any rounding, from the result rounded to the nearest and the side of it on which the exact one lies.
#pragma once

#include <orochi/basics.h>

namespace orochi {
namespace detail {

/// CUDA's four, and `odd`, which keeps in the lowest bit that something was cut off, so that rounding the
/// result to a narrower type does not round twice.
enum class Round { rn, rz, ru, rd, odd };

// Gives each mode's suffix, and the mode, to a macro.
// clang-format off
#define OROCHI_DIRECTED_MODES(each, ...)              \
  each(_rz, orochi::detail::Round::rz, __VA_ARGS__)   \
  each(_ru, orochi::detail::Round::ru, __VA_ARGS__)   \
  each(_rd, orochi::detail::Round::rd, __VA_ARGS__)
#define OROCHI_MODES(each, ...) \
  each(_rn, orochi::detail::Round::rn, __VA_ARGS__) OROCHI_DIRECTED_MODES(each, __VA_ARGS__)
// clang-format on

/// 1, -1 or, also for a NaN, 0.
template <class T>
OROCHI_INLINE int compare(T a, Exactly<T> b) {
  return (a > b) - (a < b);
}

/// `side` has the sign of the exact result less `nearest`, which is a float of any width, or its bits.
template <class T>
OROCHI_INLINE T round_again(Round mode, T nearest, int side) {
  if (mode == Round::rn || side == 0) return nearest;
  const Word<T> bits = detail::bits_of(nearest);
  const bool is_negative = bits >> (8 * sizeof(T) - 1) != 0;
  const Word<T> truncated = Word<T>(bits - ((side < 0) != is_negative));
  if (mode == Round::odd) return detail::bit_cast<T>(Word<T>(truncated | 1));
  return detail::bit_cast<T>(Word<T>(truncated + (mode == (is_negative ? Round::rd : Round::ru))));
}

OROCHI_FALLBACK float to_float(Round mode, double value) {
  const float nearest = static_cast<float>(value);
  return round_again(mode, nearest, compare(value, nearest));
}

template <class Real, class Integer>
OROCHI_INLINE Real from_integer(Round mode, Integer value) {
  const Real nearest = static_cast<Real>(value);
  if (sizeof(Integer) < sizeof(Real)) return nearest;
  const bool is_beyond = nearest >= static_cast<Real>(Limits<Integer>::highest);
  return round_again(mode, nearest, is_beyond ? -1 : compare(value, static_cast<Integer>(nearest)));
}

/// NVIDIA's conversions saturate, where a cast is undefined. A NaN gives 0, or the top bit alone if either
/// type has 64 bits.
template <class Integer, class Real>
OROCHI_INLINE Integer to_integer(Round mode, Real value) {
  constexpr Integer lowest = Limits<Integer>::lowest, highest = Limits<Integer>::highest;
  if (value != value)
    return Integer(sizeof(Integer) == 8 || sizeof(Real) == 8 ? 1ull << (8 * sizeof(Integer) - 1) : 0);
  if (mode != Round::rz)
    value = mode == Round::rn ? ::rint(value) : mode == Round::ru ? ::ceil(value) : ::floor(value);
  return value >= Real(highest) ? highest : value <= Real(lowest) ? lowest : Integer(value);
}

}  // namespace detail
}  // namespace orochi
