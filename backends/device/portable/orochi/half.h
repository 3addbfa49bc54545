// __half and __nv_bfloat16, with their pairs and all their functions.
//
// Whoever includes this has defined OROCHI_CUDA, OROCHI_HIP and OROCHI_CPU, float2 and make_float2, C's
// maths,
// __float2int_rn and its kin, and atomicCAS for unsigned int. A back end that has a type already defines
// OROCHI_HAS_HALF or OROCHI_HAS_BFLOAT16. One with instructions for them defines OROCHI_HALF_FORMAT or
// OROCHI_BFLOAT16_FORMAT as a class derived from the portable one in half_formats.h.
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

#ifndef OROCHI_HAS_HALF
typedef __half half;
typedef __half2 half2;
#endif
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#if !OROCHI_HIP || !defined(OROCHI_HAS_BFLOAT16)
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
#endif

namespace orochi {
typedef __nv_bfloat16 bfloat16;
}
