// The control calls.
#include "control.h"

#include "engine.hpp"
#include "kernels.hpp"

using namespace hsa_standin;

uint64_t hsa_standin_launch_count() {
  return with_lock([] { return the<UserKernels>().total; });
}

int hsa_standin_read_launch(uint64_t index, hsa_standin_launch* out) {
  return with_lock([&] {
    const UserKernels& kernels = the<UserKernels>();
    const std::uint64_t position = index - (kernels.total - kernels.newest.size());
    if (position >= kernels.newest.size()) return 0;
    const auto& [name, packet, device, arguments] = kernels.newest[position];
    *out = {{},
            {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
            {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
            packet.group_segment_size,
            device,
            0,
            {}};
    name.copy(out->name, sizeof out->name - 1);
    out->argument_size = arguments.copy(as<char*>(out->arguments), sizeof out->arguments);
    return 1;
  });
}

void hsa_standin_clear_launches() {
  with_lock([] {
    the<UserKernels>().newest.clear();
    the<UserKernels>().total = 0;
  });
}

void hsa_standin_hold_kernels(int held) {
  with_lock([&] {
    the<UserKernels>().held_since = held ? std::optional(now()) : std::nullopt;
    advance();
  });
}

void hsa_standin_survive_faults(int survives) {
  with_lock([&] { the<UserKernels>().faults_only_complain = survives; });
}

size_t hsa_standin_complaints(char* text, size_t size) {
  return with_lock([&] { return write_lines(the<Runtime>().complaints, text, size); });
}

void hsa_standin_clear_complaints() {
  with_lock([] { the<Runtime>().complaints.clear(); });
}
