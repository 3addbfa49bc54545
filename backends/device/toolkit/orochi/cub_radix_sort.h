// CUB's stable sort within a block, four bits at a time.
#pragma once

#include <orochi/cub_block.h>
#include <orochi/cub_movement.h>

// clang-format off
namespace cub {

template <class Key, int Width, int Count, class Value = NullType, int RadixBits = 4, bool Memoizes = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int BankSize = 0, int Height = 1, int Depth = 1>
class BlockRadixSort {
  static constexpr int threads = Width * Height * Depth, digits = 16, key_bits = 8 * sizeof(Key);
  using Bits = orochi::detail::Word<Key>;
  using Scan = BlockScan<int, threads>;
  using Keys = BlockExchange<Key, threads, Count>;
  using Values = BlockExchange<Value, threads, Count>;

 public:
  struct TempStorage {
    union {
      unsigned short counts[digits * threads];  // By digit, and then by thread.
      typename Keys::TempStorage keys;
      typename Values::TempStorage values;
    };
    typename Scan::TempStorage scan;
  };
  OROCHI_INLINE BlockRadixSort() : storage_(own_storage()) {}
  OROCHI_INLINE BlockRadixSort(TempStorage& storage) : storage_(storage) {}

#define OROCHI_EACH(name, is_descending, is_striped)                                                                      \
  OROCHI_INLINE void name(Key (&keys)[Count], int first = 0, int end = key_bits) { sort(is_descending, is_striped, first, end, keys); } \
  OROCHI_INLINE void name(Key (&keys)[Count], Value (&values)[Count], int first = 0, int end = key_bits) { sort(is_descending, is_striped, first, end, keys, values); }
  OROCHI_EACH(Sort, false, false) OROCHI_EACH(SortDescending, true, false)
  OROCHI_EACH(SortBlockedToStriped, false, true) OROCHI_EACH(SortDescendingBlockedToStriped, true, true)
#undef OROCHI_EACH

 private:
  static OROCHI_INLINE TempStorage& own_storage() { __shared__ TempStorage own; return own; }

  /// Bits whose order is that of the keys. -0 counts as 0, and a class is a small float.
  static OROCHI_INLINE Bits ordered(Key key) {
    constexpr Bits sign = Bits(Bits(1) << (key_bits - 1));
    const Bits bits = orochi::detail::bits_of(key);
    if (cuda::std::is_integral_v<Key>) return cuda::std::is_signed_v<Key> ? bits ^ sign : bits;
    return bits > sign ? Bits(~bits) : bits | sign;
  }

  OROCHI_INLINE void rank(const int (&own)[Count], int (&ranks)[Count]) {
    const int thread = orochi::detail::rank_in_block();
    unsigned short* counts = storage_.counts;
    for (int digit = 0; digit < digits; ++digit) counts[digit * threads + thread] = 0;
    for (int i = 0; i < Count; ++i) ranks[i] = counts[own[i] * threads + thread]++;
    __syncthreads();
    int run[digits];
    details::load<1>(thread, counts, run);
    Scan(storage_.scan).ExclusiveSum(run, run);
    details::store<1>(thread, counts, run);
    __syncthreads();
    for (int i = 0; i < Count; ++i) ranks[i] += counts[own[i] * threads + thread];
  }

  template <class Exchange, class Item> OROCHI_INLINE void move(typename Exchange::TempStorage& room, Item (&items)[Count], const int (&ranks)[Count], bool is_striped) {
    __syncthreads();
    if (is_striped) Exchange(room).ScatterToStriped(items, ranks); else Exchange(room).ScatterToBlocked(items, ranks);
  }

  template <class... Payload>
  OROCHI_INLINE void sort(bool is_descending, bool is_striped, int first, int end, Key (&keys)[Count], Payload&... values) {
    for (int bit = first;; bit += 4) {
      const bool is_last = end - bit <= 4;
      int own[Count], ranks[Count];
      for (int i = 0; i < Count; ++i) own[i] = int((is_descending ? Bits(~ordered(keys[i])) : ordered(keys[i])) >> bit) & ((1 << (is_last ? end - bit : 4)) - 1);
      rank(own, ranks);
      move<Keys>(storage_.keys, keys, ranks, is_last && is_striped);
      (move<Values>(storage_.values, values, ranks, is_last && is_striped), ...);
      if (is_last) return;
      __syncthreads();
    }
  }

  TempStorage& storage_;
};

}  // namespace cub
// clang-format on
