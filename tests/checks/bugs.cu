// Each kernel has a bug if `bug` is true, and is its corrected twin if not. A finding must name the lines
// marked "here".
#include <cooperative_groups.h>
#include <cuda/atomic>

#define KERNEL        \
  template <bool bug> \
  __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// Memory

KERNEL write_past_end(float* out, int n) {
  if (INDEX < n + bug) out[INDEX] = 1;  // here
}

KERNEL read_before_start(float* out, const float* in, int n) {
  int i = INDEX;
  if (i < n && (bug || i > 0)) out[i] = in[i - 1];  // here
}

KERNEL one_byte_past(unsigned char* out, int n) {
  if (INDEX < n + bug) out[INDEX] = 1;  // here
}

KERNEL into_next_allocation(float* out, float* next, int n) {
  out[INDEX + (bug ? n : 0)] = 1;  // here
}

KERNEL vector_tail(float* out, const float* in, int n) {
  int i = INDEX;
  if (4 * i + (bug ? 0 : 3) >= n) return;
  float4 v = reinterpret_cast<const float4*>(in)[i];  // here
  out[i] = v.x + v.y + v.z + v.w;
}

KERNEL vector_store_past_end(float4* out, int n) {
  if (INDEX < n + bug) out[INDEX] = make_float4(1, 2, 3, 4);  // here
}

KERNEL misaligned_vector(float* out, const float* in) {
  float4 v = *reinterpret_cast<const float4*>(in + 4 * INDEX + (bug ? 2 : 4));  // here
  out[INDEX] = v.x + v.y + v.z + v.w;
}

KERNEL atomic_past_end(int* bins, int n) {
  atomicAdd(&bins[INDEX % (n + bug)], 1);  // here
}

KERNEL memcpy_past_end(char* out, const char* in, int n) {
  memcpy(out, in, n + bug);  // here
}

KERNEL shared_past_end(float* out) {
  __shared__ float tile[64];
  tile[threadIdx.x + bug] = 1;  // here
  __syncthreads();
  out[INDEX] = tile[1 + threadIdx.x / 2];
}

KERNEL into_next_shared_array(float* out, int zero) {
  __shared__ float first[64], second[64];
  first[threadIdx.x] = 1, second[threadIdx.x] = 2;
  __syncthreads();
  out[INDEX] = second[threadIdx.x] + first[zero + threadIdx.x + (bug ? 64 : 0)];  // here
}

KERNEL shared_before_start(float* out) {
  __shared__ float tile[64];
  int t = threadIdx.x;
  tile[t] = t;
  __syncthreads();
  if (bug || t > 0) out[INDEX] = tile[t - 1];  // here
}

KERNEL dynamic_shared_too_small(float* out) {
  extern __shared__ float dynamic[];
  dynamic[threadIdx.x] = 1;  // here
  __syncthreads();
  out[INDEX] = dynamic[0];
}

__device__ int table[16], other_table[16];
KERNEL variable_past_end(int* out, int n) {
  other_table[0] = 1;
  out[0] = table[n - 1 + bug];  // here
}

KERNEL use_after_free(float* out) {
  out[INDEX] = 1;  // here
}

KERNEL null_pointer(float* out) {
  out[INDEX] = 1;  // here
}

KERNEL device_malloc_past_end(int* out, int n) {
  volatile int* own = static_cast<int*>(malloc(n * sizeof(int)));
  own[n - 1 + bug] = 1;  // here
  out[0] = own[n - 1 + bug];
  free(const_cast<int*>(own));
}

KERNEL numpy_past_end(float* out, int n) {
  if (INDEX < n + bug) out[INDEX] = 1;  // here
}

KERNEL numpy_between_rows(orochi::view<float, 2> out) {
  if (threadIdx.x < out.shape(1) + bug) out(0, threadIdx.x) = 1;  // here
}

// Races

KERNEL missing_barrier(float* out) {
  __shared__ float tile[128];
  tile[threadIdx.x] = threadIdx.x;  // here
  if (!bug) __syncthreads();
  out[INDEX] = tile[127 - threadIdx.x];  // here
}

KERNEL missing_barrier_reader_last(float* out) {
  __shared__ float value;
  if (threadIdx.x == 0) value = blockIdx.x + 1;  // here
  if (!bug) __syncthreads();
  out[INDEX] = value;  // here
}

