// The vectors of four 64-bit numbers. hiprtc aligns its own to 32 bytes, and CUDA to 16, so its own are
// hidden. These have the same constructors and operators.
#pragma once

#include <orochi/basics.h>

// clang-format off
#define OROCHI_OPERATOR(V, symbol)                                                                        \
  OROCHI_FALLBACK V operator symbol(const V& a, const V& b) { return V(a.x symbol b.x, a.y symbol b.y, a.z symbol b.z, a.w symbol b.w); } \
  OROCHI_FALLBACK V operator symbol(const V& a, V::value_type b) { return a symbol V(b); }                \
  OROCHI_FALLBACK V operator symbol(V::value_type a, const V& b) { return V(a) symbol b; }                \
  OROCHI_FALLBACK V& operator symbol##=(V& a, const V& b) { return a = a symbol b; }                      \
  OROCHI_FALLBACK V& operator symbol##=(V& a, V::value_type b) { return a = a symbol V(b); }
#define OROCHI_VECTOR(V, T)                                                                               \
  struct alignas(16) V {                                                                                  \
    typedef T value_type;                                                                                 \
    V() = default;                                                                                        \
    OROCHI_INLINE explicit constexpr V(T all) : x(all), y(all), z(all), w(all) {}                         \
    template <class A, class B, class C, class D>                                                         \
    OROCHI_INLINE constexpr V(A x, B y, C z, D w) : x(x), y(y), z(z), w(w) {}                             \
    OROCHI_INLINE V& operator++() { return *this = V(x + 1, y + 1, z + 1, w + 1); }                       \
    OROCHI_INLINE V& operator--() { return *this = V(x - 1, y - 1, z - 1, w - 1); }                       \
    OROCHI_INLINE V operator++(int) { const V old = *this; ++*this; return old; }                         \
    OROCHI_INLINE V operator--(int) { const V old = *this; --*this; return old; }                         \
    T x, y, z, w;                                                                                         \
  };                                                                                                      \
  OROCHI_INLINE V make_##V(T x, T y, T z, T w) { return V(x, y, z, w); }                                  \
  OROCHI_FALLBACK V operator-(const V& a) { return V(-a.x, -a.y, -a.z, -a.w); }                           \
  OROCHI_FALLBACK bool operator==(const V& a, const V& b) { return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w; } \
  OROCHI_FALLBACK bool operator!=(const V& a, const V& b) { return !(a == b); }                           \
  OROCHI_OPERATOR(V, +) OROCHI_OPERATOR(V, -) OROCHI_OPERATOR(V, *) OROCHI_OPERATOR(V, /)
#define OROCHI_INTEGERS(V, T)                                                                             \
  OROCHI_VECTOR(V, T)                                                                                     \
  OROCHI_FALLBACK V operator~(const V& a) { return V(~a.x, ~a.y, ~a.z, ~a.w); }                           \
  OROCHI_OPERATOR(V, %) OROCHI_OPERATOR(V, &) OROCHI_OPERATOR(V, |) OROCHI_OPERATOR(V, ^)                 \
  OROCHI_OPERATOR(V, <<) OROCHI_OPERATOR(V, >>)
OROCHI_VECTOR(double4, double)
OROCHI_INTEGERS(long4, long) OROCHI_INTEGERS(ulong4, unsigned long)
OROCHI_INTEGERS(longlong4, long long) OROCHI_INTEGERS(ulonglong4, unsigned long long)
#undef OROCHI_INTEGERS
#undef OROCHI_VECTOR
#undef OROCHI_OPERATOR
    // clang-format on
