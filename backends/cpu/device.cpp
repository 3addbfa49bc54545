// The one cpu device: what it is, its limits and its features.
#include <algorithm>
#include <climits>
#include <fstream>

#include "base/strings.hpp"
#include "catalog.hpp"
#include "cpu/check/settings.hpp"
#include "cpu/cpu_driver.hpp"
#include "cpu/host.hpp"
#include "cpu/limits.hpp"
#include "cpu/warp_size.hpp"
#include "orochi_py/version.hpp"

namespace oro::backends::cpu {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (starts_with(line, "model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "host processor";
}

int attribute_value(DeviceAttribute attribute) {
  using A = DeviceAttribute;
  // clang-format off
  switch (attribute) {
    case A::max_threads_per_block: case A::max_block_dim_x: case A::max_block_dim_y:
      return limits::threads_per_block;
    case A::max_block_dim_z: return 64;
    case A::max_grid_dim_x: case A::max_pitch: return INT_MAX;
    case A::max_grid_dim_y: case A::max_grid_dim_z: return 65535;
    case A::max_shared_memory_per_block: return limits::shared_bytes;
    case A::max_shared_memory_per_block_optin: case A::max_shared_memory_per_multiprocessor:
      return limits::shared_bytes_opt_in;
    case A::total_constant_memory: case A::max_registers_per_block: case A::max_texture_2d_height:
      return 65536;
    case A::warp_size: return own_warp_size();
    case A::max_threads_per_multiprocessor: return limits::threads_per_core;
    case A::multiprocessor_count: return core_count();
    case A::clock_rate: return 1'000'000;  // In kHz: clock64() counts nanoseconds.
    case A::texture_alignment: return static_cast<int>(limits::alignment);
    case A::max_texture_1d_width: case A::max_texture_2d_width: return 131072;
    case A::max_texture_3d_width: case A::max_texture_3d_height: case A::max_texture_3d_depth: return 16384;
    case A::integrated: case A::can_map_host_memory: case A::concurrent_kernels: case A::unified_addressing:
    case A::managed_memory: case A::concurrent_managed_access: case A::pageable_memory_access:
    case A::cooperative_launch:
      return 1;
    default: return 0;
  }
  // clang-format on
}

}  // namespace

Traits CpuDriver::traits() const {
  Traits traits;
  traits.runs_on_host = true;
  traits.streams_are_synchronous = true;
  traits.checks_kernels = check::is_on();
  return traits;
}

std::string CpuDriver::version() const { return OROCHI_VERSION; }

int CpuDriver::device_count() const { return 1; }

Status CpuDriver::describe_device(int ordinal, DeviceDescription& out) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  out = {processor_name(), "cpu", "", base::physical_memory()};
  return {};
}

Status CpuDriver::device_attribute(int ordinal, DeviceAttribute attribute, int& out) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  out = attribute_value(attribute);
  return {};
}

bool CpuDriver::supports(int ordinal, Feature feature) {
  return ordinal == 0 && feature != Feature::ipc && feature != Feature::clusters;
}

Status CpuDriver::can_access_peer(int ordinal, int peer, bool& out) {
  out = false;
  return ordinal == 0 && peer == 0 ? Status{} : failure(code::invalid_device, __func__);
}

Opened<Driver> open_driver() {
  if (own_warp_size() == 0) return bad_warp_size<Driver>();
  if (!check::read_settings()) return check::bad_settings<Driver>();
  Opened<Driver> opened;
  opened.value = std::make_unique<CpuDriver>();
  return opened;
}

}  // namespace oro::backends::cpu
