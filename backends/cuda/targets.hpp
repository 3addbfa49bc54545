// NVIDIA's architectures: which release of NVRTC knows each, and what to make for one that it does not.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace oro::backends::cuda {

/// A suffix asks for the features of one architecture, or of one family.
bool has_suffix(std::string_view target);
bool is_same_gpu(std::string_view one, std::string_view other);

bool needs_nvrtc_12(const std::string& target);  ///< Maxwell, Pascal and Volta, which 13 dropped.
bool needs_nvrtc_13(const std::string& target);

struct Plan {
  std::string target;
  bool is_ptx = false;  ///< For the driver to compile.
};

/// How an NVRTC that knows `known` serves `target`; nothing if it cannot. A device that is newer than it gets
/// a cubin for an earlier member of its family, or else PTX.
std::optional<Plan> plan_for(const std::string& target, const std::vector<std::string>& known,
                             bool is_for_device);

}  // namespace oro::backends::cuda
