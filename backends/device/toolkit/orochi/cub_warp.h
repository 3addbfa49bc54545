// CUB's small types, and its reductions and scans within a warp.
#pragma once

#include <orochi/shuffles.h>

#include <cuda/std/limits>
#include <cuda/std/utility>

#define CUB_VERSION 300000
#define CUB_PTX_WARP_THREADS OROCHI_WARP_SIZE

// clang-format off
namespace cub {

struct NullType {};
template <int Value> struct Int2Type { enum { VALUE = Value }; };
template <class Key, class Value> struct KeyValuePair {
  KeyValuePair() = default;
  OROCHI_INLINE KeyValuePair(const Key& k, const Value& v) : key(k), value(v) {}
  Key key;
  Value value;
};
template <class Type> struct Uninitialized {
  OROCHI_INLINE Type& Alias() { return slots[0]; }
  orochi::detail::Slots<Type, 1> slots;
};

using Sum = cuda::std::plus<>;
using Max = cuda::maximum<>;
using Min = cuda::minimum<>;
using Equality = cuda::std::equal_to<>;
using Inequality = cuda::std::not_equal_to<>;
#define OROCHI_EACH(name, symbol)                                                               \
  struct name {                                                                                 \
    template <class Pair> OROCHI_INLINE Pair operator()(const Pair& a, const Pair& b) const {   \
      return b.value symbol a.value || (a.value == b.value && b.key < a.key) ? b : a;           \
    }                                                                                           \
  };
OROCHI_EACH(ArgMax, >) OROCHI_EACH(ArgMin, <)
#undef OROCHI_EACH

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };
template <CacheLoadModifier How, class Value> OROCHI_INLINE Value ThreadLoad(const Value* from) {
  return How == LOAD_CG || How == LOAD_CV || How == LOAD_VOLATILE ? __ldcv(from) : *from;
}
template <CacheStoreModifier How, class Value> OROCHI_INLINE void ThreadStore(Value* to, Value value) {
  if (How == STORE_WT || How == STORE_VOLATILE) __stwt(to, value); else *to = value;
}

OROCHI_INLINE unsigned LaneId() { return orochi::detail::own_lane(); }
OROCHI_INLINE int RowMajorTid(int, int, int) { return orochi::detail::rank_in_block(); }
template <int Width, class Value> OROCHI_INLINE Value ShuffleIndex(Value value, int source, orochi::detail::Mask mask) {
  return orochi::detail::from_lane(mask.lanes, value, LaneId() / Width * Width + source % Width);
}
template <int Width, class Value> OROCHI_INLINE Value ShuffleUp(Value value, int by, int first, orochi::detail::Mask mask) {
  const int own = LaneId() % Width;
  return cub::ShuffleIndex<Width>(value, own - by >= first ? own - by : own, mask);
}
template <int Width, class Value> OROCHI_INLINE Value ShuffleDown(Value value, int by, int last, orochi::detail::Mask mask) {
  const int own = LaneId() % Width;
  return cub::ShuffleIndex<Width>(value, own + by <= last ? own + by : own, mask);
}

namespace details {

/// A logical warp. One whose size is no power of two is the first lanes of the real one.
template <int Width>
struct Lanes {
  static_assert(Width >= 1 && Width <= OROCHI_WARP_SIZE, "a logical warp cannot be wider than the real one");
  static OROCHI_INLINE int rank() { return LaneId() % Width; }
  static OROCHI_INLINE int start() { return LaneId() - rank(); }
  static OROCHI_INLINE void sync() { __syncwarp(orochi::detail::run_of_lanes(start(), Width)); }

  /// Among the first `count` of them.
  OROCHI_INLINE explicit Lanes(int count = Width) : mask(orochi::detail::run_of_lanes(start(), count)) {}
  template <class Value> OROCHI_INLINE Value from(Value value, int source) const { return orochi::detail::from_lane(mask, value, start() + source); }

  /// Of the values from this lane up to `end`.
  template <class Value, class Combine> OROCHI_INLINE Value reduce(Value value, Combine& combine, int end) const {
    for (int step = 1; step < Width; step *= 2) {
      const bool has_later = rank() + step < end;
      const Value later = from(value, rank() + (has_later ? step : 0));
      if (has_later) value = combine(value, later);
    }
    return value;
  }
  template <class Value, class Combine> OROCHI_INLINE Value scan(Value value, Combine& combine) const {
    for (int step = 1; step < Width; step *= 2) {
      const Value earlier = from(value, rank() - (rank() >= step ? step : 0));
      if (rank() >= step) value = combine(earlier, value);
    }
    return value;
  }
  template <class Value> OROCHI_INLINE Value previous(Value value) const { return from(value, rank() - (rank() != 0)); }

  orochi::lane_mask mask;
};

template <class Value, int Count, class Combine> OROCHI_INLINE Value reduce_items(const Value (&items)[Count], Combine& combine) {
  Value total = items[0];
  for (int i = 1; i < Count; ++i) total = combine(total, items[i]);
  return total;
}

}  // namespace details

