// Where ROCm's libraries are looked for.
#pragma once

#include "common/library.hpp"

namespace oro::backends::hip {

/// PyTorch's own copy comes first: two HIP runtimes in one process do not know each other's memory.
inline LibrarySpec rocm_library(const char* variable, const char* stem) {
  return {variable,     stem, {"7", "6"}, {"torch/lib", "_rocm_sdk_core/lib"}, {"ROCM_PATH", "HIP_PATH"},
          {"/opt/rocm"}};
}

}  // namespace oro::backends::hip
