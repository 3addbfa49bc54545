// What a GPU's blocks share: loading a tile, scans over a warp, and learning of the tiles before.
//
// A block takes its tile by a ticket, so any tile that it waits for is already running, in whatever order
// blocks start. Warps have the device's own width, so none waits for another of its wavefront. What one block
// tells another carries its flag in the same word, so no fence is needed.
#pragma once

#include <orochi/algorithms/arrays.h>

namespace orochi {
namespace algorithms {

constexpr unsigned lanes = OROCHI_WARP_SIZE;

OROCHI_INLINE unsigned lane_index() { return threadIdx.x % lanes; }
OROCHI_INLINE unsigned warp_index() { return threadIdx.x / lanes; }
OROCHI_INLINE lane_mask vote(bool yes) { return __ballot_sync(OROCHI_FULL_MASK, yes); }
OROCHI_INLINE lane_mask lower_lanes() { return (lane_mask(1) << lane_index()) - 1; }
OROCHI_INLINE unsigned count_lanes(lane_mask mask) { return lanes == 64 ? __popcll(mask) : __popc(mask); }

// Relaxed, and seen by the whole device.
#if OROCHI_CUDA && __CUDA_ARCH__ >= 700
OROCHI_INLINE unsigned peek(const unsigned* word) {
  unsigned value;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word));
  return value;
}
OROCHI_INLINE Count peek(const Count* word) {
  Count value;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word));
  return value;
}
OROCHI_INLINE void post(unsigned* word, unsigned value) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" : : "l"(word), "r"(value));
}
OROCHI_INLINE void post(Count* word, Count value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(word), "l"(value));
}
#elif OROCHI_CUDA
template <class Word>
OROCHI_INLINE Word peek(const volatile Word* word) {
  return *word;
}
template <class Word>
OROCHI_INLINE void post(volatile Word* word, Word value) {
  *word = value;
}
#else
template <class Word>
OROCHI_INLINE Word peek(const Word* word) {
  return __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class Word>
OROCHI_INLINE void post(Word* word, Word value) {
  __hip_atomic_store(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
#endif

/// For the whole block, once. It includes a barrier.
template <class Word>
OROCHI_INLINE unsigned take_ticket(Word* counter) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = gridDim.x == 1 ? 0 : atomicAdd(reinterpret_cast<unsigned*>(counter), 1u);
  __syncthreads();
  return ticket;
}

/// The elements of one tile: `size` of them, from `first`.
template <unsigned Most>
struct Tile {
  OROCHI_INLINE Tile(Count index, Count count)
      : first(index * Most), size(unsigned(least<Count>(Most, count - first))) {}
  OROCHI_INLINE bool is_full() const { return size == Most; }

  /// `items[i]` becomes the element at `own + i * lanes`, if there is one.
  template <class T, int Items>
  OROCHI_INLINE void load_striped(Line<T> line, unsigned own, T (&items)[Items]) const {
    line = line.from(first + own);
    if (is_full() && line.is_dense()) {
#pragma unroll
      for (int i = 0; i < Items; ++i) items[i] = line.dense()[i * lanes];
    } else {
#pragma unroll
      for (int i = 0; i < Items; ++i) items[i] = own + i * lanes < size ? line[i * lanes] : T();
    }
  }

  template <class T, int Size>
  OROCHI_INLINE bool moves_whole(Line<T> line, const Pack<T, Size>&) const {
    return is_full() && line.is_dense() && reinterpret_cast<Count>(line.data) % sizeof(Pack<T, Size>) == 0;
  }

  /// `packs[i]` becomes the elements from `own + i * step`. Those past the end become `padding`.
  template <class T, int Size, int Packs>
  OROCHI_INLINE void load_packs(Line<T> line, unsigned own, unsigned step, T padding,
                                Pack<T, Size> (&packs)[Packs]) const {
    const Line<T> mine = line.from(first + own);
    if (moves_whole(line, packs[0])) {
#pragma unroll
      for (int i = 0; i < Packs; ++i) packs[i] = *reinterpret_cast<Pack<T, Size>*>(mine.dense() + i * step);
    } else {
#pragma unroll
      for (int i = 0; i < Packs * Size; ++i) {
        const unsigned at = i / Size * step + i % Size;
        packs[i / Size].items[i % Size] = own + at < size ? mine[at] : padding;
      }
    }
  }

  Count first;
  unsigned size;
};

/// Over this lane and those below.
template <class Op, class T>
OROCHI_INLINE T warp_scan(T value) {
#pragma unroll
  for (unsigned step = 1; step < lanes; step *= 2) {
    const T lower = __shfl_up_sync(OROCHI_FULL_MASK, value, step);
    if (lane_index() >= step) value = Op::combine(lower, value);
  }
  return value;
}

/// From a result of `warp_scan`: that of the lanes below, and that of all.
template <class Op, class T>
OROCHI_INLINE T before_lane(T scanned) {
  const T lower = __shfl_up_sync(OROCHI_FULL_MASK, scanned, 1);
  return lane_index() == 0 ? Op::identity() : lower;
}
template <class T>
OROCHI_INLINE T of_last_lane(T scanned) {
  return __shfl_sync(OROCHI_FULL_MASK, scanned, lanes - 1);
}

template <class Op, class T>
OROCHI_INLINE T warp_reduce(T value) {
#pragma unroll
  for (unsigned step = 1; step < lanes; step *= 2)
    value = Op::combine(value, __shfl_xor_sync(OROCHI_FULL_MASK, value, step));
  return value;
}

/// What each tile has told the later ones: nothing, its own total, or the total up to its end. The memory
/// starts as zeros, and has a slot for the tickets and one for each tile.
template <class Op>
class Chain {
 public:
  using Value = typename Op::Value;

  OROCHI_INLINE explicit Chain(Count* slots) : slots_(slots), tile_(take_ticket(slots)) {}
  OROCHI_INLINE unsigned tile() const { return tile_; }

  /// For the whole block, once: `start`, combined with the totals of all warps of all tiles before this warp.
  template <int Threads>
  OROCHI_INLINE Value before_warp(Value warp_total, Value start) const {
    __shared__ Value of_warps[Threads / lanes];
    if (lane_index() == 0) of_warps[warp_index()] = warp_total;
    __syncthreads();
    if (warp_index() == 0) {
      const bool has_warp = threadIdx.x < Threads / lanes;
      const Value scanned = warp_scan<Op>(has_warp ? of_warps[threadIdx.x] : Op::identity());
      const Value total = of_last_lane(scanned);
      if (tile_ != 0) {
        tell(own, total);
        start = look_back();
      }
      if (gridDim.x != 1) tell(complete, Op::combine(start, total));
      const Value before = Op::combine(start, before_lane<Op>(scanned));
      if (has_warp) of_warps[threadIdx.x] = before;
    }
    __syncthreads();
    return of_warps[warp_index()];
  }

 private:
  enum State : unsigned { nothing, own, complete };
  /// A slot has a cache line to itself, as many blocks poll it.
  static constexpr int slot_words = 16, halves = sizeof(Value) / 4;
  using Halves = Pack<unsigned, halves>;

  OROCHI_INLINE Count* slot(unsigned tile) const { return slots_ + (Count(tile) + 1) * slot_words; }

  OROCHI_INLINE void tell(State state, Value value) const {
    if (lane_index() != 0) return;
    for (int i = 0; i < halves; ++i)
      post(slot(tile_) + i, Count(state) << 32 | detail::bit_cast<Halves>(value).items[i]);
  }

  /// Halves of two different tellings count as nothing.
  OROCHI_INLINE State hear(unsigned tile, Value& value) const {
    Count words[halves];
    Halves heard;
    for (int i = 0; i < halves; ++i) heard.items[i] = unsigned(words[i] = peek(slot(tile) + i));
    value = detail::bit_cast<Value>(heard);
    return words[0] >> 32 == words[halves - 1] >> 32 ? State(words[0] >> 32) : nothing;
  }

  /// Each lane listens to one earlier tile, the nearest first.
  OROCHI_INLINE Value look_back() const {
    Value before = Op::identity();
    for (unsigned end = tile_;;) {
      Value value = Op::identity();
      const State state = lane_index() < end ? hear(end - 1 - lane_index(), value) : complete;
      const lane_mask completed = vote(state == complete), needed = completed ^ (completed - 1);
      if ((vote(state == nothing) & needed) != 0) continue;
      before = Op::combine(warp_reduce<Op>(needed >> lane_index() & 1 ? value : Op::identity()), before);
      if (completed != 0) return before;
      end -= lanes;
    }
  }

  Count* slots_;
  unsigned tile_;
};

}  // namespace algorithms
}  // namespace orochi
