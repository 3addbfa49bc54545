// Makes CUDA-style source valid for a host C++ compiler, from C++11 on.
//
// It includes almost nothing of the standard library: parsing that would take longer than compiling a
// kernel, and its names (select, index, random) would collide with names that are free on a GPU.
#pragma once
#pragma GCC system_header

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include <initializer_list>
#ifdef OROCHI_AS_NVRTC
#include <utility>  // NVRTC has std::move and std::forward built in.
#endif

#define OROCHI_CUDA 0
#define OROCHI_HIP 0
#define OROCHI_CPU 1

// Kernels are told from other functions by their alignment: it is the one mark that both g++ and
// clang++ keep on static functions and on template instances.
#define __global__ __attribute__((used, aligned(OROCHI_CPU_KERNEL_ALIGNMENT)))
#define __device__
#define __host__
#define __constant__ __attribute__((used))
#define __managed__ __attribute__((used))
#define __shared__ thread_local  // A block never leaves the host thread that starts it.
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#if defined(OROCHI_CPU_CHECKED) && !defined(__clang__)
#define __noinline__  // g++ does not instrument a struct that goes into or out of a call.
#else
#define __noinline__ __attribute__((noinline))
#endif
#define __align__(bytes) __attribute__((aligned(bytes)))
#ifndef __clang__
#define __builtin_assume(condition) ((condition) ? (void)0 : __builtin_unreachable())
#endif

// clang-format off
#include "checked.h"
#include <orochi/lanes.h>
#include "abi.h"
#include "traits.h"
#include <orochi/vectors.h>
#include "threads.h"
#include "libc.h"
#include "maths.h"
#include "atomics.h"
#include <orochi/rounding.h>
#include "intrinsics.h"
#include <orochi/float_intrinsics.h>
#include <orochi/integer_intrinsics.h>
#include "warp.h"
#include "textures.h"
#include <orochi/half.h>
#include <orochi/view.h>
#include <orochi/off_nvidia.h>
// clang-format on
