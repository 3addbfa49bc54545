// __half and __nv_bfloat16, with their pairs and all their functions.
//
// Whoever includes this has defined OROCHI_CUDA, OROCHI_HIP and OROCHI_CPU, float2 and make_float2, the maths
// of C, __float2int_rn and its kin, and atomicCAS for unsigned int. A back end that has a type already
// defines OROCHI_HAS_HALF or OROCHI_HAS_BFLOAT16. One with instructions for them defines OROCHI_HALF_FORMAT
// or OROCHI_BFLOAT16_FORMAT as a class derived from the portable one in half_formats.h. A type is left out if
// the source never names it, since it takes longer to compile than most kernels.
#pragma once

#include <orochi/half_formats.h>

#ifndef OROCHI_HALF_FORMAT
#define OROCHI_HALF_FORMAT orochi::detail::portable_half
#endif
#ifndef OROCHI_BFLOAT16_FORMAT
#define OROCHI_BFLOAT16_FORMAT orochi::detail::portable_bfloat16
#endif

// The vendors' names for the two types follow one pattern, so the same text is read once for each.
// OROCHI_NAME(a, b) is the identifier that has the type's name between a and b.
#ifdef OROCHI_WANTS_HALF
#define OROCHI_ONE __half
#define OROCHI_TWO __half2
#define OROCHI_RAW __half_raw
#define OROCHI_RAW_TWO __half2_raw
#define OROCHI_FORMAT OROCHI_HALF_FORMAT
#define OROCHI_NAME(before, after) before##half##after
#define OROCHI_BROADCAST __half2half2
#ifndef OROCHI_HAS_HALF
#define OROCHI_OWN_TYPE
#endif
#include <orochi/half_type.h>
#ifndef OROCHI_HAS_HALF
typedef __half half;
typedef __half2 half2;
#endif
#ifndef CUDART_INF_FP16
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#endif
#endif

#ifdef OROCHI_WANTS_BFLOAT16
#define OROCHI_ONE __nv_bfloat16
#define OROCHI_TWO __nv_bfloat162
#define OROCHI_RAW __nv_bfloat16_raw
#define OROCHI_RAW_TWO __nv_bfloat162_raw
#define OROCHI_FORMAT OROCHI_BFLOAT16_FORMAT
#define OROCHI_NAME(before, after) before##bfloat16##after
#define OROCHI_BROADCAST __bfloat162bfloat162
#ifndef OROCHI_HAS_BFLOAT16
#define OROCHI_OWN_TYPE
#endif
#include <orochi/half_type.h>
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#if !OROCHI_HIP || !defined(OROCHI_HAS_BFLOAT16)
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
#endif

namespace orochi {
typedef __nv_bfloat16 bfloat16;
}

#ifndef CUDART_INF_BF16
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#endif
#endif
