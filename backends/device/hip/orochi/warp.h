// CUDA's warp functions on a wavefront. With warp_size=32 on 64 lanes, each half of it is a warp.
//
// HIP 6 has the _sync functions only on request, and every release refuses a 32-bit mask, so macros put ours
// in their place. A wavefront's lanes run in step, so a mask is needed only to choose whose values count.
// Masks may differ by lane: a loop that holds a shuffle runs until the whole wavefront is done.
#pragma once

#include <orochi/lanes.h>

// From gfx10 to gfx11, a permute on 64 lanes reaches only the reader's own half.
#if OROCHI_WARP_SIZE == 64 && (defined(__GFX10__) || defined(__GFX11__))
#define OROCHI_PERMUTES_HALVES
#endif

namespace orochi {
namespace detail {

OROCHI_INLINE unsigned wave_lane() {
  const unsigned lane = __lane_id();
  __builtin_assume(lane < OROCHI_NATIVE_WARP_SIZE);
  return lane;
}
OROCHI_INLINE unsigned lane() { return wave_lane() % OROCHI_WARP_SIZE; }
/// The lane of the wavefront at which this warp begins.
OROCHI_INLINE unsigned warp_start() {
  return OROCHI_WARP_SIZE < OROCHI_NATIVE_WARP_SIZE ? wave_lane() & OROCHI_WARP_SIZE : 0;
}

OROCHI_INLINE unsigned long long wave_ballot(bool vote) { return __ballot(vote); }
OROCHI_INLINE lane_mask ballot(bool vote) {
  return static_cast<lane_mask>(wave_ballot(vote) >> warp_start());
}

/// What the warp's lane `source` has in `word`.
OROCHI_INLINE int read_word(int word, unsigned source) {
  const int address = (warp_start() + source) * 4;
  int result = __builtin_amdgcn_ds_bpermute(address, word);
#ifdef OROCHI_PERMUTES_HALVES
  bool is_missing = (source ^ lane()) >= 32;
#ifdef __GFX11__
  if (wave_ballot(is_missing) != 0) {
    // The halves swap their words, which brings one within reach if the lane opposite its owner is active.
    const int swapped = __builtin_amdgcn_ds_bpermute(address, __builtin_amdgcn_permlane64(word));
    const bool has_come = wave_ballot(true) >> (source ^ 32) & 1;
    if (is_missing) result = swapped;
    is_missing &= !has_come;
  }
#endif
  for (unsigned long long left = wave_ballot(is_missing); left != 0;) {
    const unsigned wanted = __builtin_amdgcn_readlane(source, __builtin_ctzll(left));
    const int found = __builtin_amdgcn_readlane(word, wanted);
    if (source == wanted) result = found;
    left &= ~wave_ballot(source == wanted);
  }
#endif
  return result;
}

/// A value of any type moves one 32-bit word at a time.
template <class T>
OROCHI_INLINE T read_lane(T value, unsigned source) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (int& word : words) word = read_word(word, source);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

/// Each round takes the value of the wavefront's first lane not yet matched.
template <class T>
OROCHI_INLINE lane_mask lanes_with(T value) {
  int words[2] = {};
  static_assert(sizeof(T) <= sizeof(words), "only values of up to 8 bytes can be matched");
  __builtin_memcpy(words, &value, sizeof(T));
  unsigned long long peers = 0;
  for (unsigned long long left = wave_ballot(true); left != 0;) {
    bool is_same = true;
    for (unsigned i = 0; i < (sizeof(T) + 3) / 4; ++i)
      is_same &= int(__builtin_amdgcn_readlane(words[i], __builtin_ctzll(left))) == words[i];
    const unsigned long long group = wave_ballot(is_same);
    if (is_same) peers = group;
    left &= ~group;
  }
  return static_cast<lane_mask>(peers >> warp_start());
}

template <class T, class Combine>
OROCHI_INLINE T reduce(Mask mask, T value, Combine combine) {
  const lane_mask members = ballot(true) & mask.lanes;
  if (wave_ballot(members != OROCHI_FULL_MASK) == 0) {
    for (unsigned step = 1; step < OROCHI_WARP_SIZE; step *= 2)
      value = combine(value, read_lane(value, lane() ^ step));
    return value;
  }
  // The members form a list. Each round doubles how much of it a lane has gathered, and how far it points.
  const unsigned end = OROCHI_WARP_SIZE;
  const lane_mask above = members & ~lane_mask(1) << lane();
  for (unsigned next = above != 0 ? __builtin_ctzll(above) : end; wave_ballot(next != end) != 0;) {
    const T other = read_lane(value, next != end ? next : lane());
    const unsigned further = read_lane(next, next != end ? next : lane());
    if (next != end) value = combine(value, other);
    next = further;
  }
  return read_lane(value, __builtin_ctzll(members | lane_mask(1) << lane()));
}

}  // namespace detail
}  // namespace orochi

#define __activemask orochi_activemask
#define __syncwarp orochi_syncwarp
#define __ballot_sync orochi_ballot_sync
#define __any_sync orochi_any_sync
#define __all_sync orochi_all_sync
#define __uni_sync orochi_uni_sync
#define __shfl_sync orochi_shfl_sync
#define __shfl_up_sync orochi_shfl_up_sync
#define __shfl_down_sync orochi_shfl_down_sync
#define __shfl_xor_sync orochi_shfl_xor_sync
#define __match_any_sync orochi_match_any_sync
#define __match_all_sync orochi_match_all_sync
#define __reduce_add_sync orochi_reduce_add_sync
#define __reduce_min_sync orochi_reduce_min_sync
#define __reduce_max_sync orochi_reduce_max_sync
#define __reduce_and_sync orochi_reduce_and_sync
#define __reduce_or_sync orochi_reduce_or_sync
#define __reduce_xor_sync orochi_reduce_xor_sync

