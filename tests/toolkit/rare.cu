// What NVRTC has built in and hiprtc lacks, and the uses of half that hiprtc refuses.
#include <cuda_fp16.h>

#include "probe.h"

__device__ float4 sums;

PROBE_KERNEL {
  bool is_first;
  EXACT(__vimax3_s32(number, rank, 40), __vimin3_u32(number, rank, 40), __viaddmax_s32(number, rank, 9));
  EXACT(__viaddmin_s32_relu(number, rank, 99), __vimin_s32_relu(number, rank),
        __vimax3_s32_relu(number, -1, -rank));
  EXACT(__vibmax_s32(number, rank, &is_first));
  EXACT(is_first, unsigned(__fns(number * 7919, rank % 32, rank % 7 - 3)));
  const float x = number / 50.0f, three[] = {x, 1, -2};
  NEAR(normf(3, three), rnormf(3, three), erfcx(number / 2.0 + 245), cyl_bessel_i0f(x), cyl_bessel_i1f(x));
  NEAR(jnf(2, x), yn(3, rank / 4.0 + 1));
  atomicAdd(&sums, make_float4(1, number, 0, rank));
  __syncthreads();
  EXACT(sums.x, sums.y, sums.w);

  __shared__ __half halves[128];
  volatile __half* seen = halves;
  seen[rank] = __float2half(x);
  __syncthreads();
  __half other;
  other = seen[127 - rank];
  __half2 pair;
  pair = {other, __int2half_rn(rank)};
  EXACT(__half2_raw(pair * pair).x, __half_raw(other).x, __half22float2(__hmax2(pair, -pair)).y);
}
