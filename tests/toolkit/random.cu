#include <curand_kernel.h>

#include "probe.h"

template <class State>
__device__ void draw(Probe& probe, State& state, int rank, int number) {
  curand_init(0x123456789abcull * number, rank % 8 == 0 ? 1000003ull * rank : 0, rank % 7, &state);
  for (int i = 0; i < 5; ++i) EXACT(curand(&state));
  skipahead(rank % 16 == 0 ? 123456789012ull : 3ull, &state);
  EXACT(curand(&state));
  skipahead_sequence(rank % 16 == 1 ? 5ull : 0ull, &state);
  EXACT(curand(&state));
  NEAR(curand_uniform(&state));
  NEAR(curand_uniform_double(&state));
  for (int i = 0; i < 3; ++i) NEAR(curand_normal(&state));
  for (int i = 0; i < 3; ++i) NEAR(curand_normal_double(&state));
  const float2 pair = curand_normal2(&state);
  const double2 fine = curand_normal2_double(&state);
  NEAR(pair.x, pair.y, fine.x, fine.y);
  NEAR(curand_log_normal(&state, 0.5f, 0.25f));
  NEAR(curand_log_normal_double(&state, 0.5, 0.25));
  EXACT(curand(&state), sizeof state);
}

PROBE_KERNEL {
  curandState xorwow;
  curandStatePhilox4_32_10_t philox;
  draw(probe, xorwow, rank, number);
  draw(probe, philox, rank, number);
  const uint4 bits = curand4(&philox);
  const float4 uniform = curand_uniform4(&philox), normal = curand_normal4(&philox);
  const double2 fine = curand_uniform2_double(&philox);
  EXACT(bits.x, bits.y, bits.z, bits.w);
  NEAR(uniform.x, uniform.w, normal.x, normal.y, normal.z, normal.w, fine.x, fine.y);
}
