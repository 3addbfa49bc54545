// Warp operations. Each is a rendezvous of the lanes in its mask, which the scheduler completes.
#pragma once

namespace orochi {

using lane_mask = unsigned;

namespace cpu {

template <class T>
inline unsigned long long to_word(T value) {
  static_assert(sizeof(T) <= 8, "a warp operation takes a value of at most 8 bytes");
  unsigned long long word = 0;
  __builtin_memcpy(&word, &value, sizeof(T));
  return word;
}

/// A lane whose source is not `valid` keeps its own value.
template <class T>
inline T shuffle(unsigned mask, T value, unsigned source, bool valid, Site site) {
  const unsigned long long word = wait(Reason::shuffle, site, to_word(value), mask, valid ? source : lane());
  __builtin_memcpy((void*)&value, &word, sizeof(T));
  return value;
}

/// The first lane of this one's group of `width`.
inline unsigned group_start(int width, Site site) {
  if (width < 1 || width > OROCHI_WARP_SIZE || (width & (width - 1)) != 0) {
    fail("the width of a shuffle must be a power of two from 1 to 32", site);
  }
  return lane() & -width;
}

}  // namespace cpu
}  // namespace orochi

template <class T>
inline T __shfl_sync(unsigned mask, T value, int source, int width = warpSize, OROCHI_SITE) {
  const unsigned start = orochi::cpu::group_start(width, site);
  return orochi::cpu::shuffle(mask, value, start + (source & (width - 1)), true, site);
}

template <class T>
inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize, OROCHI_SITE) {
  const int source = int(orochi::cpu::lane()) - int(delta % warpSize);
  return orochi::cpu::shuffle(mask, value, source, source >= int(orochi::cpu::group_start(width, site)),
                              site);
}

template <class T>
inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize, OROCHI_SITE) {
  const unsigned source = orochi::cpu::lane() + delta % warpSize;
  return orochi::cpu::shuffle(mask, value, source, source < orochi::cpu::group_start(width, site) + width,
                              site);
}

template <class T>
inline T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize, OROCHI_SITE) {
  const unsigned source = orochi::cpu::lane() ^ (bits & (warpSize - 1));
  return orochi::cpu::shuffle(mask, value, source, source < orochi::cpu::group_start(width, site) + width,
                              site);
}

inline void __syncwarp(unsigned mask = OROCHI_FULL_MASK, OROCHI_SITE) {
  orochi::cpu::wait(orochi::cpu::Reason::warp_barrier, site, 0, mask);
}

inline unsigned __activemask(OROCHI_SITE) {
  return orochi::cpu::wait(orochi::cpu::Reason::active_mask, site);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, OROCHI_SITE) {
  return orochi::cpu::wait(orochi::cpu::Reason::vote, site, predicate != 0, mask);
}
inline int __any_sync(unsigned mask, int predicate, OROCHI_SITE) {
  return __ballot_sync(mask, predicate, site) != 0;
}
inline int __all_sync(unsigned mask, int predicate, OROCHI_SITE) {
  return __ballot_sync(mask, !predicate, site) == 0;
}

template <class T>
inline unsigned __match_any_sync(unsigned mask, T value, OROCHI_SITE) {
  return orochi::cpu::wait(orochi::cpu::Reason::match, site, orochi::cpu::to_word(value), mask);
}

template <class T>
inline unsigned __match_all_sync(unsigned mask, T value, int* all_equal, OROCHI_SITE) {
  const unsigned present = __ballot_sync(mask, 1, site);
  *all_equal = __match_any_sync(mask, value, site) == present;
  return *all_equal ? mask : 0;
}

inline int __uni_sync(unsigned mask, int predicate, OROCHI_SITE) {
  int uniform;
  __match_all_sync(mask, predicate != 0, &uniform, site);
  return uniform;
}

// Values travel as 64-bit signed numbers, which order int and unsigned alike.
#define OROCHI_REDUCE(name, T)                                                            \
  inline T __##name##_sync(unsigned mask, T value, OROCHI_SITE) {                         \
    return T(orochi::cpu::wait(orochi::cpu::Reason::name, site, (long long)value, mask)); \
  }
// clang-format off
OROCHI_REDUCE(reduce_add, int) OROCHI_REDUCE(reduce_min, int) OROCHI_REDUCE(reduce_max, int)
OROCHI_REDUCE(reduce_add, unsigned) OROCHI_REDUCE(reduce_min, unsigned) OROCHI_REDUCE(reduce_max, unsigned)
OROCHI_REDUCE(reduce_and, unsigned) OROCHI_REDUCE(reduce_or, unsigned) OROCHI_REDUCE(reduce_xor, unsigned)
    // clang-format on
