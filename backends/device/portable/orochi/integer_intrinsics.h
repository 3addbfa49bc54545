// CUDA's integer intrinsics, for the compilers that are not NVIDIA's: those that hiprtc lacks or has
// otherwise.
#pragma once

#include <orochi/basics.h>

// clang-format off
OROCHI_PREFERRED int __popc(unsigned x) { return __builtin_popcount(x); }
OROCHI_PREFERRED int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
OROCHI_PREFERRED int __ffsll(long long x) { return __builtin_ffsll(x); }
OROCHI_PREFERRED unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
OROCHI_PREFERRED int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
OROCHI_PREFERRED int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
OROCHI_PREFERRED unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
OROCHI_PREFERRED unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }
OROCHI_PREFERRED unsigned __sad(int a, int b, unsigned sum) { return (a > b ? unsigned(a) - b : unsigned(b) - a) + sum; }

#define OROCHI_EACH(prefix, T)                                        \
  OROCHI_FALLBACK T prefix##min(T a, T b) { return b < a ? b : a; }   \
  OROCHI_FALLBACK T prefix##max(T a, T b) { return b > a ? b : a; }
OROCHI_EACH(u, unsigned) OROCHI_EACH(ll, long long) OROCHI_EACH(ull, unsigned long long)
#undef OROCHI_EACH

// The packed intrinsics, on two 16-bit or four 8-bit parts of a word.
namespace orochi {
namespace detail {

enum class Packed { add, sub, distance, min, max, average, halve, eq, ne, lt, le, gt, ge };
/// What becomes of each part's result.
enum class Finish { wrap, saturate, mask, sum };

OROCHI_FALLBACK int on_parts(Packed operation, int x, int y) {
  switch (operation) {
    case Packed::add: return x + y;
    case Packed::sub: return x - y;
    // LLVM 19 drops the absolute value for gfx9 when it can see that both operands are narrow and unsigned.
    case Packed::distance: return __builtin_abs(unfused(x - y));
    case Packed::min: return x < y ? x : y;
    case Packed::max: return x < y ? y : x;
    case Packed::average: return (x + y + (x + y >= 0)) >> 1;
    case Packed::halve: return (x + y) >> 1;
    case Packed::eq: return x == y;
    case Packed::ne: return x != y;
    case Packed::lt: return x < y;
    case Packed::le: return x <= y;
    case Packed::gt: return x > y;
    default: return x >= y;
  }
}

template <class Part>
OROCHI_INLINE unsigned packed(Packed operation, Finish finish, unsigned a, unsigned b) {
  constexpr int lowest = Limits<Part>::lowest, highest = Limits<Part>::highest;
  unsigned result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part)) {
    int part = on_parts(operation, Part(a >> shift), Part(b >> shift));
    if (finish == Finish::saturate) part = part < lowest ? lowest : part > highest ? highest : part;
    if (finish == Finish::mask) part = -part;
    result += finish == Finish::sum ? unsigned(part) : unsigned(Word<Part>(part)) << shift;
  }
  return result;
}

/// Adds to `sum` the products of the parts of `a` with the bytes of `b`, from the lowest on.
template <class Part, class Byte>
OROCHI_INLINE unsigned dot(unsigned a, unsigned b, unsigned sum) {
  for (unsigned i = 0; i < 4 / sizeof(Part); ++i) sum += Part(a >> 8 * sizeof(Part) * i) * Byte(b >> 8 * i);
  return sum;
}

}  // namespace detail
}  // namespace orochi

#define OROCHI_EACH(name, sign, operation, finish)                                                            \
  OROCHI_FALLBACK unsigned __v##name##2(unsigned a, unsigned b) {                                             \
    return orochi::detail::packed<sign short>(orochi::detail::Packed::operation, orochi::detail::Finish::finish, a, b); \
  }                                                                                                           \
  OROCHI_FALLBACK unsigned __v##name##4(unsigned a, unsigned b) {                                             \
    return orochi::detail::packed<sign char>(orochi::detail::Packed::operation, orochi::detail::Finish::finish, a, b); \
  }
#define OROCHI_BOTH(name, operation, finish) \
  OROCHI_EACH(name##s, signed, operation, finish) OROCHI_EACH(name##u, unsigned, operation, finish)
OROCHI_EACH(add, unsigned, add, wrap) OROCHI_EACH(addss, signed, add, saturate) OROCHI_EACH(addus, unsigned, add, saturate)
OROCHI_EACH(sub, unsigned, sub, wrap) OROCHI_EACH(subss, signed, sub, saturate) OROCHI_EACH(subus, unsigned, sub, saturate)
OROCHI_BOTH(absdiff, distance, wrap) OROCHI_BOTH(sad, distance, sum) OROCHI_BOTH(min, min, wrap) OROCHI_BOTH(max, max, wrap)
OROCHI_BOTH(avg, average, wrap) OROCHI_EACH(haddu, unsigned, halve, wrap)
OROCHI_EACH(cmpeq, unsigned, eq, mask) OROCHI_EACH(cmpne, unsigned, ne, mask)
OROCHI_EACH(seteq, unsigned, eq, wrap) OROCHI_EACH(setne, unsigned, ne, wrap)
OROCHI_BOTH(cmplt, lt, mask) OROCHI_BOTH(cmple, le, mask) OROCHI_BOTH(cmpgt, gt, mask) OROCHI_BOTH(cmpge, ge, mask)
OROCHI_BOTH(setlt, lt, wrap) OROCHI_BOTH(setle, le, wrap) OROCHI_BOTH(setgt, gt, wrap) OROCHI_BOTH(setge, ge, wrap)
#undef OROCHI_BOTH
#undef OROCHI_EACH

#define OROCHI_EACH(n)                                                                       \
  OROCHI_FALLBACK unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                 \
  OROCHI_FALLBACK unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }             \
  OROCHI_FALLBACK unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }            \
  OROCHI_FALLBACK unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }
OROCHI_EACH(2) OROCHI_EACH(4)
#undef OROCHI_EACH

#define OROCHI_DOT(name, sign, Part, Parts, Bytes, shift)                                    \
  OROCHI_FALLBACK sign int name(sign int a, sign int b, sign int sum) {                      \
    return orochi::detail::dot<sign Part, sign char>(a, unsigned(b) >> shift, sum);          \
  }                                                                                          \
  OROCHI_FALLBACK sign int name(Parts a, Bytes b, sign int sum) {                            \
    return name(orochi::detail::bit_cast<sign int>(a), orochi::detail::bit_cast<sign int>(b), sum); \
  }
#define OROCHI_EACH(sign, u)                                                                 \
  OROCHI_DOT(__dp4a, sign, char, u##char4, u##char4, 0)                                      \
  OROCHI_DOT(__dp2a_lo, sign, short, u##short2, u##char4, 0) OROCHI_DOT(__dp2a_hi, sign, short, u##short2, u##char4, 16)
OROCHI_EACH(signed, ) OROCHI_EACH(unsigned, u)
#undef OROCHI_EACH
#undef OROCHI_DOT
    // clang-format on
