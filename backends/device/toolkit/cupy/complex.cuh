// Kernels that were written for CuPy have Thrust's complex without its namespace.
#pragma once

#include <thrust/complex.h>

using thrust::complex;
