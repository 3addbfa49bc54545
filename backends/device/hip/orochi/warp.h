// CUDA's _sync warp functions on a wavefront.
//
// HIP 6 has them only on request, and every release refuses a 32-bit mask, so macros put ours in their place.
// A wavefront's lanes run in step, so a mask is needed only to choose whose votes count.
#pragma once

#include <orochi/half_formats.h>

namespace orochi {

typedef decltype(OROCHI_FULL_MASK) lane_mask;

namespace detail {

// A 32-bit mask stands for both halves of a 64-wide wavefront, so 0xffffffff means every lane.
template <class Mask>
OROCHI_INLINE lane_mask lanes_of(Mask mask) {
  return static_cast<lane_mask>(sizeof(Mask) == 8 ? mask : static_cast<unsigned>(mask) * 0x100000001ull);
}

template <class Mask>
OROCHI_INLINE lane_mask ballot_sync(Mask mask, int predicate) {
  return static_cast<lane_mask>(__ballot(predicate)) & lanes_of(mask);
}

template <class Mask>
OROCHI_INLINE int any_sync(Mask mask, int predicate) {
  return ballot_sync(mask, predicate) != 0;
}

template <class Mask>
OROCHI_INLINE int all_sync(Mask mask, int predicate) {
  return ballot_sync(mask, !predicate) == 0;
}

template <class Mask>
OROCHI_INLINE int uni_sync(Mask mask, int predicate) {
  return all_sync(mask, predicate) | all_sync(mask, !predicate);
}

OROCHI_INLINE lane_mask activemask() { return static_cast<lane_mask>(__ballot(1)); }

OROCHI_INLINE void syncwarp(unsigned long long = 0) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// A value of any type moves one 32-bit word at a time.
#define OROCHI_EACH(name, Lane)                                                                       \
  template <class T>                                                                                  \
  OROCHI_INLINE T name##_sync(unsigned long long, T value, Lane lane, int width = OROCHI_WARP_SIZE) { \
    int words[(sizeof(T) + 3) / 4] = {};                                                              \
    __builtin_memcpy(words, &value, sizeof(T));                                                       \
    for (int& word : words) word = __##name(word, lane, width);                                       \
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));                                   \
    return value;                                                                                     \
  }
OROCHI_EACH(shfl, int)
OROCHI_EACH(shfl_xor, int)
OROCHI_EACH(shfl_up, unsigned)
OROCHI_EACH(shfl_down, unsigned)
#undef OROCHI_EACH

// Each round takes the value of the first lane not yet matched. All lanes run every round.
template <class Mask, class T>
OROCHI_INLINE lane_mask match_any_sync(Mask mask, T value) {
  unsigned long long bits = 0;
  static_assert(sizeof(T) <= sizeof(bits), "only values of up to 8 bytes can be matched");
  __builtin_memcpy(&bits, &value, sizeof(T));
  lane_mask peers = 0;
  for (lane_mask left = activemask(); left != 0;) {
    const bool is_same = shfl_sync(0, bits, __builtin_ctzll(left)) == bits;
    const lane_mask group = static_cast<lane_mask>(__ballot(is_same));
    if (is_same) peers = group;
    left &= ~group;
  }
  return peers & lanes_of(mask);
}

template <class Mask, class T>
OROCHI_INLINE lane_mask match_all_sync(Mask mask, T value, int* all_same) {
  const lane_mask peers = match_any_sync(mask, value);
  *all_same = peers == ballot_sync(mask, 1);
  return *all_same ? peers : 0;
}

}  // namespace detail
}  // namespace orochi

#define __ballot_sync orochi::detail::ballot_sync
#define __any_sync orochi::detail::any_sync
#define __all_sync orochi::detail::all_sync
#define __uni_sync orochi::detail::uni_sync
#define __activemask orochi::detail::activemask
#define __syncwarp orochi::detail::syncwarp
#define __shfl_sync orochi::detail::shfl_sync
#define __shfl_xor_sync orochi::detail::shfl_xor_sync
#define __shfl_up_sync orochi::detail::shfl_up_sync
#define __shfl_down_sync orochi::detail::shfl_down_sync
#define __match_any_sync orochi::detail::match_any_sync
#define __match_all_sync orochi::detail::match_all_sync
