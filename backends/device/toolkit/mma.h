// WMMA in plain arithmetic.
//
// A lane holds the elements of the accumulator that it would on NVIDIA, and the whole rows and columns of the
// factors that those need, so a product takes no shuffle. On 64 lanes both halves hold the same.
#pragma once

#include <orochi/shuffles.h>

// clang-format off
namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision { struct tf32; }

/// To the nearest, and a tie away from zero.
OROCHI_INLINE float __float_to_tf32(float value) {
  const unsigned bits = orochi::detail::bits_of(value);
  return orochi::detail::bit_cast<float>(((bits & 0x7f800000u) == 0x7f800000u ? bits : bits + 0x1000u) & 0xffffe000u);
}

namespace details {

template <class Element> struct stored { typedef Element type; static OROCHI_INLINE Element read(Element x) { return x; } };
template <> struct stored<precision::tf32> {
  typedef float type;
  static OROCHI_INLINE float read(float x) { return orochi::detail::bit_cast<float>(orochi::detail::bits_of(x) & 0xffffe000u); }
};
template <class Element> struct wide { typedef Element type; };
template <> struct wide<__half> { typedef float type; };

OROCHI_INLINE int row(int i) { return orochi::detail::own_lane() % 32 / 4 + 8 * i; }
OROCHI_INLINE int column(int j) { return orochi::detail::own_lane() % 4 * 2 + j % 2 + 8 * (j / 2); }

template <class Use, int Rows, int Columns, int Depth> struct shape;
template <int Rows, int Columns, int Depth> struct shape<matrix_a, Rows, Columns, Depth> {
  enum { count = Rows / 8 * Depth };
  static OROCHI_INLINE int row_of(int e) { return row(e / Depth); }
  static OROCHI_INLINE int column_of(int e) { return e % Depth; }
};
template <int Rows, int Columns, int Depth> struct shape<matrix_b, Rows, Columns, Depth> {
  enum { count = Columns / 4 * Depth };
  static OROCHI_INLINE int row_of(int e) { return e % Depth; }
  static OROCHI_INLINE int column_of(int e) { return column(e / Depth); }
};
template <int Rows, int Columns, int Depth> struct shape<accumulator, Rows, Columns, Depth> {
  enum { count = Rows * Columns / 32 };
  static OROCHI_INLINE int own_row(int e) { return e / 2 % (Rows / 8); }
  static OROCHI_INLINE int own_column(int e) { return e % 2 + e / (Rows / 4) * 2; }
  static OROCHI_INLINE int row_of(int e) { return row(own_row(e)); }
  static OROCHI_INLINE int column_of(int e) { return column(own_column(e)); }
};

template <class Shape> OROCHI_INLINE size_t place(int e, unsigned stride, bool is_row_major) {
  return is_row_major ? size_t(Shape::row_of(e)) * stride + Shape::column_of(e) : size_t(Shape::column_of(e)) * stride + Shape::row_of(e);
}

}  // namespace details

template <class Use, int Rows, int Columns, int Depth, class Element, class Layout = void>
struct fragment {
  typedef typename details::stored<Element>::type storage_element_type;
  typedef storage_element_type element_type;
  typedef details::shape<Use, Rows, Columns, Depth> shape;
  enum { num_elements = shape::count, num_storage_elements = num_elements };
  storage_element_type x[num_elements];
};

template <class Fragment>
OROCHI_INLINE void fill_fragment(Fragment& to, const typename Fragment::element_type& value) {
  for (auto& element : to.x) element = value;
}

template <class Fragment>
OROCHI_INLINE void load_matrix_sync(Fragment& to, const typename Fragment::element_type* from, unsigned stride, layout_t layout) {
  __syncwarp();
  for (int e = 0; e < Fragment::num_elements; ++e) to.x[e] = from[details::place<typename Fragment::shape>(e, stride, layout == mem_row_major)];
  __syncwarp();
}
template <class Use, int Rows, int Columns, int Depth, class Element, class Layout>
OROCHI_INLINE void load_matrix_sync(fragment<Use, Rows, Columns, Depth, Element, Layout>& to, const typename details::stored<Element>::type* from, unsigned stride) {
  static_assert(!__is_same(Layout, void), "an accumulator is loaded with a layout");
  wmma::load_matrix_sync(to, from, stride, __is_same(Layout, row_major) ? mem_row_major : mem_col_major);
}

template <class Fragment>
OROCHI_INLINE void store_matrix_sync(typename Fragment::element_type* to, const Fragment& from, unsigned stride, layout_t layout) {
  __syncwarp();
  for (int e = 0; e < Fragment::num_elements; ++e) to[details::place<typename Fragment::shape>(e, stride, layout == mem_row_major)] = from.x[e];
  __syncwarp();
}

template <int Rows, int Columns, int Depth, class Result, class Factor, class Start, class LayoutA, class LayoutB>
OROCHI_INLINE void mma_sync(fragment<accumulator, Rows, Columns, Depth, Result>& d, const fragment<matrix_a, Rows, Columns, Depth, Factor, LayoutA>& a,
                            const fragment<matrix_b, Rows, Columns, Depth, Factor, LayoutB>& b,
                            const fragment<accumulator, Rows, Columns, Depth, Start>& c, bool saturates = false) {
  typedef details::shape<accumulator, Rows, Columns, Depth> Shape;
  typedef typename details::wide<Result>::type Wide;
  for (int e = 0; e < Shape::count; ++e) {
    decltype(Wide() + 0ll) sum = Wide(c.x[e]);
    for (int k = 0; k < Depth; ++k)
      sum += Wide(details::stored<Factor>::read(a.x[Shape::own_row(e) * Depth + k])) * Wide(details::stored<Factor>::read(b.x[Shape::own_column(e) * Depth + k]));
    if (saturates && __is_same(Wide, int)) sum = sum > 0x7fffffff ? 0x7fffffff : sum < -0x7fffffff - 1 ? -0x7fffffff - 1 : sum;
    d.x[e] = Result(Wide(sum));
  }
}

}  // namespace wmma
}  // namespace nvcuda
// clang-format on
