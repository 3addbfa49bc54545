// Shuffles of any type, for the headers in this folder. Their template parameters have names that a source is
// unlikely to have made macros of.
#pragma once

#if OROCHI_CPU
#define OROCHI_CALLER OROCHI_SITE
#define OROCHI_CALLERS_SITE site
#else
#define OROCHI_CALLER
#define OROCHI_CALLERS_SITE
#endif

namespace orochi {
namespace detail {

OROCHI_INLINE unsigned rank_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
OROCHI_INLINE unsigned own_lane() { return rank_in_block() % OROCHI_WARP_SIZE; }

/// `count` lanes, from `first` on.
OROCHI_INLINE lane_mask run_of_lanes(unsigned first, unsigned count) {
  return lane_mask(OROCHI_FULL_MASK >> (OROCHI_WARP_SIZE - count) << first);
}

/// What lane `source` of the warp has. Every lane of `mask` must call it.
template <class Value>
OROCHI_INLINE Value from_lane(lane_mask mask, Value value, unsigned source) {
  typedef typename WordOfSize<OROCHI_CPU ? 8 : 4>::type Part;
  Part parts[(sizeof(Value) + sizeof(Part) - 1) / sizeof(Part)] = {};
  __builtin_memcpy(parts, static_cast<const void*>(&value), sizeof(Value));
  for (Part& part : parts) part = __shfl_sync(mask, part, int(source));
  __builtin_memcpy(static_cast<void*>(&value), parts, sizeof(Value));
  return value;
}

/// Room in shared memory for values whose type may have a constructor.
template <class Value, int Count>
struct Slots {
  OROCHI_INLINE Value& operator[](int i) { return reinterpret_cast<Value*>(bytes)[i]; }
  alignas(Value) unsigned char bytes[sizeof(Value) * Count];
};

/// The threads of a group copy at once. Nothing is asynchronous off NVIDIA.
OROCHI_INLINE void copy_together(unsigned long long rank, unsigned long long threads, void* to,
                                 const void* from, size_t size) {
  if ((reinterpret_cast<size_t>(to) | reinterpret_cast<size_t>(from) | size) % 4 == 0) {
    typedef unsigned __attribute__((may_alias)) Four;
    for (size_t i = rank; i < size / 4; i += threads)
      static_cast<Four*>(to)[i] = static_cast<const Four*>(from)[i];
  } else {
    for (size_t i = rank; i < size; i += threads)
      static_cast<char*>(to)[i] = static_cast<const char*>(from)[i];
  }
}

}  // namespace detail
}  // namespace orochi

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };

template <size_t Alignment>
struct aligned_size_t {
  OROCHI_INLINE explicit constexpr aligned_size_t(size_t size) : value(size) {}
  OROCHI_INLINE constexpr operator size_t() const { return value; }
  size_t value;
};

}  // namespace cuda
