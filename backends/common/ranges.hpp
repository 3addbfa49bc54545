// The vendors' libraries for naming ranges in a profile: NVTX and ROCTX.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

// X(ours, signature, NVTX's, ROCTX's)
#define OROCHI_RANGE_FUNCTIONS(X)                                         \
  X(push, int(const char*), nvtxRangePushA, roctxRangePushA)              \
  X(pop, int(), nvtxRangePop, roctxRangePop)                              \
  X(start, std::uint64_t(const char*), nvtxRangeStartA, roctxRangeStartA) \
  X(end, void(std::uint64_t), nvtxRangeEnd, roctxRangeStop)

namespace oro::backends {

/// All null where no profiler listens.
struct RangeApi {
#define OROCHI_RANGE_MEMBER(ours, signature, ...) std::add_pointer_t<signature> ours = nullptr;
  OROCHI_RANGE_FUNCTIONS(OROCHI_RANGE_MEMBER)
#undef OROCHI_RANGE_MEMBER
  std::string problem;  ///< Set if one listens, but the library cannot be had.
};

/// A library is loaded only if its profiler has started this process, or its variable names it.
RangeApi open_nvtx();
RangeApi open_roctx();

}  // namespace oro::backends
