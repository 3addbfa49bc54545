// thrust::complex is cuda::std::complex on every target: NVRTC cannot read Thrust's own.
#pragma once

#include <cuda/std/complex>

// clang-format off
namespace thrust {
#define OROCHI_EACH(name) using ::cuda::std::name;
OROCHI_EACH(complex) OROCHI_EACH(abs) OROCHI_EACH(arg) OROCHI_EACH(norm) OROCHI_EACH(conj) OROCHI_EACH(polar) OROCHI_EACH(proj)
OROCHI_EACH(exp) OROCHI_EACH(log) OROCHI_EACH(log10) OROCHI_EACH(pow) OROCHI_EACH(sqrt) OROCHI_EACH(real) OROCHI_EACH(imag)
OROCHI_EACH(sin) OROCHI_EACH(cos) OROCHI_EACH(tan) OROCHI_EACH(sinh) OROCHI_EACH(cosh) OROCHI_EACH(tanh)
OROCHI_EACH(asin) OROCHI_EACH(acos) OROCHI_EACH(atan) OROCHI_EACH(asinh) OROCHI_EACH(acosh) OROCHI_EACH(atanh)
#undef OROCHI_EACH
}  // namespace thrust

#if OROCHI_CUDA
// Thrust's also takes a number of any other type.
#define OROCHI_OTHER \
  template <class Real, class Other, cuda::std::enable_if_t<cuda::std::is_arithmetic_v<Other> && !cuda::std::is_same_v<Real, Other>, int> = 0>
#define OROCHI_EACH(symbol)                                                                                                        \
  OROCHI_OTHER OROCHI_INLINE thrust::complex<Real> operator symbol(const thrust::complex<Real>& a, Other b) { return a symbol Real(b); } \
  OROCHI_OTHER OROCHI_INLINE thrust::complex<Real> operator symbol(Other a, const thrust::complex<Real>& b) { return Real(a) symbol b; }
OROCHI_EACH(+) OROCHI_EACH(-) OROCHI_EACH(*) OROCHI_EACH(/)
#undef OROCHI_EACH
#undef OROCHI_OTHER
#endif
    // clang-format on