template <class Value, int Width = OROCHI_WARP_SIZE>
class WarpReduce {
  using Lanes = details::Lanes<Width>;

 public:
  struct TempStorage {};
  OROCHI_INLINE WarpReduce(TempStorage&) {}
  template <class Combine> OROCHI_INLINE Value Reduce(Value value, Combine combine, int valid = Width) { return Lanes().reduce(value, combine, valid < Width ? valid : Width); }
  template <int Count, class Combine> OROCHI_INLINE Value Reduce(const Value (&items)[Count], Combine combine) { return Reduce(details::reduce_items(items, combine), combine); }
  template <class Flag, class Combine> OROCHI_INLINE Value HeadSegmentedReduce(Value value, Flag is_head, Combine combine) { return up_to(value, votes(bool(is_head)) >> 1, combine); }
  template <class Flag, class Combine> OROCHI_INLINE Value TailSegmentedReduce(Value value, Flag is_tail, Combine combine) { return up_to(value, votes(bool(is_tail)), combine); }
#define OROCHI_EACH(name)                                                                                                 \
  OROCHI_INLINE Value name(Value value, int valid = Width) { return Reduce(value, cub::name(), valid); }                  \
  template <int Count> OROCHI_INLINE Value name(const Value (&items)[Count]) { return Reduce(items, cub::name()); }
  OROCHI_EACH(Sum) OROCHI_EACH(Min) OROCHI_EACH(Max)
#undef OROCHI_EACH
  template <class Flag> OROCHI_INLINE Value HeadSegmentedSum(Value value, Flag is_head) { return HeadSegmentedReduce(value, is_head, cub::Sum()); }
  template <class Flag> OROCHI_INLINE Value TailSegmentedSum(Value value, Flag is_tail) { return TailSegmentedReduce(value, is_tail, cub::Sum()); }

 private:
  static OROCHI_INLINE unsigned long long votes(bool vote) { return __ballot_sync(Lanes().mask, vote) >> Lanes::start(); }
  template <class Combine> OROCHI_INLINE Value up_to(Value value, unsigned long long tails, Combine& combine) {
    return Lanes().reduce(value, combine, Lanes::rank() + 1 + __builtin_ctzll((tails | 1ull << (Width - 1)) >> Lanes::rank()));
  }
};

template <class Value, int Width = OROCHI_WARP_SIZE>
class WarpScan {
  using Lanes = details::Lanes<Width>;
  template <class Combine> using IfCallable = decltype(cuda::std::declval<Combine&>()(cuda::std::declval<Value&>(), cuda::std::declval<Value&>()));

 public:
  struct TempStorage {};
  OROCHI_INLINE WarpScan(TempStorage&) {}
  OROCHI_INLINE Value Broadcast(Value value, unsigned source) { return Lanes().from(value, source); }

  template <class Combine> OROCHI_INLINE void Scan(Value in, Value& inclusive, Value& exclusive, Combine combine) {
    inclusive = Lanes().scan(in, combine);
    exclusive = Lanes().previous(inclusive);
  }
  template <class Combine> OROCHI_INLINE void Scan(Value in, Value& inclusive, Value& exclusive, Value initial, Combine combine) {
    Scan(Lanes::rank() == 0 ? Value(combine(initial, in)) : in, inclusive, exclusive, combine);
    if (Lanes::rank() == 0) exclusive = initial;
  }
  // `total` is nothing, or the one place for that of the inputs.
#define OROCHI_EACH(name, output, is_exclusive)                                                                                        \
  template <class Combine, class... Total, class = IfCallable<Combine>> OROCHI_INLINE void name##Scan(Value in, Value& out, Combine combine, Total&... total) { \
    Value inclusive = in, exclusive = in;                                                                                  \
    Scan(in, inclusive, exclusive, combine);                                                                               \
    out = output;                                                                                                          \
    ((total = Broadcast(inclusive, Width - 1)), ...);                                                                      \
  }                                                                                                                        \
  template <class Combine, class... Total, class = IfCallable<Combine>> OROCHI_INLINE void name##Scan(Value in, Value& out, Value initial, Combine combine, Total&... total) { \
    name##Scan(in, out, combine, total...);                                                                                \
    out = is_exclusive && Lanes::rank() == 0 ? initial : Value(combine(initial, out));                                      \
  }
  OROCHI_EACH(Inclusive, inclusive, false) OROCHI_EACH(Exclusive, exclusive, true)
#undef OROCHI_EACH
  template <class... Total> OROCHI_INLINE void InclusiveSum(Value in, Value& out, Total&... total) { InclusiveScan(in, out, Sum(), total...); }
  template <class... Total> OROCHI_INLINE void ExclusiveSum(Value in, Value& out, Total&... total) { ExclusiveScan(in, out, Value(), Sum(), total...); }
};

}  // namespace cub
// clang-format on
