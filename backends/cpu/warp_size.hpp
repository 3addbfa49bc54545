// The cpu device's own warp size, which OROCHI_CPU_WARP_SIZE chooses.
#pragma once

#include <atomic>
#include <string>

#include "base/environment.hpp"
#include "catalog.hpp"

namespace oro::backends::cpu {

/// The first good value stays, so that the driver and the compiler agree. 0 while the variable is bad.
inline int own_warp_size() {
  static std::atomic<int> lanes{0};
  if (lanes == 0) {
    const std::string value = environment("OROCHI_CPU_WARP_SIZE");
    lanes = value.empty() || value == "32" ? 32 : value == "64" ? 64 : 0;
  }
  return lanes;
}

template <class T>
Opened<T> bad_warp_size() {
  Opened<T> opened;
  opened.problem = "OROCHI_CPU_WARP_SIZE is '" + environment("OROCHI_CPU_WARP_SIZE") + "'";
  opened.remedy = "Set it to 32 or 64, or unset it.";
  return opened;
}

}  // namespace oro::backends::cpu
