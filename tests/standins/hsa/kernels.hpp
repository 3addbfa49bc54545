// What happens to a dispatch: it is interpreted, and noted if the kernel is the user's.
#pragma once

#include <optional>

#include "queues.hpp"

namespace hsa_standin {

struct LaunchRecord {
  std::string name;
  hsa_kernel_dispatch_packet_t packet;
  int device;
  std::string arguments;
};

struct UserKernels {
  static constexpr std::size_t capacity = 4096;
  std::deque<LaunchRecord> newest;
  std::uint64_t total = 0;
  std::optional<std::uint64_t> held_since;
  bool faults_only_complain = false;
};

/// Starts the kernel at the head of the queue, unless it is held, and runs one slice of it. True at its end.
bool run_kernel(Queue& queue, const hsa_kernel_dispatch_packet_t& packet);

}  // namespace hsa_standin
