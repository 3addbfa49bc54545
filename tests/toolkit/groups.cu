#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "probe.h"

namespace cg = cooperative_groups;

struct Pair {
  int first;
  double second;
};

template <class Group>
__device__ void use_any(Probe& probe, const Group& group, int number) {
  int are_same;
  EXACT(group.thread_rank(), group.size(), group.num_threads(), group.shfl(number, 1));
  EXACT(group.shfl_up(number, 1), group.shfl_down(number, 1), group.shfl(Pair{1, number * 0.5}, 1).second);
  EXACT(group.any(number > 400) != 0, group.all(number > -400) != 0, group.ballot(number & 1));
  EXACT(group.match_any(number & 3), group.match_all(7, are_same));
  EXACT(are_same != 0);
  EXACT(cg::reduce(group, number, cg::plus<int>()), cg::reduce(group, number, cg::less<int>()));
  EXACT(cg::reduce(group, number * 0.5f, cg::greater<float>()),
        cg::reduce(group, number, cg::bit_xor<int>()));
  EXACT(cg::inclusive_scan(group, number), cg::exclusive_scan(group, number));
  EXACT(cg::inclusive_scan(group, number, [](int a, int b) { return a | b; }));
  group.sync();
}

PROBE_KERNEL {
  const cg::thread_block block = cg::this_thread_block();
  const cg::grid_group grid = cg::this_grid();
  EXACT(block.thread_rank(), block.size(), block.group_index().x, block.thread_index().x,
        block.dim_threads().x);
  EXACT(grid.thread_rank(), grid.size(), grid.num_blocks(), grid.block_rank(), cg::this_thread().size());

  const auto warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  EXACT(warp.meta_group_rank(), warp.meta_group_size(), eight.meta_group_rank(), eight.meta_group_size());
  EXACT(warp.shfl_xor(number, 5), eight.shfl_xor(number * 1.5, 3));
  use_any(probe, warp, number);
  use_any(probe, eight, number);
  use_any(probe, cg::binary_partition(warp, rank % 3 == 0), number);
  use_any(probe, cg::labeled_partition(warp, rank % 5), number);
  const cg::thread_group four = cg::tiled_partition(block, 4);
  EXACT(four.thread_rank(), four.size());

  __shared__ cg::block_tile_memory<128> room;
  const auto large = cg::tiled_partition<64>(cg::this_thread_block(room));
  EXACT(large.thread_rank(), large.meta_group_rank(), large.shfl(number, 40), large.any(number > 490) != 0);
  EXACT(cg::reduce(large, number, cg::plus<int>()), cg::inclusive_scan(large, number),
        cg::exclusive_scan(large, number));

  __shared__ int total, from[128], to[128];
  if (rank == 0) total = 0;
  from[rank] = number;
  cg::sync(block);
  cg::reduce_update_async(warp, cuda::atomic_ref<int, cuda::thread_scope_block>(total), number,
                          cg::plus<int>());
  cg::memcpy_async(block, to, from, sizeof to);
  cg::wait(block);
  EXACT(total, to[127 - rank], cg::invoke_one_broadcast(warp, [] { return 9; }));

#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (rank == 0) init(&barrier, block.size());
  from[rank] = -number;
  block.sync();
  cuda::memcpy_async(block, to, from, sizeof to, barrier);
  barrier.arrive_and_wait();
  EXACT(to[rank ^ 77]);
}
