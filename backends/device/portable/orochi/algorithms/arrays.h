// How the algorithms' kernels reach their arrays. Each comes as an address and a stride in bytes.
#pragma once

#include <orochi/algorithms/numbers.h>

namespace orochi {
namespace algorithms {

template <class T>
struct Line {
  OROCHI_INLINE Line(const void* data, long long stride)
      : data(static_cast<char*>(const_cast<void*>(data))), stride(stride) {}

  OROCHI_INLINE T& operator[](Count index) const { return *reinterpret_cast<T*>(data + index * stride); }
  OROCHI_INLINE Line from(Count index) const { return Line(data + index * stride, stride); }
  OROCHI_INLINE bool is_dense() const { return stride == sizeof(T); }
  OROCHI_INLINE T* dense() const { return reinterpret_cast<T*>(data); }

  char* data;
  long long stride;
};

/// Elements that move together. Aligned to `Alignment`, they move in one access.
template <class T, int Size, int Alignment = sizeof(T) * Size>
struct alignas(Alignment) Pack {
  T items[Size];
};

// What a sort carries beside its keys, if not a Pack.
struct Nothing {};
template <class Index>
struct Position {
  Index index;
};

template <class T>
struct Carried {
  static constexpr bool exists = true, is_position = false;
};
template <>
struct Carried<Nothing> {
  static constexpr bool exists = false, is_position = false;
};
template <class Index>
struct Carried<Position<Index>> {
  static constexpr bool exists = true, is_position = true;
};

/// Where one pass of a sort reads and writes. Positions start as a count, and end as 64 bits with no keys
/// beside them.
template <class Bits, class Value>
struct Ends {
  template <class Place>
  OROCHI_INLINE void write(Place place, Bits key, const Value& value) const {
    if constexpr (Carried<Value>::is_position) {
      if (!keys_out.data) return void(reinterpret_cast<Count&>(values_out[place]) = value.index);
    }
    keys_out[place] = key;
    if constexpr (Carried<Value>::exists) values_out[place] = value;
  }

  OROCHI_INLINE bool is_dense() const {
    return keys_out.is_dense() && (!Carried<Value>::exists || values_out.is_dense());
  }
  /// The same, with strides that the compiler knows.
  OROCHI_INLINE Ends known_dense() const {
    return {keys, {keys_out.data, sizeof(Bits)}, values, {values_out.data, sizeof(Value)}};
  }

  Line<Bits> keys, keys_out;
  Line<Value> values, values_out;
};

template <class T>
OROCHI_INLINE T least(T a, T b) {
  return b < a ? b : a;
}

/// For an array that is not aligned for its type, or that is also the output.
template <class Bytes>
__global__ void move(const void* from, long long from_stride, void* to, long long to_stride, Count count,
                     unsigned share) {
  const Count first = Count(blockIdx.x) * share, end = least(first + share, count);
  for (Count i = first + threadIdx.x; i < end; i += blockDim.x)
    Line<Bytes>(to, to_stride)[i] = Line<Bytes>(from, from_stride)[i];
}

}  // namespace algorithms
}  // namespace orochi
