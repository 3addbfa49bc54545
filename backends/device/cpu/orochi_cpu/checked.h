// What the prelude does differently in an image for OROCHI_CPU_CHECK.
#pragma once

#ifdef OROCHI_CPU_CHECKED
extern "C" void orochi_check_thread(unsigned rank);
extern "C" void orochi_check_block_fence();
extern "C" void orochi_check_sum();
extern "C" void orochi_check_futile();
#define OROCHI_WHEN_CHECKED(...) __VA_ARGS__
// For the functions that use the scheduler's memory and not the kernel's.
#define OROCHI_UNWATCHED __attribute__((no_sanitize("thread", "alignment"), noinline))
// CUDA's atomics order nothing, and the checks must see that.
#define OROCHI_ATOMIC_ORDER __ATOMIC_RELAXED
#define OROCHI_ATOMIC_FAILURE_ORDER __ATOMIC_RELAXED
#else
#define OROCHI_WHEN_CHECKED(...)
#define OROCHI_UNWATCHED
#define OROCHI_ATOMIC_ORDER __ATOMIC_ACQ_REL
#define OROCHI_ATOMIC_FAILURE_ORDER __ATOMIC_ACQUIRE
#endif
