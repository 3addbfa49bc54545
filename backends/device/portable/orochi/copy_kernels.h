// The library's own kernels for strided copies and fills. cpp/src/copy/kernels.cpp launches them.
//
// They move units of 1 to 16 bytes. The host cuts a job until its counts and offsets fit 31 bits.
#pragma once

#include <orochi/basics.h>

namespace orochi {
namespace copy {

constexpr int threads = 256, most_axes = 9;

struct Axis {
  unsigned count, multiplier, shift;  // The last two divide by `count`.
  int dst_stride, src_stride;
};

/// Innermost first. `total` is the product of the counts.
struct Walk {
  void* dst;
  const void* src;
  unsigned total, rank;
  unsigned edge[2];  // For `tiles`: the sizes of the two axes that the first two cut into tiles.
  Axis axes[most_axes];
};

template <int Size>
struct alignas(Size) Unit {
  typename detail::WordOfSize<(Size < 4 ? Size : 4)>::type words[(Size + 3) / 4];
};

/// Takes the index along `axis` off `number`.
OROCHI_INLINE unsigned take_index(unsigned& number, const Axis& axis) {
  const unsigned rest = (__umulhi(number, axis.multiplier) + number) >> axis.shift;
  const unsigned index = number - rest * axis.count;
  number = rest;
  return index;
}

struct Offsets {
  int dst, src;
};

/// With a `Rank` of `most_axes`, any number of axes from `First` on.
template <int First, int Rank>
OROCHI_INLINE Offsets locate(const Walk& walk, unsigned number) {
  Offsets at = {0, 0};
#pragma unroll
  for (int i = First; i < Rank; ++i) {
    if (Rank == most_axes && i == (int)walk.rank) break;
    const int index = i + 1 == Rank ? number : take_index(number, walk.axes[i]);
    at.dst += index * walk.axes[i].dst_stride;
    at.src += index * walk.axes[i].src_stride;
  }
  return at;
}

/// All of a thread's loads are in flight before its first store.
template <int Size, int Rank, int Each>
__global__ void __launch_bounds__(threads) gather(const Walk walk) {
  const unsigned first = blockIdx.x * (threads * Each) + threadIdx.x;
  Unit<Size> held[Each];
  int places[Each];
#pragma unroll
  for (int i = 0; i < Each; ++i) {
    const unsigned number = first + i * threads;
    const Offsets at = locate<0, Rank>(walk, number < walk.total ? number : 0);
    held[i] = static_cast<const Unit<Size>*>(walk.src)[at.src];
    places[i] = at.dst;
  }
#pragma unroll
  for (int i = 0; i < Each; ++i) {
    if (first + i * threads < walk.total) static_cast<Unit<Size>*>(walk.dst)[places[i]] = held[i];
  }
}

template <int Size, int Rank, int Each>
__global__ void __launch_bounds__(threads) fill(const Walk walk, const Unit<Size> value) {
#pragma unroll
  for (int i = 0; i < Each; ++i) {
    const unsigned number = (blockIdx.x * Each + i) * threads + threadIdx.x;
    if (number < walk.total) static_cast<Unit<Size>*>(walk.dst)[locate<0, Rank>(walk, number).dst] = value;
  }
}

/// A block reads a tile along its second axis and writes it along its first, so both ends move whole rows.
template <int Size, int Wide, int Tall>
__global__ void __launch_bounds__(threads) tiles(const Walk walk) {
  constexpr int each = Wide * Tall / threads;
  constexpr int padded_after = Tall < 32 ? 32 : Tall;  // Spreads a column over the banks.
  __shared__ Unit<Size> tile[Wide * Tall + Wide * Tall / padded_after];

  unsigned number = blockIdx.x;
  const Axis &across = walk.axes[0], &down = walk.axes[1];
  const int left = take_index(number, across) * Wide, top = take_index(number, down) * Tall;
  const int columns = walk.edge[0] - left, rows = walk.edge[1] - top;
  const Offsets at = locate<2, most_axes>(walk, number);
  const Unit<Size>* src =
      static_cast<const Unit<Size>*>(walk.src) + (at.src + left * across.src_stride + top * down.src_stride);
  Unit<Size>* dst =
      static_cast<Unit<Size>*>(walk.dst) + (at.dst + left * across.dst_stride + top * down.dst_stride);

  Unit<Size> held[each];
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const unsigned place = i * threads + threadIdx.x;
    const int column = place / Tall, row = place % Tall;
    held[i] = src[column < columns && row < rows ? column * across.src_stride + row * down.src_stride : 0];
  }
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const unsigned place = i * threads + threadIdx.x;
    tile[place + place / padded_after] = held[i];
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const unsigned turn = i * threads + threadIdx.x;
    const int column = turn % Wide, row = turn / Wide;
    const unsigned place = column * Tall + row;
    if (column < columns && row < rows)
      dst[column * across.dst_stride + row * down.dst_stride] = tile[place + place / padded_after];
  }
}

}  // namespace copy
}  // namespace orochi
