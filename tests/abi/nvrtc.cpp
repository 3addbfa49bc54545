// Compiles only if our declarations of the run-time compilers' functions agree with NVIDIA's.
#include <nvJitLink.h>
#include <nvrtc.h>

#include "checks.hpp"
#include "common/rtc_api.hpp"

namespace oro::backends::rtc {

#define SHARED_FUNCTION(ours, nvrtc, hiprtc, ...) \
  CHECK_FUNCTION(#nvrtc, decltype(Api::ours), decltype(&::nvrtc))
OROCHI_RTC_FUNCTIONS(SHARED_FUNCTION)

#define OWN_FUNCTION(name, ...) CHECK_FUNCTION(#name, signature::name, decltype(&::name))
OROCHI_NVRTC_FUNCTIONS(OWN_FUNCTION)
OROCHI_NVJITLINK_FUNCTIONS(OWN_FUNCTION)

}  // namespace oro::backends::rtc
