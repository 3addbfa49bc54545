// A radix sort on a GPU, after Adinets and Merrill's Onesweep: one pass counts every digit of every key, and
// then one pass for each digit moves the keys.
//
// The table starts as zeros. Its rows have a word for each digit: one row for the tickets, one of counts for
// each pass, and one for each tile.
#pragma once

#include <orochi/algorithms/tiles.h>

namespace orochi {
namespace algorithms {

/// In one instruction. The compiler would make two or three of a shift and a mask.
OROCHI_INLINE unsigned byte_of(unsigned word, unsigned index) {
#if OROCHI_CUDA
  return __byte_perm(word, 0, 0x4440 + index);
#else
  return word >> 8 * index & 255;
#endif
}

template <class Key, class Index, int Threads, int Items>
__global__ void __launch_bounds__(Threads)
    count_digits(const void* keys, long long stride, Count count, bool descending, Index* table) {
  using Bits = typename Key::Bits;
  constexpr unsigned counters = sizeof(Bits) * radix;
  __shared__ unsigned counts[counters];
  for (unsigned i = threadIdx.x; i < counters; i += Threads) counts[i] = 0;
  __syncthreads();
  const unsigned own = warp_index() * lanes * Items + lane_index();
  for (Count index = blockIdx.x; index * (Threads * Items) < count; index += gridDim.x) {
    const Tile<Threads * Items> tile(index, count);
    Bits items[Items];
    tile.load_striped(Line<Bits>(keys, stride), own, items);
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      if (own + i * lanes >= tile.size) break;
      const Count ordered = Key::ordered(items[i]);
#pragma unroll
      for (unsigned pass = 0; pass < sizeof(Bits); ++pass)
        atomicAdd(counts + pass * radix + byte_of(ordered >> pass / 4 * 32, pass % 4), 1u);
    }
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < counters; i += Threads) {
    if (counts[i] != 0) atomicAdd(&table[radix + (descending ? i ^ (radix - 1) : i)], Index(counts[i]));
  }
}

/// What the tiles tell each other of one digit. The top two bits of a word say whether the rest is a tile's
/// own count or where its keys end. One pass's "complete" is the next one's "nothing", so none is cleared.
template <class Index>
class DigitChain {
 public:
  OROCHI_INLINE DigitChain(Index* word, unsigned pass) : word_(word), nothing_(pass % 2 != 0 ? top : 0) {}

  OROCHI_INLINE void tell_own(Index count) const { post(word_, own | count); }
  OROCHI_INLINE void tell_complete(Index end) const { post(word_, (nothing_ ^ top) | end); }

  /// Several tiles are asked at once, as each answer takes a trip to memory.
  OROCHI_INLINE Index look_back(unsigned tile) const {
    constexpr unsigned batch = 4;
    Index before = 0;
    for (const Index* next = word_ - radix;;) {
      Index words[batch];
#pragma unroll
      for (unsigned i = 0; i < batch; ++i) words[i] = i < tile ? peek(next - i * radix) : nothing_;
#pragma unroll
      for (const Index word : words) {
        if ((word & (top | own)) == nothing_) break;
        before += word & (own - 1);
        if ((word & own) == 0) return before;
        next -= radix;
        --tile;
      }
    }
  }

