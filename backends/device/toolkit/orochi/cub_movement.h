// CUB's loads, stores and exchanges. A load or a store goes straight to each item's place, whatever its
// algorithm.
#pragma once

#include <orochi/cub_warp.h>

// clang-format off
namespace cub {

enum BlockLoadAlgorithm { BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED };
enum BlockStoreAlgorithm { BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED };
enum WarpLoadAlgorithm { WARP_LOAD_DIRECT, WARP_LOAD_STRIPED, WARP_LOAD_VECTORIZE, WARP_LOAD_TRANSPOSE };
enum WarpStoreAlgorithm { WARP_STORE_DIRECT, WARP_STORE_STRIPED, WARP_STORE_VECTORIZE, WARP_STORE_TRANSPOSE };
enum WarpExchangeAlgorithm { WARP_EXCHANGE_SMEM, WARP_EXCHANGE_SHUFFLE };

namespace details {

/// Items are striped over each run of `Stripe` threads. With runs of 1 they are blocked.
template <int Stripe, int Count> OROCHI_INLINE int place(int rank, int item) { return rank / Stripe * Stripe * Count + item * Stripe + rank % Stripe; }

template <int Stripe, class From, class Value, int Count, class... Default>
OROCHI_INLINE void load(int rank, From from, Value (&items)[Count], int valid = 0x7fffffff, Default... otherwise) {
  for (int i = 0; i < Count; ++i) {
    if (place<Stripe, Count>(rank, i) < valid) items[i] = from[place<Stripe, Count>(rank, i)];
    else ((items[i] = otherwise), ...);
  }
}
template <int Stripe, class To, class Value, int Count>
OROCHI_INLINE void store(int rank, To to, Value (&items)[Count], int valid = 0x7fffffff) {
  for (int i = 0; i < Count; ++i) {
    if (place<Stripe, Count>(rank, i) < valid) to[place<Stripe, Count>(rank, i)] = items[i];
  }
}

template <int Threads, bool IsWarp>
struct Team {
  static OROCHI_INLINE int rank() { return orochi::detail::rank_in_block() % Threads; }
  static OROCHI_INLINE void sync() { if constexpr (IsWarp) Lanes<Threads>::sync(); else __syncthreads(); }
};

/// One that transposes through shared memory has a barrier, which a source may have come to rely on.
template <class Value, int Count, int Threads, bool IsWarp, int Algorithm>
struct Mover {
  struct TempStorage {};
  Mover() = default;
  OROCHI_INLINE Mover(TempStorage&) {}
  template <class From, class... Rest> OROCHI_INLINE void Load(From from, Value (&items)[Count], Rest... rest) {
    details::load<stripe>(Team<Threads, IsWarp>::rank(), from, items, rest...);
    if (Algorithm == BLOCK_LOAD_TRANSPOSE) Team<Threads, IsWarp>::sync();
  }
  template <class To, class... Rest> OROCHI_INLINE void Store(To to, Value (&items)[Count], Rest... rest) {
    if (Algorithm == BLOCK_LOAD_TRANSPOSE) Team<Threads, IsWarp>::sync();
    details::store<stripe>(Team<Threads, IsWarp>::rank(), to, items, rest...);
  }
  static constexpr int stripe = Algorithm == BLOCK_LOAD_STRIPED ? Threads : 1;
};

template <class Value, int Count, int Threads, bool IsWarp>
class Exchange {
  using Own = Team<Threads, IsWarp>;
  static constexpr int warp = Threads < OROCHI_WARP_SIZE ? Threads : OROCHI_WARP_SIZE;

