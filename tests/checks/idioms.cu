// Correct kernels that look like races. Each leaves in out[0] a number that the test knows.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda/atomic>
#include <cuda/barrier>

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS (gridDim.x * blockDim.x)

// Zeroed scratch arrays, each with an element for every thread.
#define IDIOM(name) __global__ void name(int* out, int* a, int* b)

IDIOM(same_value_from_all) {
  __shared__ int flag;
  flag = 5;
  *out = flag - 5 + THREADS;
}

IDIOM(compare_and_swap_loop) {
  int old = *out, assumed;
  do {
    assumed = old;
    old = atomicCAS(out, assumed, assumed + 1);
  } while (old != assumed);
}

IDIOM(look_before_atomic) {
  int own = (INDEX * 7) % THREADS + 1;
  if (own > *out) atomicMax(out, own);
}

IDIOM(half_atomics_beside_plain_stores) {
  __half* halves = reinterpret_cast<__half*>(a);
  if (INDEX == 0) halves[1] = __float2half(1);
  atomicAdd(&halves[0], __float2half(1));
  atomicAdd(out, 1);
}

IDIOM(last_block_all_threads_fence) {
  __shared__ bool is_last;
  a[INDEX] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(b, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (int i = threadIdx.x; i < THREADS; i += blockDim.x) atomicAdd(out, a[i]), a[i] = 0;
  if (threadIdx.x == 1) *b = 0;
}

IDIOM(last_block_one_thread_fences) {
  a[INDEX] = 1;
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicAdd(b, 1) == gridDim.x - 1;
  }
  if (!__syncthreads_or(is_last)) return;
  for (int i = threadIdx.x; i < THREADS; i += blockDim.x) atomicAdd(out, a[i]);
}

IDIOM(last_thread) {
  a[INDEX] = 1;
  __threadfence();
  if (atomicAdd(b, 1) != THREADS - 1) return;
  for (int i = 0; i < *b; ++i) *out += a[i];
}

IDIOM(look_back_with_fences) {
  volatile int* flags = b;
  int *own = a, *inclusive = a + gridDim.x;
  if (threadIdx.x != 0) return;
  int tile = atomicAdd(&b[gridDim.x], 1), sum = 0;
  own[tile] = blockDim.x;
  __threadfence();
  flags[tile] = 1;
  for (int before = tile - 1; before >= 0; --before) {
    int flag;
    while ((flag = flags[before]) == 0) {
    }
    __threadfence();
    // Now and then it looks further back, as it would if that block were not done.
    if (flag == 2 && before % 3 == 0) {
      sum += inclusive[before];
      break;
    }
    sum += own[before];
  }
  inclusive[tile] = sum + blockDim.x;
  __threadfence();
  flags[tile] = 2;
  if (tile == gridDim.x - 1) *out = inclusive[tile];
}

IDIOM(look_back_in_one_word) {
  volatile unsigned long long* status = reinterpret_cast<unsigned long long*>(a);
  if (threadIdx.x != 0) return;
  for (int tile; (tile = atomicAdd(b, 1)) < THREADS / 4;) {
    status[tile] = 1ull << 32 | 4;
    unsigned long long before = 2ull << 32;
    while (tile > 0 && (before = status[tile - 1]) >> 32 != 2) {
    }
    status[tile] = before + 4;
    if (tile == THREADS / 4 - 1) *out = int(before + 4);
    if (tile % 2 == 1 && blockIdx.x != gridDim.x - 1) break;
  }
}

IDIOM(flag_passed_on_by_shuffle) {
  int ready = 1, lane = threadIdx.x % warpSize;
  if (threadIdx.x >= warpSize) return;
  if (lane == 0 && blockIdx.x > 0)
    while ((ready = __ldcg(&b[blockIdx.x - 1])) == 0) {
    }
  __shfl_sync(OROCHI_FULL_MASK, ready, 0);
  a[INDEX] = (blockIdx.x > 0 ? a[INDEX - blockDim.x] : 0) + blockDim.x;
  __threadfence();
  __syncwarp();
  if (lane == 0) atomicExch(&b[blockIdx.x], 1);
  if (lane == 3 && blockIdx.x == gridDim.x - 1) *out = a[INDEX];
}

