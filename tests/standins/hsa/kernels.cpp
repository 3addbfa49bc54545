#include "kernels.hpp"

#include "executables.hpp"
#include "reach.hpp"

namespace hsa_standin {
namespace {

constexpr std::uint64_t longest_hold_nanoseconds = 30'000'000'000;
/// About a millisecond, for which every other call waits.
constexpr std::int64_t instructions_in_a_slice = 10'000;

bool is_held(UserKernels& kernels) {
  if (kernels.held_since && now() - *kernels.held_since > longest_hold_nanoseconds) {
    complain("kernels were held for too long, and have been released");
    kernels.held_since.reset();
  }
  return kernels.held_since.has_value();
}

bool is_hips_own(const Symbol* kernel) { return kernel && kernel->name.rfind("__amd_rocclr_", 0) == 0; }

void note_launch(const Symbol& kernel, const hsa_kernel_dispatch_packet_t& packet, const Agent& agent) {
  UserKernels& kernels = the<UserKernels>();
  const auto* arguments = static_cast<const char*>(packet.kernarg_address);
  if (kernels.newest.size() == UserKernels::capacity) kernels.newest.pop_front();
  kernels.newest.push_back({kernel.kernel_name(),
                            packet,
                            agent.ordinal,
                            {arguments, arguments + kernel.descriptor().argument_size}});
  ++kernels.total;
}

std::unique_ptr<RunningKernel> start(const Symbol& kernel, const hsa_kernel_dispatch_packet_t& packet,
                                     const Queue& queue) {
  const isa::Dispatch dispatch{&kernel.descriptor(),
                               {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
                               {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
                               packet.group_segment_size,
                               packet.private_segment_size,
                               as<std::uint64_t>(&packet),
                               as<std::uint64_t>(&queue.shared),
                               as<std::uint64_t>(packet.kernarg_address),
                               queue.shared.read_dispatch_id};
  const auto find_region = [agent = queue.agent](std::uint64_t address) {
    return region_at(address, *agent);
  };
  return std::make_unique<RunningKernel>(RunningKernel{kernel.code, {dispatch, *kernel.code, find_region}});
}

/// As AMD's library does, it tells the queue's owner, and HIP 6 then ends the process.
void report(const isa::Fault& fault, const Symbol& kernel, Queue& queue) {
  complain("kernel " + kernel.kernel_name() + ": " + fault.what);
  if (the<UserKernels>().faults_only_complain || !queue.on_error) return;
  const auto status = fault.kind == isa::Fault::trap ? HSA_STATUS_ERROR_EXCEPTION
                      : fault.kind == isa::Fault::memory
                          ? hsa_status_t(HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION)
                          : hsa_status_t(HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);
  queue.on_error(status, &queue.shared.hsa_queue, queue.error_data);
}

}  // namespace

bool run_kernel(Queue& queue, const hsa_kernel_dispatch_packet_t& packet) {
  const Symbol* kernel = kernel_at(packet.kernel_object);
  if (!queue.running && !is_hips_own(kernel) && is_held(the<UserKernels>())) return false;
  if (!kernel || (queue.running && queue.running->code != kernel->code)) {
    complain("a kernel was reached after its module had been unloaded");
    return true;
  }
  if (!queue.running) {
    if (!is_hips_own(kernel)) note_launch(*kernel, packet, *queue.agent);
    queue.running = start(*kernel, packet, queue);
  }
  try {
    queue.running->progress = queue.running->grid.run(instructions_in_a_slice);
    return queue.running->progress == isa::Grid::Progress::done;
  } catch (const isa::Fault& fault) {
    report(fault, *kernel, queue);
    return true;
  }
}

}  // namespace hsa_standin
