// The built-in vector types, with CUDA's sizes and alignments: plain structs, which have no operators.
#pragma once

#include <orochi/basics.h>

// clang-format off
#define OROCHI_VECTORS(name, T)                                                             \
  struct name##1 { T x; };                                                                  \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                        \
  struct name##3 { T x, y, z; };                                                            \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };             \
  OROCHI_INLINE name##1 make_##name##1(T x) { return {x}; }                                 \
  OROCHI_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }                         \
  OROCHI_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                 \
  OROCHI_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

OROCHI_VECTORS(char, signed char)   OROCHI_VECTORS(uchar, unsigned char)
OROCHI_VECTORS(short, short)        OROCHI_VECTORS(ushort, unsigned short)
OROCHI_VECTORS(int, int)            OROCHI_VECTORS(uint, unsigned)
OROCHI_VECTORS(long, long)          OROCHI_VECTORS(ulong, unsigned long)
OROCHI_VECTORS(longlong, long long) OROCHI_VECTORS(ulonglong, unsigned long long)
OROCHI_VECTORS(float, float)        OROCHI_VECTORS(double, double)
#undef OROCHI_VECTORS

struct dim3 {
  OROCHI_INLINE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  OROCHI_INLINE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  OROCHI_INLINE constexpr operator uint3() const { return uint3{x, y, z}; }
  unsigned x, y, z;
};
// clang-format on
