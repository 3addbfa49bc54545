// The rings of packets through which HIP sends kernels and barriers.
#pragma once

#include <hsa/amd_hsa_queue.h>

#include "../common/pages.hpp"
#include "agents.hpp"
#include "isa/grid.hpp"

namespace hsa_standin {

struct RunningKernel {
  std::shared_ptr<isa::Code> code;
  isa::Grid grid;
  isa::Grid::Progress progress = isa::Grid::Progress::busy;
};

struct Queue {
  amd_queue_t shared;  ///< First, because HIP knows the queue by this member's address.
  std::unique_ptr<Pages> ring;
  const Agent* agent;
  void (*on_error)(hsa_status_t, hsa_queue_t*, void*);
  void* error_data;
  std::uint64_t packet_start_time;
  std::unique_ptr<RunningKernel> running;
};

/// Takes each queue as far as it can go, and says whether any moved. A kernel that does not end in its first
/// slice is left to a thread, which plays the device.
bool run_packets();

}  // namespace hsa_standin