IDIOM(spin_lock) {
  while (atomicCAS(a, 0, 1) != 0) __nanosleep(0);
  __threadfence();
  *out += 1;
  __threadfence();
  atomicExch(a, 0);
}

IDIOM(ticket_lock) {
  volatile int* serving = b;
  int ticket = atomicAdd(a, 1);
  while (*serving != ticket) __nanosleep(0);
  __threadfence();
  *out += 1;
  __threadfence();
  *serving = ticket + 1;
}

IDIOM(message_between_warps) {
  __shared__ int data;
  __shared__ volatile int flag;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) {
    data = blockDim.x;
    __threadfence_block();
    flag = 1;
  } else if (threadIdx.x == 0) {
    while (flag == 0) __nanosleep(0);
    __threadfence_block();
    atomicAdd(out, data);
  }
}

IDIOM(value_as_its_own_flag) {
  __shared__ volatile int value;
  if (threadIdx.x == 0) value = 0;
  __syncthreads();
  if (threadIdx.x == 5) value = blockDim.x;
  if (threadIdx.x != 0) return;
  while (value == 0) __nanosleep(0);
  atomicAdd(out, value);
}

IDIOM(early_exit_flag) {
  volatile int* found = a;
  if (!*found && INDEX % 50 == 3) *found = 1;
  atomicAdd(out, 1);
}

IDIOM(syncwarp_reduction) {
  __shared__ int sums[128];
  int t = threadIdx.x;
  sums[t] = 1;
  __syncthreads();
  if (t >= 32) return;
  sums[t] += sums[t + 32] + sums[t + 64] + sums[t + 96];
  for (int step = 16; step > 0; step /= 2) {
    __syncwarp(0xffffffff);
    if (t < step) sums[t] += sums[t + step];
  }
  if (t == 0) atomicAdd(out, sums[0]);
}

IDIOM(tiles_of_eight) {
  __shared__ int values[128];
  auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  values[threadIdx.x] = 1;
  tile.sync();
  int other = values[threadIdx.x ^ 7];
  tile.sync();
  values[threadIdx.x] = 0;
  atomicAdd(out, other);
}

IDIOM(barrier_object) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int values[128];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  values[threadIdx.x] = 1;
  barrier.arrive_and_wait();
  int other = values[127 - threadIdx.x];
  barrier.arrive_and_wait();
  values[threadIdx.x] = 0;
  atomicAdd(out, other);
}

IDIOM(grid_barrier_by_hand) {
  a[INDEX] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(b, 1);
    while (*static_cast<volatile int*>(b) != gridDim.x) {
    }
    __threadfence();
  }
  __syncthreads();
  atomicAdd(out, a[THREADS - 1 - INDEX]);
}

struct Padded {
  char tag;
  double value;
  short small;
};
__device__ __noinline__ Padded twice(Padded in) { return {in.tag, 2 * in.value, in.small}; }

IDIOM(structs_with_padding) {
  __shared__ Padded first[128], second[128];
  Padded& own = first[threadIdx.x];
  own.tag = 1, own.value = 0.5, own.small = 0;
  __syncthreads();
  Padded other = first[127 - threadIdx.x];
  second[threadIdx.x] = twice(other);
  __syncthreads();
  atomicAdd(out, int(second[127 - threadIdx.x].value));
}

IDIOM(written_by_the_maths_library) {
  __shared__ int exponents[128];
  frexpf(a[INDEX], &exponents[threadIdx.x]);
  atomicAdd(out, 1 + exponents[threadIdx.x]);
}

IDIOM(heap_and_constants) {
  const int steps[] = {1, 2, 3};
  int* own = new int[3];
  for (int i = 0; i < 3; ++i) own[i] = steps[(i + threadIdx.x) % 3] + "abc"[i] - 'a';
  atomicAdd(out, own[0] + own[1] + own[2] - 8);
  delete[] own;
}
