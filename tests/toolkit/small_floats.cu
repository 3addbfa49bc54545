#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "probe.h"

template <class One, class Two, class Four>
__device__ void convert(Probe& probe, __nv_fp8_interpretation_t format, int rank, float x) {
  for (const unsigned sign : {0u, 128u}) {
    One one;
    one.__x = rank | sign;
    EXACT(float(one), double(one), __half2float(__half(one)), __bfloat162float(__nv_bfloat16(one)),
          bool(one));
    EXACT(int(one), unsigned(one), short(one), static_cast<signed char>(one),
          static_cast<unsigned char>(one));
    EXACT(__half2float(__half(__nv_cvt_fp8_to_halfraw(one.__x, format))));
  }
  EXACT(One(x).__x, One(x * (1 + 1e-12)).__x, One(__float2half(x)).__x, One(__float2bfloat16(x)).__x,
        One(rank * 5 - 99).__x);
  EXACT(__nv_cvt_float_to_fp8(x, __NV_NOSAT, format) & 127,
        __nv_cvt_double_to_fp8(x, __NV_NOSAT, format) & 127);
  const Two two(make_float2(x, 3));
  const Four four(make_float4(1, x, 2, 0.3f));
  EXACT(two.__x, float2(two).x, __high2float(__half2(two)), four.__x, float4(four).y, float4(four).w);
  EXACT(__nv_cvt_float2_to_fp8x2(make_float2(5, x), __NV_SATFINITE, format), sizeof two, alignof(Four));
}

PROBE_KERNEL {
  // Sixteenths are ties, and the powers reach past both ends of both formats.
  const float x = rank == 0   ? __int_as_float(0x7f800000)
                  : rank == 1 ? __int_as_float(0x7fffffff)
                              : ldexpf(number % 32 / 16.0f, rank % 38 - 19);
  convert<__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3>(probe, __NV_E4M3, rank, x);
  convert<__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2>(probe, __NV_E5M2, rank, x);
  for (const __half each : {CUDART_INF_FP16, CUDART_NAN_FP16, CUDART_MIN_DENORM_FP16, CUDART_MAX_NORMAL_FP16,
                            CUDART_NEG_ZERO_FP16, CUDART_ONE_FP16})
    EXACT(__half_as_ushort(each));
  for (const __nv_bfloat16 each :
       {CUDART_INF_BF16, CUDART_NAN_BF16, CUDART_MIN_DENORM_BF16, CUDART_MAX_NORMAL_BF16, CUDART_ONE_BF16})
    EXACT(__bfloat16_as_ushort(each));
}