KERNEL missing_second_barrier(float* out, int rounds) {
  __shared__ float tile[128];
  float sum = 0;
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x] = round + threadIdx.x;  // here
    __syncthreads();
    sum += tile[(threadIdx.x + 64) % 128];  // here
    if (!bug) __syncthreads();
  }
  out[INDEX] = sum;
}

KERNEL scan_in_place(int* out) {
  __shared__ int sums[128];
  int t = threadIdx.x;
  sums[t] = 1;
  __syncthreads();
  for (int step = 1; step < 128; step *= 2) {
    int add = t >= step ? sums[t - step] : 0;  // here
    if (!bug) __syncthreads();
    sums[t] += add;  // here
    __syncthreads();
  }
  out[INDEX] = sums[t];
}

KERNEL warp_synchronous(int* out) {
  __shared__ volatile int sums[64];
  int t = threadIdx.x;
  sums[t] = sums[t + 32] = 1;
  __syncwarp();
  for (int step = 16; step > 0; step /= 2) {
    int add = sums[t + step];  // here
    if (!bug) __syncwarp();
    sums[t] = sums[t] + add;  // here
    if (!bug) __syncwarp();
  }
  out[t] = sums[0];
}

KERNEL warp_synchronous_global(volatile int* sums) {
  int t = threadIdx.x;
  for (int step = 16; step > 0; step /= 2) {
    int add = sums[t + step];  // here
    if (!bug) __syncwarp();
    sums[t] = sums[t] + add + 1;  // here
    if (!bug) __syncwarp();
  }
}

KERNEL syncwarp_across_warps(float* out) {
  __shared__ float tile[128];
  tile[threadIdx.x] = threadIdx.x;  // here
  bug ? __syncwarp() : __syncthreads();
  out[INDEX] = tile[threadIdx.x ^ 64];  // here
}

KERNEL syncwarp_of_half(float* out) {
  __shared__ float tile[32];
  tile[threadIdx.x] = threadIdx.x;  // here
  __syncwarp(threadIdx.x < 16 ? 0xffffu : 0xffff0000u);
  out[INDEX] = tile[threadIdx.x ^ (bug ? 16 : 8)];  // here
}

KERNEL shared_histogram(int* out) {
  __shared__ int bins[8];
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  if (bug)
    bins[threadIdx.x % 8] += 1;  // here
  else
    atomicAdd(&bins[threadIdx.x % 8], 1);
  __syncthreads();
  out[INDEX] = bins[threadIdx.x % 8];
}

KERNEL atomic_before_zeroing(int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // here
  if (!bug) __syncthreads();
  atomicAdd(&count, 1);  // here
  __syncthreads();
  out[INDEX] = count;
}

KERNEL read_before_atomics_end(int* out) {
  __shared__ int most;
  if (threadIdx.x == 0) most = 0;
  __syncthreads();
  atomicMax(&most, int(threadIdx.x));  // here
  if (!bug) __syncthreads();
  if (threadIdx.x == blockDim.x - 1) out[0] = most;  // here
}

KERNEL blocks_add(int* total) {
  if (threadIdx.x != 0) return;
  if (bug)
    *total += 1;  // here
  else
    atomicAdd(total, 1);
}

KERNEL blocks_add_volatile(int* total) {
  volatile int* sum = total;
  if (threadIdx.x != 0) return;
  if (bug)
    *sum = *sum + 1;  // here
  else
    atomicAdd(total, 1);
}

KERNEL blocks_store_different(int* out) {
  out[threadIdx.x] = bug ? blockIdx.x : 7;  // here
}

KERNEL blocks_store_different_vectors(float4* out) {
  out[threadIdx.x] = make_float4(1, 2, 3, bug ? blockIdx.x : 7);  // here
}

KERNEL stencil_in_place(float* out, float* in, int n) {
  int i = INDEX;
  float next = i + 1 < n ? in[i + 1] : 0;  // here
  __syncthreads();
  (bug ? in : out)[i] = next + 1;  // here
}

KERNEL neighbouring_bytes(unsigned char* out) {
  out[bug ? INDEX / 2 : INDEX] = INDEX;  // here
}

KERNEL total_read_by_last_index(int* total, int* out) {
  atomicAdd(total, 1);  // here
  __syncthreads();
  if (bug && INDEX == gridDim.x * blockDim.x - 1) *out = *total;  // here
}

