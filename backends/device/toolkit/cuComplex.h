// CUDA's complex numbers for C.
#pragma once

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

// clang-format off
#define OROCHI_EACH(Complex, Real, f)                                                                                  \
  OROCHI_INLINE Complex make_##Complex(Real re, Real im) { return make_##Real##2(re, im); }                            \
  OROCHI_INLINE Real cuCreal##f(Complex z) { return z.x; }                                                             \
  OROCHI_INLINE Real cuCimag##f(Complex z) { return z.y; }                                                             \
  OROCHI_INLINE Real cuCabs##f(Complex z) { return hypot##f(z.x, z.y); }                                               \
  OROCHI_INLINE Complex cuConj##f(Complex z) { return make_##Complex(z.x, -z.y); }                                     \
  OROCHI_INLINE Complex cuCadd##f(Complex a, Complex b) { return make_##Complex(a.x + b.x, a.y + b.y); }               \
  OROCHI_INLINE Complex cuCsub##f(Complex a, Complex b) { return make_##Complex(a.x - b.x, a.y - b.y); }               \
  OROCHI_INLINE Complex cuCmul##f(Complex a, Complex b) { return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
  OROCHI_INLINE Complex cuCfma##f(Complex a, Complex b, Complex c) { return cuCadd##f(cuCmul##f(a, b), c); }           \
  OROCHI_INLINE Complex cuCdiv##f(Complex a, Complex b) {                                                              \
    const Real scale = 1 / (fabs##f(b.x) + fabs##f(b.y)), x = b.x * scale, y = b.y * scale, size = 1 / (x * x + y * y); \
    const Complex product = cuCmul##f(make_##Complex(a.x * scale, a.y * scale), make_##Complex(x, -y));                \
    return make_##Complex(product.x * size, product.y * size);                                                         \
  }
OROCHI_EACH(cuFloatComplex, float, f) OROCHI_EACH(cuDoubleComplex, double, )
#undef OROCHI_EACH

OROCHI_INLINE cuComplex make_cuComplex(float re, float im) { return make_float2(re, im); }
OROCHI_INLINE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return make_double2(z.x, z.y); }
OROCHI_INLINE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return make_float2(float(z.x), float(z.y)); }
// clang-format on