 public:
  struct TempStorage { orochi::detail::Slots<Value, Count * Threads> slots; };
  OROCHI_INLINE Exchange() : storage_(own_storage()) {}
  OROCHI_INLINE Exchange(TempStorage& storage) : storage_(storage) {}

#define OROCHI_EACH(name, from, to)                                                                       \
  template <class Out> OROCHI_INLINE void name(const Value (&in)[Count], Out (&out)[Count]) {             \
    move<to>(in, out, [](int i) { return place<from, Count>(Own::rank(), i); });                          \
  }                                                                                                       \
  OROCHI_INLINE void name(Value (&items)[Count]) { name(items, items); }
  OROCHI_EACH(BlockedToStriped, 1, Threads) OROCHI_EACH(StripedToBlocked, Threads, 1)
  OROCHI_EACH(BlockedToWarpStriped, 1, warp) OROCHI_EACH(WarpStripedToBlocked, warp, 1)
#undef OROCHI_EACH
#define OROCHI_EACH(name, to)                                                                             \
  template <class Out, class Rank> OROCHI_INLINE void name(const Value (&in)[Count], Out (&out)[Count], const Rank (&ranks)[Count]) { \
    move<to>(in, out, [&](int i) { return int(ranks[i]); });                                              \
  }                                                                                                       \
  template <class Rank> OROCHI_INLINE void name(Value (&items)[Count], const Rank (&ranks)[Count]) { name(items, items, ranks); }
  OROCHI_EACH(ScatterToBlocked, 1) OROCHI_EACH(ScatterToStriped, Threads) OROCHI_EACH(ScatterToStripedGuarded, Threads)
#undef OROCHI_EACH
  template <class Out, class Rank, class Flag>
  OROCHI_INLINE void ScatterToStripedFlagged(const Value (&in)[Count], Out (&out)[Count], const Rank (&ranks)[Count], const Flag (&is_valid)[Count]) {
    move<Threads>(in, out, [&](int i) { return is_valid[i] ? int(ranks[i]) : -1; });
  }
  template <class Rank, class Flag> OROCHI_INLINE void ScatterToStripedFlagged(Value (&items)[Count], const Rank (&ranks)[Count], const Flag (&is_valid)[Count]) {
    ScatterToStripedFlagged(items, items, ranks, is_valid);
  }

 private:
  static OROCHI_INLINE TempStorage& own_storage() { __shared__ TempStorage own; return own; }
  template <int Stripe, class Out, class Place> OROCHI_INLINE void move(const Value (&in)[Count], Out (&out)[Count], Place place_of) {
    for (int i = 0; i < Count; ++i) {
      if (place_of(i) >= 0) storage_.slots[place_of(i)] = in[i];
    }
    Own::sync();
    details::load<Stripe>(Own::rank(), &storage_.slots[0], out);
    if (IsWarp) Own::sync();
  }
  TempStorage& storage_;
};

}  // namespace details

#define OROCHI_EACH(name, function, Head, stripe) \
  template <Head class... Rest> OROCHI_INLINE void name(int rank, Rest&&... rest) { details::function<stripe>(rank, rest...); }
#define OROCHI_STRIPED int Threads,
OROCHI_EACH(LoadDirectBlocked, load, , 1) OROCHI_EACH(LoadDirectBlockedVectorized, load, , 1)
OROCHI_EACH(LoadDirectStriped, load, OROCHI_STRIPED, Threads) OROCHI_EACH(LoadDirectWarpStriped, load, , OROCHI_WARP_SIZE)
OROCHI_EACH(StoreDirectBlocked, store, , 1) OROCHI_EACH(StoreDirectBlockedVectorized, store, , 1)
OROCHI_EACH(StoreDirectStriped, store, OROCHI_STRIPED, Threads) OROCHI_EACH(StoreDirectWarpStriped, store, , OROCHI_WARP_SIZE)
#undef OROCHI_STRIPED
#undef OROCHI_EACH

template <class Value, int Width, int Count, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int Height = 1, int Depth = 1>
using BlockLoad = details::Mover<Value, Count, Width * Height * Depth, false, Algorithm>;
template <class Value, int Width, int Count, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int Height = 1, int Depth = 1>
using BlockStore = details::Mover<Value, Count, Width * Height * Depth, false, Algorithm>;
template <class Value, int Count, WarpLoadAlgorithm Algorithm = WARP_LOAD_DIRECT, int Width = OROCHI_WARP_SIZE>
using WarpLoad = details::Mover<Value, Count, Width, true, Algorithm>;
template <class Value, int Count, WarpStoreAlgorithm Algorithm = WARP_STORE_DIRECT, int Width = OROCHI_WARP_SIZE>
using WarpStore = details::Mover<Value, Count, Width, true, Algorithm>;
template <class Value, int Width, int Count, bool IsTimeSliced = false, int Height = 1, int Depth = 1>
using BlockExchange = details::Exchange<Value, Count, Width * Height * Depth, false>;
template <class Value, int Count, int Width = OROCHI_WARP_SIZE, WarpExchangeAlgorithm = WARP_EXCHANGE_SMEM>
using WarpExchange = details::Exchange<Value, Count, Width, true>;

}  // namespace cub
// clang-format on
