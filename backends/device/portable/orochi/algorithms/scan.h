// Scans, reductions and selections on a GPU. Each reads its input once.
#pragma once

#include <orochi/algorithms/tiles.h>

namespace orochi {
namespace algorithms {

template <class Op, class Bits, int Size>
OROCHI_INLINE typename Op::Value fold(const Pack<Bits, Size>& pack) {
  typename Op::Value value = Op::Number::decode(pack.items[0]);
#pragma unroll
  for (int i = 1; i < Size; ++i) value = Op::combine(value, Op::Number::decode(pack.items[i]));
  return value;
}

/// A thread's elements, in accesses of up to 16 bytes.
template <class Bits, int Items>
struct Packed {
  static constexpr int size = sizeof(Bits) == 1 ? 8 : 16 / sizeof(Bits), count = Items / size;
  Pack<Bits, size> packs[count];
};

template <class Op, int Threads, int Items, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks)
    scan(const void* x, long long x_stride, void* out, long long out_stride, Count count, bool exclusive,
         Count* slots) {
  using Number = typename Op::Number;
  using Bits = typename Number::Bits;
  using Value = typename Op::Value;
  using Held = Packed<Bits, Items>;
  const Chain<Op> chain(slots);
  const Tile<Threads * Items> tile(chain.tile(), count);
  const unsigned own = warp_index() * lanes * Items + lane_index() * Held::size, step = lanes * Held::size;
  Held held;
  tile.load_packs(Line<Bits>(x, x_stride), own, step, Bits(), held.packs);

  Value before[Held::count], total = Op::identity();
#pragma unroll
  for (int i = 0; i < Held::count; ++i) {
    const Value scanned = warp_scan<Op>(fold<Op>(held.packs[i]));
    before[i] = Op::combine(total, before_lane<Op>(scanned));
    total = Op::combine(total, of_last_lane(scanned));
  }
  const Value start = chain.template before_warp<Threads>(total, exclusive ? Op::start() : Op::identity());

  const bool is_whole = tile.moves_whole(Line<Bits>(out, out_stride), held.packs[0]);
  const Line<Bits> to = Line<Bits>(out, out_stride).from(tile.first + own);
#pragma unroll
  for (int i = 0; i < Held::count; ++i) {
    auto& pack = held.packs[i];
    Value running = Op::combine(start, before[i]);
#pragma unroll
    for (Bits& item : pack.items) {
      const Value next = Op::combine(running, Number::decode(item));
      item = Number::encode(exclusive ? running : next);
      running = next;
    }
    if (is_whole) *reinterpret_cast<Pack<Bits, Held::size>*>(to.dense() + i * step) = pack;
  }
  if (is_whole) return;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const unsigned at = i / Held::size * step + i % Held::size;
    if (own + at < tile.size) to[at] = held.packs[i / Held::size].items[i % Held::size];
  }
}

/// The result is that of the first warp.
template <class Op, int Threads>
OROCHI_INLINE typename Op::Value block_reduce(typename Op::Value value) {
  __shared__ typename Op::Value of_warps[Threads / lanes];
  value = warp_reduce<Op>(value);
  if (lane_index() == 0) of_warps[warp_index()] = value;
  __syncthreads();
  return warp_reduce<Op>(threadIdx.x < Threads / lanes ? of_warps[threadIdx.x] : Op::identity());
}

/// The order of the operations follows from the count and the grid alone. A lone block gives the result.
template <class Op, int Threads, int Items, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks)
    reduce(const void* x, long long x_stride, Count count, void* out) {
  using Bits = typename Op::Number::Bits;
  using Held = Packed<Bits, Items>;
  typename Op::Value value = Op::start();
  for (Count index = blockIdx.x; index * (Threads * Items) < count; index += gridDim.x) {
    Held held;
    Tile<Threads * Items>(index, count)
        .load_packs(Line<Bits>(x, x_stride), threadIdx.x * Held::size, Threads * Held::size,
                    Op::Number::encode(Op::start()), held.packs);
#pragma unroll
    for (const auto& pack : held.packs) value = Op::combine(value, fold<Op>(pack));
  }
  value = block_reduce<Op, Threads>(value);
  if (threadIdx.x != 0) return;
  if (gridDim.x == 1) {
    *static_cast<Bits*>(out) = Op::Number::encode(value);
  } else {
    static_cast<typename Op::Value*>(out)[blockIdx.x] = value;
  }
}

template <class Op, int Threads>
__global__ void __launch_bounds__(Threads) reduce_blocks(const void* of_blocks, unsigned count, void* out) {
  typename Op::Value value = Op::identity();
  for (unsigned i = threadIdx.x; i < count; i += Threads)
    value = Op::combine(value, static_cast<const typename Op::Value*>(of_blocks)[i]);
  value = block_reduce<Op, Threads>(value);
  if (threadIdx.x == 0) *static_cast<typename Op::Number::Bits*>(out) = Op::Number::encode(value);
}

template <class Bits, class Index, int Threads, int Items, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks)
    select(const void* x, long long x_stride, const void* flags, long long flags_stride, void* out,
           long long out_stride, Count count, void* selected, Count* slots) {
  static_assert(Items <= 32, "a thread's flags must fit one word");
  const Chain<Sum<Integer<Index, Index>>> chain(slots);
  const Tile<Threads * Items> tile(chain.tile(), count);
  const unsigned own = warp_index() * lanes * Items + lane_index();
  unsigned char bytes[Items];
  tile.load_striped(Line<unsigned char>(flags, flags_stride), own, bytes);
  unsigned chosen = 0;
#pragma unroll
  for (int i = 0; i < Items; ++i) chosen |= unsigned(bytes[i] != 0) << i;

  // These arrive while the block looks back.
  Bits items[Items];
  tile.load_striped(Line<Bits>(x, x_stride), own, items);
  const unsigned total = warp_reduce<Sum<Integer<unsigned, unsigned>>>(unsigned(__popc(chosen)));
  const Index start = chain.template before_warp<Threads>(total, 0);
  if (chain.tile() == gridDim.x - 1 && threadIdx.x == Threads - 1)
    *static_cast<Count*>(selected) = start + total;

  const Line<Bits> to = Line<Bits>(out, out_stride).from(start);
  unsigned placed = 0;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const bool is_chosen = chosen >> i & 1;
    const lane_mask row = vote(is_chosen);
    if (is_chosen) to[placed + count_lanes(row & lower_lanes())] = items[i];
    placed += count_lanes(row);
  }
}

}  // namespace algorithms
}  // namespace orochi
