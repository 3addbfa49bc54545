#include <cub/block/block_exchange.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_exchange.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_store.cuh>

#include "probe.h"

__device__ int memory[256];

template <cub::BlockLoadAlgorithm In, cub::BlockStoreAlgorithm Out>
__device__ void load_and_store(Probe& probe, int rank) {
  using Load = cub::BlockLoad<int, 128, 2, In>;
  using Store = cub::BlockStore<int, 128, 2, Out>;
  __shared__ typename Load::TempStorage for_load;
  __shared__ typename Store::TempStorage for_store;
  int items[2];
  Load(for_load).Load(memory, items, 201, -1), __syncthreads();
  EXACT(items[0], items[1]);
  items[0] += rank;
  Store(for_store).Store(memory, items, 150), __syncthreads();
  EXACT(memory[rank], memory[128 + rank]), __syncthreads();
}

template <class Key>
__device__ void sort(Probe& probe, int rank, Key first, Key second) {
  using Sort = cub::BlockRadixSort<Key, 128, 2, int>;
  __shared__ typename Sort::TempStorage room;
  Key keys[2] = {first, second};
  int values[2] = {2 * rank, 2 * rank + 1};
  Sort(room).SortDescendingBlockedToStriped(keys, values), __syncthreads();
  EXACT(keys[0], keys[1], values[0], values[1]);
}

PROBE_KERNEL {
  memory[rank] = number, memory[128 + rank] = rank, __syncthreads();
  load_and_store<cub::BLOCK_LOAD_DIRECT, cub::BLOCK_STORE_STRIPED>(probe, rank);
  load_and_store<cub::BLOCK_LOAD_STRIPED, cub::BLOCK_STORE_WARP_TRANSPOSE>(probe, rank);
  load_and_store<cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_VECTORIZE>(probe, rank);

  int items[2];
  cub::LoadDirectStriped<128>(rank, memory, items);
  EXACT(items[0], items[1]);
  using Exchange = cub::BlockExchange<int, 128, 2>;
  __shared__ Exchange::TempStorage room;
  Exchange(room).StripedToBlocked(items, items), __syncthreads();
  EXACT(items[0], items[1]);
  int places[2] = {(rank * 14) % 256, (rank * 14 + 7) % 256};
  Exchange(room).ScatterToStriped(items, places), __syncthreads();
  EXACT(items[0], items[1]);

  using WarpLoad = cub::WarpLoad<int, 2, cub::WARP_LOAD_STRIPED, 16>;
  using WarpExchange = cub::WarpExchange<int, 2, 16>;
  using WarpStore = cub::WarpStore<int, 2, cub::WARP_STORE_TRANSPOSE, 16>;
  __shared__ WarpLoad::TempStorage for_load[8];
  __shared__ WarpExchange::TempStorage for_exchange[8];
  __shared__ WarpStore::TempStorage for_store[8];
  WarpLoad(for_load[rank / 16]).Load(memory + rank / 16 * 32, items);
  WarpExchange(for_exchange[rank / 16]).BlockedToStriped(items, items), __syncthreads();
  EXACT(items[0], items[1]);
  WarpStore(for_store[rank / 16]).Store(memory + rank / 16 * 32, items), __syncthreads();
  EXACT(memory[rank], memory[128 + rank]);

  sort<signed char>(probe, rank, number % 9, -rank);
  sort<float>(probe, rank, number / 8 * 0.25f, rank % 2 ? -0.0f : 0.0f);
  unsigned keys[2] = {unsigned(number), unsigned(rank * 37)};
  cub::BlockRadixSort<unsigned, 128, 2>().Sort(keys, 2, 9);
  EXACT(keys[0], keys[1]);
}
