// cuRAND's XORWOW and Philox generators, with NVIDIA's sequences and the sizes of NVIDIA's states.
#pragma once

#include <orochi/xorwow.h>

// clang-format off
// A draw of two normal numbers keeps the second.
#define OROCHI_SPARES int boxmuller_flag, boxmuller_flag_double; float boxmuller_extra; double boxmuller_extra_double;
struct curandStateXORWOW { unsigned d, v[5]; OROCHI_SPARES };
struct curandStatePhilox4_32_10 { uint4 ctr, output; uint2 key; unsigned STATE; OROCHI_SPARES };
#undef OROCHI_SPARES
typedef curandStateXORWOW curandStateXORWOW_t, curandState_t, curandState;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;

OROCHI_INLINE unsigned curand(curandState* state) { return orochi::detail::xorshift(state->v) + (state->d += 362437); }
OROCHI_INLINE void skipahead(unsigned long long count, curandState* state) {
  orochi::detail::jump(state->v, {{2}}, count);
  state->d += 362437 * unsigned(count);
}
OROCHI_INLINE void skipahead_sequence(unsigned long long count, curandState* state) { orochi::detail::jump_subsequences(state->v, count); }
OROCHI_INLINE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset, curandState* state) {
  const unsigned low = 1099087573u * (unsigned(seed) ^ 0xaad26b49u), high = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefddu);
  *state = {6615241u + low + high, {123456789u + low, 362436069u ^ low, 521288629u + high, 88675123u ^ high, 5783321u + low}, 0, 0, 0, 0};
  skipahead_sequence(subsequence, state);
  skipahead(offset, state);
}

OROCHI_INLINE uint4 curand_Philox4x32_10(uint4 words, uint2 key) {
  for (int round = 0; round < 10; ++round, key.x += 0x9e3779b9u, key.y += 0xbb67ae85u) {
    const unsigned long long first = 0xd2511f53ull * words.x, second = 0xcd9e8d57ull * words.z;
    words = make_uint4(unsigned(second >> 32) ^ words.y ^ key.x, unsigned(second), unsigned(first >> 32) ^ words.w ^ key.y, unsigned(first));
  }
  return words;
}

namespace orochi {
namespace detail {

OROCHI_INLINE void advance(curandStatePhilox4_32_10* state, unsigned long long low, unsigned long long high) {
  const uint4 before = state->ctr;
  const unsigned long long sum = low + (1ull * before.y << 32 | before.x);
  high += (1ull * before.w << 32 | before.z) + (sum < low);
  state->ctr = make_uint4(unsigned(sum), unsigned(sum >> 32), unsigned(high), unsigned(high >> 32));
  state->output = curand_Philox4x32_10(state->ctr, state->key);
}

}  // namespace detail
}  // namespace orochi

OROCHI_INLINE unsigned curand(curandStatePhilox4_32_10* state) {
  const uint4 all = state->output;
  const unsigned at = state->STATE;
  state->STATE = (at + 1) % 4;
  if (at == 3) orochi::detail::advance(state, 1, 0);
  return at == 0 ? all.x : at == 1 ? all.y : at == 2 ? all.z : all.w;
}
OROCHI_INLINE uint4 curand4(curandStatePhilox4_32_10* state) {
  const unsigned x = curand(state), y = curand(state), z = curand(state);
  return make_uint4(x, y, z, curand(state));
}
OROCHI_INLINE void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
  const unsigned at = state->STATE + unsigned(count % 4);
  state->STATE = at % 4;
  orochi::detail::advance(state, count / 4 + at / 4, 0);
}
OROCHI_INLINE void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) { orochi::detail::advance(state, 0, count); }
OROCHI_INLINE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset, curandStatePhilox4_32_10* state) {
  const uint4 zeros = make_uint4(0, 0, 0, 0);
  *state = {zeros, zeros, make_uint2(unsigned(seed), unsigned(seed >> 32)), unsigned(offset % 4), 0, 0, 0, 0};
  orochi::detail::advance(state, offset / 4, subsequence);
}

/// In (0, 1].
OROCHI_INLINE float _curand_uniform(unsigned bits) { return float(bits) * (1.0f / 4294967296.0f) + 0.5f / 4294967296.0f; }
template <class State> OROCHI_INLINE float curand_uniform(State* state) { return _curand_uniform(curand(state)); }

