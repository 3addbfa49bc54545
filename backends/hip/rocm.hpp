// Where ROCm's libraries are looked for.
#pragma once

#include "common/library.hpp"

namespace oro::backends::hip {

/// PyTorch's own copy comes first: two HIP runtimes in one process do not know each other's memory.
inline LibrarySpec rocm_library(const char* variable, const char* stem) {
  return {variable,     stem, {"7", "6"}, {"torch/lib", "_rocm_sdk_core/lib"}, {"ROCM_PATH", "HIP_PATH"},
          {"/opt/rocm"}};
}

/// Loads comgr, the compiler proper, for HIP or hiprtc. Both ask the loader for it by a versioned name, which
/// PyTorch's wheel does not give its file, and then try the working directory. A loaded copy answers to that
/// name.
inline Library load_comgr(const Library& user) {
  if (user.symbol("amd_comgr_get_isa_count")) return user;
  LibrarySpec spec{nullptr, "libamd_comgr.so", {"3", "2"}, {}, {}, {}, user.own_folders()};
  if (user.path().find(".so.6") != std::string::npos) std::swap(spec.majors[0], spec.majors[1]);
  for (std::string& folder : user.search_folders()) spec.first_folders.push_back(std::move(folder));
  LibrarySearch ignored;
  return open_library(spec, {}, ignored);
}

}  // namespace oro::backends::hip
