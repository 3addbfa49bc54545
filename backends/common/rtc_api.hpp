// The functions that NVRTC and hiprtc share, as tables that the ABI check walks too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace oro::backends::rtc {

using Program = void*;

/// comgr's handle of what it knows of an architecture.
struct Metadata {
  std::uint64_t handle;
};

// clang-format off

// X(ours, NVRTC's, hiprtc's, signature). An int result is the vendor's result enum, 0 for success.
#define OROCHI_RTC_FUNCTIONS(X)                                                                           \
  X(version, nvrtcVersion, hiprtcVersion, int(int*, int*))                                                \
  X(error_string, nvrtcGetErrorString, hiprtcGetErrorString, const char*(int))                            \
  X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                                      \
    int(Program*, const char*, const char*, int, const char* const*, const char* const*))                 \
  X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, int(Program*))                                    \
  X(add_name, nvrtcAddNameExpression, hiprtcAddNameExpression, int(Program, const char*))                 \
  X(compile, nvrtcCompileProgram, hiprtcCompileProgram, int(Program, int, const char* const*))            \
  X(lowered_name, nvrtcGetLoweredName, hiprtcGetLoweredName, int(Program, const char*, const char**))     \
  X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, int(Program, std::size_t*))                \
  X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, int(Program, char*))                                    \
  X(image_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, int(Program, std::size_t*))                         \
  X(image, nvrtcGetCUBIN, hiprtcGetCode, int(Program, char*))                                             \
  X(intermediate_size, nvrtcGetPTXSize, hiprtcGetBitcodeSize, int(Program, std::size_t*))                 \
  X(intermediate, nvrtcGetPTX, hiprtcGetBitcode, int(Program, char*))

// What is asked of one library alone: X(name, signature).
#define OROCHI_NVRTC_FUNCTIONS(X)         \
  X(nvrtcGetNumSupportedArchs, int(int*)) \
  X(nvrtcGetSupportedArchs, int(int*))

#define OROCHI_NVJITLINK_FUNCTIONS(X)                                                \
  X(nvJitLinkCreate, int(Program*, std::uint32_t, const char**))                     \
  X(nvJitLinkDestroy, int(Program*))                                                 \
  X(nvJitLinkAddData, int(Program, int, const void*, std::size_t, const char*))      \
  X(nvJitLinkComplete, int(Program))                                                 \
  X(nvJitLinkGetLinkedCubinSize, int(Program, std::size_t*))                         \
  X(nvJitLinkGetLinkedCubin, int(Program, void*))                                    \
  X(nvJitLinkGetErrorLogSize, int(Program, std::size_t*))                            \
  X(nvJitLinkGetErrorLog, int(Program, char*))

#define OROCHI_COMGR_FUNCTIONS(X)                            \
  X(amd_comgr_get_isa_count, int(std::size_t*))              \
  X(amd_comgr_get_isa_name, int(std::size_t, const char**))  \
  X(amd_comgr_get_isa_metadata, int(const char*, Metadata*)) \
  X(amd_comgr_destroy_metadata, int(Metadata))

// clang-format on

inline constexpr int nvjitlink_cubin = 1;

template <class Signature>
using Function = Signature*;

struct Api {
#define OROCHI_MEMBER(name, nvrtc, hiprtc, ...) Function<__VA_ARGS__> name = nullptr;
  OROCHI_RTC_FUNCTIONS(OROCHI_MEMBER)
#undef OROCHI_MEMBER
};

/// `names` begins with the library's column of OROCHI_RTC_FUNCTIONS.
template <class Library>
Api bind_api(const Library& library, const std::vector<std::string>& names) {
  Api api;
  auto next = names.begin();
#define OROCHI_BIND(name, ...) \
  api.name = reinterpret_cast<decltype(Api::name)>(library.symbol((next++)->c_str()));
  OROCHI_RTC_FUNCTIONS(OROCHI_BIND)
#undef OROCHI_BIND
  return api;
}

namespace signature {
#define OROCHI_ALIAS(name, ...) using name = Function<__VA_ARGS__>;
OROCHI_NVRTC_FUNCTIONS(OROCHI_ALIAS)
OROCHI_NVJITLINK_FUNCTIONS(OROCHI_ALIAS)
OROCHI_COMGR_FUNCTIONS(OROCHI_ALIAS)
#undef OROCHI_ALIAS
}  // namespace signature

}  // namespace oro::backends::rtc
