// How many cores the process may keep busy.
#pragma once

#include <optional>
#include <string>

namespace oro::base {

/// Those in the affinity mask at first use, or fewer if a container's CPU quota says so. At least one.
int core_count();

/// The tightest quota of the process's control group and those above it, in whole cores and at least one.
/// It reads cgroup v1 and v2, in the /proc and /sys under `root`.
std::optional<int> cpu_quota(const std::string& root = "");

}  // namespace oro::base