namespace orochi {
namespace detail {

/// With 53 bits, from two draws.
template <class State> OROCHI_INLINE double fine_uniform(State* state) {
  const unsigned long long low = curand(state);
  return double(low ^ 1ull * curand(state) << 21) * (1.0 / 9007199254740992.0) + 0.5 / 9007199254740992.0;
}

template <class Real, class Draw> OROCHI_INLINE Real one_of_two(int& flag, int kind, Real& spare, Draw draw) {
  if (flag == kind) return flag = 0, spare;
  const auto both = draw();
  flag = kind, spare = both.y;
  return both.x;
}

}  // namespace detail
}  // namespace orochi

OROCHI_INLINE double curand_uniform_double(curandState* state) { return orochi::detail::fine_uniform(state); }
OROCHI_INLINE double curand_uniform_double(curandStatePhilox4_32_10* state) { return (curand(state) + 1.0) / 4294967296.0; }
OROCHI_INLINE double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  const double x = orochi::detail::fine_uniform(state);
  return make_double2(x, orochi::detail::fine_uniform(state));
}
OROCHI_INLINE float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  return make_float4(_curand_uniform(bits.x), _curand_uniform(bits.y), _curand_uniform(bits.z), _curand_uniform(bits.w));
}

// Box and Muller's method.
#define OROCHI_EACH(Real, suffix, uniform)                                                                              \
  template <class State> OROCHI_INLINE Real##2 curand_normal2##suffix(State* state) {                                   \
    const Real size = sqrt(-2 * log(uniform(state))), turn = 2 * uniform(state);                                        \
    return make_##Real##2(size * sinpi(turn), size * cospi(turn));                                                      \
  }                                                                                                                     \
  template <class State> OROCHI_INLINE Real curand_normal##suffix(State* state) {                                       \
    return orochi::detail::one_of_two(state->boxmuller_flag##suffix, 1, state->boxmuller_extra##suffix, [&] { return curand_normal2##suffix(state); }); \
  }                                                                                                                     \
  template <class State> OROCHI_INLINE Real##2 curand_log_normal2##suffix(State* state, Real mean, Real deviation) {    \
    const Real##2 both = curand_normal2##suffix(state);                                                                 \
    return make_##Real##2(exp(mean + deviation * both.x), exp(mean + deviation * both.y));                              \
  }                                                                                                                     \
  template <class State> OROCHI_INLINE Real curand_log_normal##suffix(State* state, Real mean, Real deviation) {        \
    return exp(mean + deviation * orochi::detail::one_of_two(state->boxmuller_flag##suffix, 2, state->boxmuller_extra##suffix, [&] { return curand_normal2##suffix(state); })); \
  }
OROCHI_EACH(float, , curand_uniform) OROCHI_EACH(double, _double, orochi::detail::fine_uniform)
#undef OROCHI_EACH
OROCHI_INLINE float4 curand_normal4(curandStatePhilox4_32_10* state) {
  const float2 first = curand_normal2(state), second = curand_normal2(state);
  return make_float4(first.x, first.y, second.x, second.y);
}
OROCHI_INLINE float4 curand_log_normal4(curandStatePhilox4_32_10* state, float mean, float deviation) {
  const float2 first = curand_log_normal2(state, mean, deviation), second = curand_log_normal2(state, mean, deviation);
  return make_float4(first.x, first.y, second.x, second.y);
}

/// Knuth's method for a small mean, and else Hormann's rejection, whose draws are not NVIDIA's.
template <class State> OROCHI_INLINE unsigned curand_poisson(State* state, double mean) {
  unsigned count = 0;
  if (mean < 64) {
    for (float left = expf(float(mean)) * curand_uniform(state); left > 1; left *= curand_uniform(state)) ++count;
    return count;
  }
  const double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059, scale = 1.1239 + 1.1328 / (b - 3.4);
  for (;;) {
    const double u = orochi::detail::fine_uniform(state) - 0.5, v = orochi::detail::fine_uniform(state), rest = 0.5 - fabs(u);
    const double k = floor((2 * a / rest + b) * u + mean + 0.43);
    if (k >= 0 && log(v * scale / (a / (rest * rest) + b)) <= k * log(mean) - mean - lgamma(k + 1)) return unsigned(k);
  }
}
// clang-format on
