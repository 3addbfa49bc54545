// A kernel parameter that takes an array of any strides. The launcher writes its members in this order.
#pragma once

#include <orochi/basics.h>

namespace orochi {

template <class T, int N>
class view {
  static_assert(N >= 0 && N <= 64, "a view has 0 to 64 axes");

 public:
  typedef T value_type;
  enum { rank = N };

  view() = default;
  /// A view of `T` is also one of `const T`.
  template <class U, class = decltype(static_cast<T (*)[1]>(static_cast<U (*)[1]>(nullptr)))>
  OROCHI_INLINE view(const view<U, N>& other) : data_(other.data()) {
    for (int axis = 0; axis != N; ++axis) {
      shape_[axis] = other.shape(axis);
      stride_[axis] = other.stride(axis);
    }
  }

  template <class... Indices>
  OROCHI_INLINE T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == N, "a view takes one index for each of its axes");
    return data_[offset<0>(indices...)];
  }

  OROCHI_INLINE T* data() const { return data_; }
  OROCHI_INLINE long long shape(int axis) const { return shape_[axis]; }
  /// In elements.
  OROCHI_INLINE long long stride(int axis) const { return stride_[axis]; }
  OROCHI_INLINE long long size() const {
    long long count = 1;
    for (int axis = 0; axis != N; ++axis) count *= shape_[axis];
    return count;
  }

 private:
  template <int Axis>
  OROCHI_INLINE long long offset() const {
    return 0;
  }
  template <int Axis, class Index, class... Rest>
  OROCHI_INLINE long long offset(Index index, Rest... rest) const {
    return static_cast<long long>(index) * stride_[Axis] + offset<Axis + 1>(rest...);
  }

  T* data_;
  long long shape_[N + (N == 0)], stride_[N + (N == 0)];
};

}  // namespace orochi
