// CUDA's errors, devices, contexts and box copies.
#include "cuda/vendor_driver.hpp"

namespace oro::backends::cuda {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string CudaDriver::error_name(int code) const {
  const char* name = nullptr;
  return own_.error_name(code, &name).ok() && name ? name : "CUDA error " + std::to_string(code);
}

std::string CudaDriver::error_text(int code) const {
  const char* text = nullptr;
  return own_.error_text(code, &text).ok() && text ? text : "the driver does not describe this error";
}

int CudaDriver::attribute_number(DeviceAttribute attribute) const {
  switch (attribute) { OROCHI_CUDA_DEVICE_ATTRIBUTES(OROCHI_ATTRIBUTE_CASE) }
  return -1;
}

Status CudaDriver::device_arch(int ordinal, std::string& out) {
  int major = 0;
  int minor = 0;
  Status status = device_attribute(ordinal, DeviceAttribute::compute_capability_major, major);
  if (status.ok()) status = device_attribute(ordinal, DeviceAttribute::compute_capability_minor, minor);
  out = "sm_" + std::to_string(major) + std::to_string(minor);
  return status;
}

bool CudaDriver::device_has(int ordinal, Feature feature) {
  switch (feature) {
    case Feature::memory_pools:
    case Feature::pool_pointer_query:
      return has(ordinal, has_memory_pools);
    case Feature::host_register:
      return has(ordinal, has_host_register);
    case Feature::host_register_read_only:
      return has(ordinal, has_read_only_register);
    case Feature::virtual_memory:
      return has(ordinal, has_virtual_memory);
    case Feature::clusters:
      return has(ordinal, has_clusters);
    case Feature::ipc:
      return has(ordinal, has_ipc_events);
    case Feature::stream_priorities:
      return has(ordinal, has_stream_priorities);
    default:
      return true;
  }
}

// The same launch costs a little less through this call than through cuLaunchKernel.
[[gnu::hot]] Status CudaDriver::launch(const Launch& launch) {
  if (__builtin_expect(launch.cluster != nullptr, false)) return launch_clusters(launch);
  if (__builtin_expect(launch.cooperative, false)) return CommonDriver::launch(launch);
  const Dim3 grid = launch.grid, block = launch.block;
  const LaunchShape shape{grid.x,        grid.y,  grid.z, block.x, block.y, block.z, launch.shared_bytes,
                          launch.stream, nullptr, 0};
  return own_.launch(&shape, launch.function, launch.arguments, nullptr);
}

Status CudaDriver::launch_clusters(const Launch& launch) {
  const Dim3 grid = launch.grid, block = launch.block, cluster = *launch.cluster;
  std::array<LaunchAttribute, 2> attributes{
      {{launch_cluster_size, {}, cluster.x, cluster.y, cluster.z}, {launch_cooperatively, {}, 1}}};
  const LaunchShape shape{grid.x,
                          grid.y,
                          grid.z,
                          block.x,
                          block.y,
                          block.z,
                          launch.shared_bytes,
                          launch.stream,
                          attributes.data(),
                          launch.cooperative ? 2U : 1U};
  return own_.launch(&shape, launch.function, launch.arguments, nullptr);
}

[[gnu::hot]] Status CudaDriver::current_context(ContextIdentity& out) {
  out = {};
  const Status status = own_.get_current(&out.handle);
  if (!status.ok() || !out.handle) return status;
  Status identified = own_.context_id(out.handle, &out.id);
  // The driver has just named this handle, so one that is not valid is one that has gone.
  if (identified.code == code::invalid_context) identified.code = code::context_is_destroyed;
  return identified;
}

Status CudaDriver::primary_is_active(int ordinal, bool& out) {
  unsigned flags = 0;
  int active = 0;
  const Status status = own_.primary_state(ordinal, &flags, &active);
  out = active != 0;
  return status;
}

// CUDA pushes a new context on the thread's stack.
Status CudaDriver::create_context(int ordinal, ContextFlags flags, Handle& out) {
  if (const Status created = own_.create_context(&out, flags, ordinal); !created.ok()) return created;
  Handle popped = nullptr;
  const Status status = own_.pop_current(&popped);
  if (!status.ok()) (void)own_.destroy_context(out);  // Which pops it.
  return status;
}

// CUDA pops a context that is destroyed while current. Give it a spare entry to pop, or the caller's
// restoring its own context would overwrite whatever another library had pushed below.
Status CudaDriver::destroy_context(Handle context) {
  Handle current = nullptr;
  const bool pushed =
      own_.get_current(&current).ok() && current == context && own_.push_current(context).ok();
  const Status status = own_.destroy_context(context);
  if (pushed && !status.ok()) (void)own_.pop_current(&current);
  return status;
}

Status CudaDriver::end_capture_over(Handle stream, Handle graph, Handle& out) {
  Handle recorded = nullptr;
  if (const Status ended = end_recording(stream, recorded); !ended.ok()) return ended;
  // An update that is refused, as for another number of nodes, changes nothing.
  if (UpdateResult why; !own_.update_graph(graph, recorded, &why).ok()) return instantiate(recorded, out);
  (void)api().destroy_graph_template(recorded);  // The graph has changed, so this is a success come what may.
  out = graph;
  return {};
}

// The 3D call serves flat boxes too: the 2D one may refuse a pitch that the driver did not choose.
Status CudaDriver::submit_box(const BoxCopy& box, Handle stream) {
  const auto copy = gpu::describe_box<Copy3D>(box, memory_array);
  return own_.copy_3d(&copy, stream);
}

}  // namespace oro::backends::cuda
