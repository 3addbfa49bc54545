// CUB's reductions and scans within a block: each warp's by shuffles, then one barrier. Every algorithm is
// this one.
#pragma once

#include <orochi/cub_warp.h>

// clang-format off
namespace cub {

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS, BLOCK_REDUCE_WARP_REDUCTIONS_NONDETERMINISTIC };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

namespace details {

template <class Value, int Threads>
struct Block {
  static constexpr int width = OROCHI_WARP_SIZE, warps = (Threads + width - 1) / width;
  struct TempStorage { orochi::detail::Slots<Value, warps + 1> totals; };

  OROCHI_INLINE Block() : storage(own_storage()) {}
  OROCHI_INLINE Block(TempStorage& given) : storage(given) {}
  static OROCHI_INLINE TempStorage& own_storage() { __shared__ TempStorage own; return own; }
  static OROCHI_INLINE int rank() { return orochi::detail::rank_in_block(); }
  /// Of the first `count` threads, those in this warp.
  static OROCHI_INLINE int lanes_of(int count) { return cuda::std::clamp(count - rank() / width * width, 0, +width); }
  static OROCHI_INLINE Lanes<width> lanes() { return Lanes<width>(lanes_of(Threads)); }

  TempStorage& storage;
};

}  // namespace details

template <class Value, int Width, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Height = 1, int Depth = 1>
class BlockReduce : details::Block<Value, Width * Height * Depth> {
  static constexpr int threads = Width * Height * Depth;
  using Base = details::Block<Value, threads>;

 public:
  using Base::Base;
  using typename Base::TempStorage;

  /// The result is in the first thread.
  template <class Combine> OROCHI_INLINE Value Reduce(Value value, Combine combine, int valid = threads) {
    valid = valid < threads ? valid : threads;
    value = Base::lanes().reduce(value, combine, Base::lanes_of(valid));
    if (LaneId() == 0) this->storage.totals[Base::rank() / Base::width] = value;
    __syncthreads();
    for (int warp = 1; Base::rank() == 0 && warp * Base::width < valid; ++warp) value = combine(value, this->storage.totals[warp]);
    return value;
  }
  template <int Count, class Combine> OROCHI_INLINE Value Reduce(const Value (&items)[Count], Combine combine) { return Reduce(details::reduce_items(items, combine), combine); }
  OROCHI_INLINE Value Sum(Value value, int valid = threads) { return Reduce(value, cub::Sum(), valid); }
  template <int Count> OROCHI_INLINE Value Sum(const Value (&items)[Count]) { return Reduce(items, cub::Sum()); }
};

template <class Value, int Width, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Height = 1, int Depth = 1>
class BlockScan : details::Block<Value, Width * Height * Depth> {
  static constexpr int threads = Width * Height * Depth;
  using Base = details::Block<Value, threads>;
  template <class Combine> using IfCallable = cuda::std::enable_if_t<cuda::std::is_invocable_v<Combine&, Value&, Value&>>;

  /// `last` is nothing, the place for the total of the inputs, or what gives the block's prefix from that total.
  template <bool IsInclusive, int Count, class Combine, class... Last>
  OROCHI_INLINE void scan(const Value (&in)[Count], Value (&out)[Count], const Value* initial, Combine& combine, Last&... last) {
    const Value scanned = Base::lanes().scan(details::reduce_items(in, combine), combine);
    const int own = Base::rank() / Base::width;
    if (int(LaneId()) == Base::lanes_of(threads) - 1) this->storage.totals[own] = scanned;
    Value prefix = Base::lanes().previous(scanned);
    bool has_prefix = LaneId() != 0;
    const auto put_before = [&](const Value& earlier) { prefix = has_prefix ? Value(combine(earlier, prefix)) : earlier, has_prefix = true; };
    __syncthreads();
    Value total = this->storage.totals[0];
    for (int warp = 1; warp < Base::warps; ++warp) {
      if (warp == own) put_before(total);
      total = combine(total, this->storage.totals[warp]);
    }
    if (initial) put_before(*initial);
    if constexpr ((cuda::std::is_same_v<Last, Value> && ...)) {
      ((last = total), ...);
    } else {
      if (own == 0) {
        const Value given = (last(total), ...);
        if (Base::rank() == 0) this->storage.totals[Base::warps] = given;
      }
      __syncthreads();
      put_before(this->storage.totals[Base::warps]);
    }
    for (int i = 0; i < Count; ++i, has_prefix = true) {
      const Value next = has_prefix ? Value(combine(prefix, in[i])) : in[i];
      out[i] = IsInclusive ? next : prefix;
      prefix = next;
    }
  }
  template <bool IsInclusive, class Combine, class... Last>
  OROCHI_INLINE void scan(Value in, Value& out, const Value* initial, Combine& combine, Last&... last) {
    Value items[1] = {in};
    scan<IsInclusive>(items, items, initial, combine, last...);
    out = items[0];
  }

 public:
  using Base::Base;
  using typename Base::TempStorage;

#define OROCHI_EACH(name, is_inclusive)                                                                             \
  template <class In, class Out, class Combine, class... Last, class = IfCallable<Combine>>                         \
  OROCHI_INLINE void name##Scan(const In& in, Out& out, Combine combine, Last&... last) { scan<is_inclusive>(in, out, nullptr, combine, last...); } \
  template <class In, class Out, class Combine, class... Last, class = IfCallable<Combine>>                         \
  OROCHI_INLINE void name##Scan(const In& in, Out& out, Value initial, Combine combine, Last&... last) { scan<is_inclusive>(in, out, &initial, combine, last...); }
  OROCHI_EACH(Inclusive, true) OROCHI_EACH(Exclusive, false)
#undef OROCHI_EACH
  template <class In, class Out, class... Last> OROCHI_INLINE void InclusiveSum(const In& in, Out& out, Last&... last) { InclusiveScan(in, out, Sum(), last...); }
  template <class In, class Out, class... Last> OROCHI_INLINE void ExclusiveSum(const In& in, Out& out, Last&... last) { ExclusiveScan(in, out, Value(), Sum(), last...); }
};

}  // namespace cub
// clang-format on
