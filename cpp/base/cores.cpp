#include "base/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>

namespace oro::base {
namespace {

int cores_in_mask() {
  cpu_set_t cores[16];  // Room for 16,384.
  if (sched_getaffinity(0, sizeof cores, cores) == 0) return CPU_COUNT_S(sizeof cores, cores);
  return std::max(1, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
}

/// A group with no quota says "max" in v2 and -1 in v1.
std::optional<int> quota_of(const std::string& folder, bool is_v2) {
  std::int64_t quota = 0, period = 0;
  if (is_v2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::clamp<std::int64_t>(quota / period, 1, INT_MAX));
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
  std::optional<int> tightest;
  std::ifstream groups(root + "/proc/self/cgroup");
  // Each line is "number:controllers:/group". That of v2 names no controller.
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    const bool is_v2 = controllers.empty();
    if (!is_v2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (is_v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // Up to the mount itself, which is where a container sees its own group.
    for (std::size_t end = group.size(); end != std::string::npos;
         end = end == 0 ? std::string::npos : group.rfind('/', end - 1)) {
      if (const auto quota = quota_of(mount + group.substr(0, end), is_v2))
        tightest = std::min(*quota, tightest.value_or(INT_MAX));
    }
  }
  return tightest;
}

int core_count() {
  static const int count = std::min(cores_in_mask(), cpu_quota().value_or(INT_MAX));
  return count;
}

}  // namespace oro::base
