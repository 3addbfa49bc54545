// Texture fetches. The runtime does the sampling; this gives the result the type that was asked for.
#pragma once

using cudaTextureObject_t = unsigned long long;
using hipTextureObject_t = unsigned long long;

namespace orochi {
namespace cpu {

struct Texel {
  template <class T>
  void get(T& out, unsigned channel) const {
    out = is_real ? T(channels[channel].real) : T(channels[channel].integer);
  }

  // The last argument prefers the overload for vectors, where both apply.
  template <class T>
  auto fill(T& out, int) const -> decltype(void(out.x)) {
    decltype(out.x) members[sizeof out / sizeof out.x];
    for (unsigned i = 0; i < sizeof out / sizeof out.x; ++i) get(members[i], i);
    __builtin_memcpy((void*)&out, members, sizeof out);
  }
  template <class T>
  void fill(T& out, long) const {
    get(out, 0);
  }

  Channel channels[4];
  bool is_real;
};

}  // namespace cpu
}  // namespace orochi

template <class T>
OROCHI_UNWATCHED inline T tex3D(cudaTextureObject_t texture, float x, float y, float z) {
  const auto* sampler = reinterpret_cast<const orochi::cpu::Sampler*>(texture);
  const float coordinates[] = {x, y, z};
  orochi::cpu::Texel texel;
  texel.is_real = sampler->sample(sampler, coordinates, texel.channels);
  T result;
  texel.fill(result, 0);
  return result;
}

template <class T>
inline T tex2D(cudaTextureObject_t texture, float x, float y) {
  return tex3D<T>(texture, x, y, 0);
}

template <class T>
inline T tex1D(cudaTextureObject_t texture, float x) {
  return tex3D<T>(texture, x, 0, 0);
}
