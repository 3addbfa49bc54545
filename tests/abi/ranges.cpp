// Our declarations of NVTX's and ROCTX's functions, against the vendors' headers.
#include <nvtx3/nvToolsExt.h>
#include <roctracer/roctx.h>

#include "checks.hpp"
#include "common/ranges.hpp"

#define RANGE_FUNCTION(ours, signature, nvtx, roctx)                                \
  CHECK_FUNCTION(#nvtx, decltype(oro::backends::RangeApi::ours), decltype(&(nvtx))) \
  CHECK_FUNCTION(#roctx, decltype(oro::backends::RangeApi::ours), decltype(&(roctx)))
OROCHI_RANGE_FUNCTIONS(RANGE_FUNCTION)
