#include <cuComplex.h>
#include <thrust/complex.h>

#include <cuda/std/complex>

#include "probe.h"

#define BOTH(z) NEAR((z).real(), (z).imag())

PROBE_KERNEL {
  const double re = number / 256.0 + 0.01, im = (rank - 63.5) / 32;
  const cuFloatComplex a = make_cuFloatComplex(re, im), b = make_cuComplex(0.5f, -2);
  for (const cuComplex z :
       {cuCaddf(a, b), cuCsubf(a, b), cuCmulf(a, b), cuCdivf(a, b), cuConjf(a), cuCfmaf(a, b, a)})
    NEAR(cuCrealf(z), cuCimagf(z), cuCabsf(z));
  const cuDoubleComplex c = cuCdiv(cuComplexFloatToDouble(a),
                                   cuCmul(make_cuDoubleComplex(1e150, 1), make_cuDoubleComplex(3e50, 2e50)));
  NEAR(cuCreal(c) * 1e200, cuCimag(c) * 1e200, cuCabs(c) * 1e200);

  const cuda::std::complex<float> z(re, im), w(0.5f, -2);
  BOTH(z + w), BOTH(z - 2.0f), BOTH(z * w), BOTH(z / w), BOTH(1.0f / z), BOTH(-conj(z));
  NEAR(abs(z), arg(z), norm(z), z == w, z != w, sizeof z, alignof(decltype(z)));
  BOTH(exp(z)), BOTH(log(z)), BOTH(log10(z)), BOTH(sqrt(z));
  BOTH(pow(z, w)), BOTH(pow(z, 3)), BOTH(cuda::std::polar(2.0f, float(re)));
  BOTH(sin(z)), BOTH(cos(z)), BOTH(tan(z));
  BOTH(sinh(z)), BOTH(cosh(z)), BOTH(tanh(z));
  BOTH(asin(z)), BOTH(acos(z)), BOTH(atan(z));
  BOTH(asinh(z)), BOTH(acosh(z)), BOTH(atanh(z));

  thrust::complex<double> t(re, im);
  t *= t, t += 1, t /= thrust::complex<double>(w);
  BOTH(2 * t + 0.5f), BOTH(thrust::conj(t));
  NEAR(thrust::abs(t), thrust::norm(t));
}