template <class Partial, class Fence>
__device__ __forceinline__ void last_block_sums(Partial* partial, unsigned* done, int* out, Fence fence) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = blockIdx.x + 1;  // here: last_block
    fence();
    is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  if (threadIdx.x < gridDim.x) atomicAdd(out, int(partial[threadIdx.x]));  // here: last_block
  if (threadIdx.x == 0) *done = 0;
}

KERNEL last_block_without_fence(int* partial, unsigned* done, int* out) {
  last_block_sums(partial, done, out, [] {
    if (!bug) __threadfence();
  });
}

KERNEL last_block_volatile_without_fence(volatile int* partial, unsigned* done, int* out) {
  last_block_sums(partial, done, out, [] {
    if (!bug) __threadfence();
  });
}

KERNEL last_block_with_block_fence(int* partial, unsigned* done, int* out) {
  last_block_sums(partial, done, out, [] { bug ? __threadfence_block() : __threadfence(); });
}

KERNEL fence_before_the_data(int* sums, int* flags) {
  int b = blockIdx.x, before = 0;
  if (b > 0) {
    while (atomicAdd(&flags[b - 1], 0) == 0) {
    }
    __threadfence();
    before = sums[b - 1];  // here
  }
  if (bug) __threadfence();
  sums[b] = before + 1;  // here
  if (!bug) __threadfence();
  atomicExch(&flags[b], 1);
}

KERNEL volatile_flag_without_fence(volatile int* sums, volatile int* flags) {
  int b = blockIdx.x, before = 0;
  if (b > 0) {
    while (flags[b - 1] == 0) {
    }
    before = sums[b - 1];  // here
  }
  sums[b] = before + 1;  // here
  if (!bug) __threadfence();
  flags[b] = 1;
}

KERNEL relaxed_flag(int* sums, int* flags) {
  using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
  int b = blockIdx.x, before = 0;
  if (b > 0) {
    while (Flag(flags[b - 1]).load(cuda::memory_order_acquire) == 0) {
    }
    before = sums[b - 1];  // here
  }
  sums[b] = before + 1;  // here
  Flag(flags[b]).store(1, bug ? cuda::memory_order_relaxed : cuda::memory_order_release);
}

KERNEL lock_without_fence(int* total, int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  if (!bug) __threadfence();
  *total += 1;  // here
  if (!bug) __threadfence();
  atomicExch(lock, 0);
}

KERNEL missing_grid_sync(int* values, int* out) {
  values[INDEX] = INDEX + 1;  // here
  bug ? __syncthreads() : cooperative_groups::this_grid().sync();
  out[INDEX] = values[(INDEX + blockDim.x) % (gridDim.x * blockDim.x)];  // here
}

// Unwritten memory

KERNEL adds_to_empty(float* out) {
  out[INDEX] += 1;  // here
}

KERNEL atomic_on_empty(int* total) {
  atomicAdd(total, 1);  // here
}

KERNEL partly_filled(float* out, const float* in) {
  out[INDEX] = __ldg(&in[INDEX]);  // here
}

KERNEL copy_of_unwritten(float* out, const float* in) {
  out[INDEX] = in[INDEX];  // here
}

KERNEL unwritten_vector_tail(float* out, const float4* in) {
  float4 v = in[INDEX];  // here
  out[INDEX] = v.x + v.y + v.z + v.w;
}

KERNEL unwritten_shared(float* out, int n) {
  __shared__ float tile[64];
  if (!bug || threadIdx.x < n) tile[threadIdx.x] = 1;
  __syncthreads();
  out[INDEX] = tile[63 - threadIdx.x];  // here
}

KERNEL shared_never_written(float* out) {
  __shared__ float tile[64];
  if (!bug) tile[threadIdx.x] = 1;
  out[INDEX] = tile[threadIdx.x];  // here
}

KERNEL shared_of_earlier_block(float* out) {
  extern __shared__ float dynamic[];
  if (!bug || blockIdx.x == 0) dynamic[threadIdx.x] = 1;
  __syncthreads();
  out[INDEX] = dynamic[threadIdx.x];  // here
}

// Streams

KERNEL produce(float* out) {
  out[INDEX] = INDEX;  // here
}

KERNEL consume(float* out, const float* in) {
  out[INDEX] = in[INDEX];  // here
}
