#include <cub/cub.cuh>

#include "probe.h"

struct Larger {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};
// The later of two maps x -> scale * x + shift after the earlier, so the order matters.
struct Map {
  unsigned scale, shift;
};
struct Then {
  __device__ Map operator()(Map a, Map b) const { return {a.scale * b.scale, a.shift * b.scale + b.shift}; }
};
struct Running {
  __device__ int operator()(int total) { return (sum += total) - total; }
  int sum;
};

template <int Width>
__device__ void in_warps(Probe& probe, int rank, int number) {
  using Reduce = cub::WarpReduce<int, Width>;
  using Scan = cub::WarpScan<int, Width>;
  __shared__ typename Reduce::TempStorage for_reduce[128 / Width];
  __shared__ typename Scan::TempStorage for_scan[128 / Width];
  Reduce reduce(for_reduce[rank / Width]);
  Scan scan(for_scan[rank / Width]);
  const int is_first = rank % Width == 0, is_head = is_first || number % 3 == 0;
  EXACT(is_first * reduce.Sum(number), is_first * reduce.Sum(number, 5),
        is_first * reduce.Reduce(number, Larger()));
  EXACT(is_head * reduce.HeadSegmentedSum(number, is_head),
        is_first * reduce.TailSegmentedSum(number, number % 3 == 0));
  int inclusive, exclusive, total;
  scan.InclusiveSum(number, inclusive, total);
  scan.ExclusiveSum(number, exclusive);
  EXACT(inclusive, exclusive, total, scan.Broadcast(number, 3));
  scan.ExclusiveScan(number, exclusive, 100, Larger(), total);
  EXACT(exclusive, total);
  scan.Scan(number, inclusive, exclusive, -100, Larger());
  EXACT(inclusive, exclusive);
}

PROBE_KERNEL {
  in_warps<32>(probe, rank, number);
  in_warps<8>(probe, rank, number);

  using Reduce = cub::BlockReduce<int, 128>;
  using Scan = cub::BlockScan<int, 128, cub::BLOCK_SCAN_WARP_SCANS>;
  using MapScan = cub::BlockScan<Map, 128>;
  __shared__ union {
    Reduce::TempStorage reduce;
    Scan::TempStorage scan;
    MapScan::TempStorage maps;
  } room;
  int items[3] = {number, rank, -number / 2}, out[3], one, total;
  const int is_first = rank == 0;
  EXACT(is_first * Reduce(room.reduce).Sum(number)), __syncthreads();
  EXACT(is_first * Reduce(room.reduce).Sum(number, 70)), __syncthreads();
  EXACT(is_first * Reduce(room.reduce).Reduce(items, Larger())), __syncthreads();
  const auto best =
      cub::BlockReduce<cub::KeyValuePair<int, int>, 128>().Reduce({rank, number}, cub::ArgMax());
  EXACT(is_first * best.key, is_first * best.value), __syncthreads();

  Scan(room.scan).ExclusiveSum(number, one, total), __syncthreads();
  EXACT(one, total);
  Scan(room.scan).InclusiveSum(items, out), __syncthreads();
  EXACT(out[0], out[1], out[2]);
  Scan(room.scan).ExclusiveScan(items, out, 17, Larger(), total), __syncthreads();
  EXACT(out[0], out[1], out[2], total);
  Running running{1000};
  for (int tile = 0; tile < 2; ++tile) {
    Scan(room.scan).ExclusiveSum(items, out, running), __syncthreads();
    EXACT(out[0], out[2]);
  }
  Map map{unsigned(number) | 1, unsigned(rank)};
  MapScan(room.maps).InclusiveScan(map, map, Then());
  EXACT(map.scale, map.shift);
}