// clang-format off
OROCHI_INLINE orochi::lane_mask __activemask() { return orochi::detail::ballot(true); }
OROCHI_INLINE void __syncwarp(unsigned long long = 0) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

OROCHI_INLINE orochi::lane_mask __ballot_sync(orochi::detail::Mask mask, int vote) { return orochi::detail::ballot(vote) & mask.lanes; }
OROCHI_INLINE int __any_sync(orochi::detail::Mask mask, int vote) { return __ballot_sync(mask, vote) != 0; }
OROCHI_INLINE int __all_sync(orochi::detail::Mask mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
OROCHI_INLINE int __uni_sync(orochi::detail::Mask mask, int vote) { return __all_sync(mask, vote) | __all_sync(mask, !vote); }

#define OROCHI_EACH(name, kind, Operand)                                                                       \
  template <class T>                                                                                           \
  OROCHI_INLINE T name(orochi::detail::Mask, T value, Operand operand, int width = OROCHI_WARP_SIZE) {         \
    using namespace orochi::detail;                                                                            \
    return orochi::detail::read_lane(value, source_lane(Shuffle::kind, lane(), operand, width));               \
  }
OROCHI_EACH(__shfl_sync, index, int) OROCHI_EACH(__shfl_xor_sync, butterfly, int)
OROCHI_EACH(__shfl_up_sync, up, unsigned) OROCHI_EACH(__shfl_down_sync, down, unsigned)
#undef OROCHI_EACH

template <class T>
OROCHI_INLINE orochi::lane_mask __match_any_sync(orochi::detail::Mask mask, T value) {
  return orochi::detail::lanes_with(value) & mask.lanes;
}
template <class T>
OROCHI_INLINE orochi::lane_mask __match_all_sync(orochi::detail::Mask mask, T value, int* all_same) {
  const orochi::lane_mask peers = __match_any_sync(mask, value);
  *all_same = peers == __ballot_sync(mask, 1);
  return *all_same ? peers : 0;
}

#define OROCHI_EACH(name, T, combined)                                                                         \
  OROCHI_FALLBACK T name(orochi::detail::Mask mask, T value) {                                                 \
    return orochi::detail::reduce(mask, value, [](T a, T b) -> T { return combined; });                        \
  }
OROCHI_EACH(__reduce_add_sync, int, unsigned(a) + b) OROCHI_EACH(__reduce_add_sync, unsigned, a + b)
OROCHI_EACH(__reduce_min_sync, int, b < a ? b : a) OROCHI_EACH(__reduce_min_sync, unsigned, b < a ? b : a)
OROCHI_EACH(__reduce_max_sync, int, b > a ? b : a) OROCHI_EACH(__reduce_max_sync, unsigned, b > a ? b : a)
OROCHI_EACH(__reduce_and_sync, unsigned, a & b) OROCHI_EACH(__reduce_or_sync, unsigned, a | b)
OROCHI_EACH(__reduce_xor_sync, unsigned, a ^ b)
#undef OROCHI_EACH

// hiprtc's own names mean the wavefront, and its shuffles take one permute to reach all of it.
#if OROCHI_WARP_SIZE != OROCHI_NATIVE_WARP_SIZE || defined(OROCHI_PERMUTES_HALVES)
#define __shfl orochi_shfl
#define __shfl_up orochi_shfl_up
#define __shfl_down orochi_shfl_down
#define __shfl_xor orochi_shfl_xor
#define OROCHI_EACH(name, synced, Operand) \
  template <class T> OROCHI_INLINE T name(T value, Operand operand, int width = OROCHI_WARP_SIZE) { return synced(0, value, operand, width); }
OROCHI_EACH(__shfl, __shfl_sync, int) OROCHI_EACH(__shfl_xor, __shfl_xor_sync, int)
OROCHI_EACH(__shfl_up, __shfl_up_sync, unsigned) OROCHI_EACH(__shfl_down, __shfl_down_sync, unsigned)
#undef OROCHI_EACH
#endif

#if OROCHI_WARP_SIZE != OROCHI_NATIVE_WARP_SIZE || HIP_VERSION_MAJOR >= 7  // Whose own is no int, but a struct.
// Another name and not a number, so that a source may still declare a warpSize of its own.
#define warpSize orochi_warpSize
static constexpr int warpSize = OROCHI_WARP_SIZE;
#endif

#if OROCHI_WARP_SIZE != OROCHI_NATIVE_WARP_SIZE
OROCHI_PREFERRED unsigned __lane_id() { return orochi::detail::lane(); }
OROCHI_PREFERRED unsigned long long __ballot(int vote) { return orochi::detail::ballot(vote); }
OROCHI_PREFERRED unsigned long long __ballot64(int vote) { return orochi::detail::ballot(vote); }
OROCHI_PREFERRED int __any(int vote) { return orochi::detail::ballot(vote) != 0; }
OROCHI_PREFERRED int __all(int vote) { return orochi::detail::ballot(!vote) == 0; }
OROCHI_PREFERRED unsigned long long __lanemask_eq() { return 1u << __lane_id(); }
OROCHI_PREFERRED unsigned long long __lanemask_lt() { return __activemask() & ((1u << __lane_id()) - 1); }
OROCHI_PREFERRED unsigned long long __lanemask_gt() { return __activemask() & ~1u << __lane_id(); }
#endif
// clang-format on