 private:
  static constexpr Index top = Index(1) << (8 * sizeof(Index) - 1), own = top / 2;
  Index* word_;
  Index nothing_;
};

/// The lanes whose digit is this one's. It takes the same time however many agree.
OROCHI_INLINE lane_mask lanes_with_digit(unsigned digit) {
  lane_mask peers = OROCHI_FULL_MASK;
#pragma unroll
  for (unsigned bit = 1; bit < radix; bit *= 2) {
#if OROCHI_CUDA
    // Written in C++, the test is made twice.
    lane_mask same;
    asm volatile(
        "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
        "  vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
        : "=r"(same)
        : "r"(digit), "r"(bit));
    peers &= same;
#else
    const lane_mask set = vote(digit & bit);
    peers &= digit & bit ? set : ~set;
#endif
  }
  return peers;
}

/// For the whole block: the sum of `count` over the threads before this one, among the first `radix`.
template <class Index>
OROCHI_INLINE Index before_digit(Index count, Index (&of_warps)[radix / lanes]) {
  Index before = 0;
  if (threadIdx.x < radix) {
    const Index scanned = warp_scan<Sum<Integer<Index, Index>>>(count);
    if (lane_index() == lanes - 1) of_warps[warp_index()] = scanned;
    before = scanned - count;
  }
  __syncthreads();
#pragma unroll
  for (unsigned warp = 0; warp + 1 < radix / lanes; ++warp)
    before += warp < warp_index() ? of_warps[warp] : 0;
  return before;
}

template <class Value, unsigned Most, int Items>
OROCHI_INLINE void load_values(Line<Value> values, const Tile<Most>& tile, unsigned own,
                               Value (&items)[Items]) {
  if constexpr (Carried<Value>::is_position) {
    if (!values.data) {
#pragma unroll
      for (int i = 0; i < Items; ++i) items[i].index = tile.first + own + i * lanes;
      return;
    }
  }
  if constexpr (Carried<Value>::exists) tile.load_striped(values, own, items);
}

/// Its dynamic shared memory holds a tile of keys and values. The first `radix` threads have a digit each.
template <class Key, class Value, class Index, int Threads, int Items, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks)
    sort_pass(const void* keys, long long keys_stride, void* keys_out, long long keys_out_stride,
              const void* values, long long values_stride, void* values_out, long long values_out_stride,
              Count count, unsigned pass, bool descending, Index* table) {
  using Bits = typename Key::Bits;
  constexpr unsigned warps = Threads / lanes, most = Threads * Items;
  static_assert(Threads >= radix, "each digit needs a thread");
  extern __shared__ Pack<unsigned, 4> orochi_tile[];
  Bits* const sorted_keys = reinterpret_cast<Bits*>(orochi_tile);
  Value* const sorted_values = reinterpret_cast<Value*>(sorted_keys + most);
  __shared__ unsigned places[warps][radix], in_tile[radix / lanes];
  __shared__ Index shifts[radix], in_all[radix / lanes];
  const Ends<Bits, Value> ends{{keys, keys_stride},
                               {keys_out, keys_out_stride},
                               {values, values_stride},
                               {values_out, values_out_stride}};

  unsigned* const warp_places = places[warp_index()];
#pragma unroll
  for (unsigned i = 0; i < radix; i += lanes) warp_places[i + lane_index()] = 0;
  const bool has_digit = threadIdx.x < radix;
  const Index everywhere = has_digit ? table[(1 + pass) * radix + threadIdx.x] : 0;
  const unsigned index = take_ticket(table + pass);
  const Tile<most> tile(index, count);
  const DigitChain<Index> chain(table + (1 + sizeof(Bits) + Count(index)) * radix + threadIdx.x, pass);
  const unsigned own = warp_index() * lanes * Items + lane_index();
  Bits own_keys[Items];
  Value own_values[Items];
  tile.load_striped(ends.keys, own, own_keys);

  // Small numbers agree in their upper digits, and then nothing changes place.
  if (__syncthreads_or(everywhere == count)) {
    if (has_digit) chain.tell_complete(0);
    load_values(ends.values, tile, own, own_values);
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      if (own + i * lanes < tile.size) ends.write(tile.first + own + i * lanes, own_keys[i], own_values[i]);
    }
    return;
  }

  // What is past the end takes the last digit, and so the last places.
  unsigned digits[(Items + 3) / 4] = {};
  const auto count_digit = [&](int i, bool exists) {
    const unsigned digit = exists ? digit_of<Key>(own_keys[i], pass, descending) : radix - 1;
    atomicAdd(&warp_places[digit], 1u);
    digits[i / 4] += digit << i % 4 * 8;
  };
  if (tile.is_full()) {
#pragma unroll
    for (int i = 0; i < Items; ++i) count_digit(i, true);
  } else {
#pragma unroll
    for (int i = 0; i < Items; ++i) count_digit(i, own + i * lanes < tile.size);
  }
  __syncthreads();

  // The counts become the place in the tile where each warp's keys of each digit begin.
  unsigned here = 0;
  if (has_digit) {
#pragma unroll
    for (unsigned warp = 0; warp < warps; ++warp) here += places[warp][threadIdx.x];
    if (index != 0) chain.tell_own(here);
  }
  const unsigned begin = before_digit(here, in_tile);
  if (has_digit) {
    unsigned place = begin;
#pragma unroll
    for (unsigned warp = 0; warp < warps; ++warp) {
      const unsigned counted = places[warp][threadIdx.x];
      places[warp][threadIdx.x] = place;
      place += counted;
    }
  }
  if (index == 0) {
    const Index before = before_digit(everywhere, in_all);
    if (has_digit) {
      chain.tell_complete(before + here);
      shifts[threadIdx.x] = before - begin;
    }
  }
  __syncthreads();

  load_values(ends.values, tile, own, own_values);
  const lane_mask higher_lanes = ~lane_mask(1) << lane_index();
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const unsigned digit = byte_of(digits[i / 4], i % 4);
    const lane_mask peers = lanes_with_digit(digit);
    const unsigned place = warp_places[digit] + count_lanes(peers & lower_lanes());
    __syncwarp();
    if ((peers & higher_lanes) == 0) warp_places[digit] = place + 1;
    __syncwarp();
    sorted_keys[place] = own_keys[i];
    if constexpr (Carried<Value>::exists) sorted_values[place] = own_values[i];
  }

  if (has_digit && index != 0) {
    const Index before = chain.look_back(index);
    chain.tell_complete(before + here);
    shifts[threadIdx.x] = before - begin;
  }
  __syncthreads();

  const auto write = [&](const Ends<Bits, Value>& to, unsigned place) {
    const Bits key = sorted_keys[place];
    to.write(Index(shifts[digit_of<Key>(key, pass, descending)] + place), key, sorted_values[place]);
  };
  if (tile.is_full() && ends.is_dense()) {
#pragma unroll
    for (int i = 0; i < Items; ++i) write(ends.known_dense(), threadIdx.x + i * Threads);
  } else {
    for (unsigned place = threadIdx.x; place < tile.size; place += Threads) write(ends, place);
  }
}

}  // namespace algorithms
}  // namespace orochi
