// Warp operations. Each is a rendezvous of the lanes in its mask, which the scheduler completes.
#pragma once

namespace orochi {
namespace cpu {

template <class T>
inline unsigned long long to_word(T value) {
  static_assert(sizeof(T) <= 8, "a warp operation takes a value of at most 8 bytes");
  unsigned long long word = 0;
  __builtin_memcpy(&word, &value, sizeof(T));
  return word;
}

template <class T>
inline T shuffle(detail::Shuffle kind, detail::Mask mask, T value, unsigned operand, int width, Site site) {
  if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
    fail(warpSize == 32 ? "the width of a shuffle must be a power of two from 1 to 32"
                        : "the width of a shuffle must be a power of two from 1 to 64",
         site);
  }
  const unsigned source = detail::source_lane(kind, lane(), operand, width);
  const unsigned long long word = wait(Reason::shuffle, site, cpu::to_word(value), mask, source);
  __builtin_memcpy((void*)&value, &word, sizeof(T));
  return value;
}

}  // namespace cpu
}  // namespace orochi

#define OROCHI_SHUFFLE(name, kind, Operand)                                                               \
  template <class T>                                                                                      \
  inline T name(orochi::detail::Mask mask, T value, Operand operand, int width = warpSize, OROCHI_SITE) { \
    return orochi::cpu::shuffle(orochi::detail::Shuffle::kind, mask, value, operand, width, site);        \
  }
OROCHI_SHUFFLE(__shfl_sync, index, int)
OROCHI_SHUFFLE(__shfl_xor_sync, butterfly, int)
OROCHI_SHUFFLE(__shfl_up_sync, up, unsigned)
OROCHI_SHUFFLE(__shfl_down_sync, down, unsigned)

inline void __syncwarp(orochi::detail::Mask mask = OROCHI_FULL_MASK, OROCHI_SITE) {
  orochi::cpu::wait(orochi::cpu::Reason::warp_barrier, site, 0, mask);
}

inline orochi::lane_mask __activemask(OROCHI_SITE) {
  return orochi::cpu::wait(orochi::cpu::Reason::active_mask, site);
}

inline orochi::lane_mask __ballot_sync(orochi::detail::Mask mask, int predicate, OROCHI_SITE) {
  return orochi::cpu::wait(orochi::cpu::Reason::vote, site, predicate != 0, mask);
}
inline int __any_sync(orochi::detail::Mask mask, int predicate, OROCHI_SITE) {
  return __ballot_sync(mask, predicate, site) != 0;
}
inline int __all_sync(orochi::detail::Mask mask, int predicate, OROCHI_SITE) {
  return __ballot_sync(mask, !predicate, site) == 0;
}

// From before masks: each works on the lanes that come to it together.
// clang-format off
#define OROCHI_OLD_SHUFFLE(name, Operand) \
  template <class T> inline T name(T value, Operand operand, int width = warpSize, OROCHI_SITE) { return name##_sync(__activemask(site), value, operand, width, site); }
OROCHI_OLD_SHUFFLE(__shfl, int) OROCHI_OLD_SHUFFLE(__shfl_xor, int) OROCHI_OLD_SHUFFLE(__shfl_up, unsigned) OROCHI_OLD_SHUFFLE(__shfl_down, unsigned)
OROCHI_FALLBACK orochi::lane_mask __ballot(int predicate, OROCHI_SITE) { return __ballot_sync(__activemask(site), predicate, site); }
OROCHI_FALLBACK int __any(int predicate, OROCHI_SITE) { return __ballot(predicate, site) != 0; }
OROCHI_FALLBACK int __all(int predicate, OROCHI_SITE) { return __ballot(!predicate, site) == 0; }
// clang-format on

template <class T>
inline orochi::lane_mask __match_any_sync(orochi::detail::Mask mask, T value, OROCHI_SITE) {
  return orochi::cpu::wait(orochi::cpu::Reason::match, site, orochi::cpu::to_word(value), mask);
}

template <class T>
inline orochi::lane_mask __match_all_sync(orochi::detail::Mask mask, T value, int* all_equal, OROCHI_SITE) {
  const orochi::lane_mask present = __ballot_sync(mask, 1, site);
  *all_equal = __match_any_sync(mask, value, site) == present;
  return *all_equal ? present : 0;
}

inline int __uni_sync(orochi::detail::Mask mask, int predicate, OROCHI_SITE) {
  int uniform;
  __match_all_sync(mask, predicate != 0, &uniform, site);
  return uniform;
}

// Values travel as 64-bit signed numbers, which order int and unsigned alike.
#define OROCHI_REDUCE(name, T)                                                            \
  inline T __##name##_sync(orochi::detail::Mask mask, T value, OROCHI_SITE) {             \
    return T(orochi::cpu::wait(orochi::cpu::Reason::name, site, (long long)value, mask)); \
  }
// clang-format off
OROCHI_REDUCE(reduce_add, int) OROCHI_REDUCE(reduce_min, int) OROCHI_REDUCE(reduce_max, int)
OROCHI_REDUCE(reduce_add, unsigned) OROCHI_REDUCE(reduce_min, unsigned) OROCHI_REDUCE(reduce_max, unsigned)
OROCHI_REDUCE(reduce_and, unsigned) OROCHI_REDUCE(reduce_or, unsigned) OROCHI_REDUCE(reduce_xor, unsigned)
    // clang-format on
