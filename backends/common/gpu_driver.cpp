// The shared device, context, graph and launch calls that take more than passing their arguments on.
#include "common/gpu_driver.hpp"

namespace oro::backends::gpu {

Status CommonDriver::describe_device(int ordinal, DeviceDescription& out) {
  std::array<char, 256> name{};
  Status status = api().device_name(name.data(), name.size() - 1, ordinal);
  if (status.ok()) status = api().device_memory(&out.total_memory, ordinal);
  if (status.ok()) status = device_arch(ordinal, out.arch);
  if (const std::size_t colon = out.arch.find(':'); colon != std::string::npos) {
    out.modes = out.arch.substr(colon);
    out.arch.erase(colon);
  }
  out.name = name[0] ? name.data() : out.arch;  // ROCm has no name for a card that its tables lack.
  return status;
}

bool CommonDriver::has(int ordinal, int attribute) const {
  int value = 0;
  return api().device_attribute(&value, attribute, ordinal).ok() && value != 0;
}

const char* CommonDriver::missing_symbol(Feature feature) const {
  if (const char* own = binder_.missing(feature)) return own;
  if (feature == Feature::managed_advice) return binder_.missing(Feature::managed_memory);
  return feature == Feature::host_register_read_only ? binder_.missing(Feature::host_register) : nullptr;
}

bool CommonDriver::supports(int ordinal, Feature feature) {
  if (missing_symbol(feature)) return false;
  switch (feature) {
    case Feature::managed_memory:
      return has(ordinal, attribute_number(DeviceAttribute::managed_memory));
    case Feature::managed_advice:
      return supports(ordinal, Feature::managed_memory) &&
             has(ordinal, attribute_number(DeviceAttribute::concurrent_managed_access));
    case Feature::cooperative_launch:
      return has(ordinal, attribute_number(DeviceAttribute::cooperative_launch));
    case Feature::host_register_read_only:
      return supports(ordinal, Feature::host_register) && device_has(ordinal, feature);
    default:
      return device_has(ordinal, feature);
  }
}

Status CommonDriver::can_access_peer(int ordinal, int peer, bool& out) {
  int can = 0;
  const Status status = api().can_access_peer(&can, ordinal, peer);
  out = can != 0;
  return status;
}

// Synchronizing a context breaks every capture in it, whatever the thread's capture mode. Freeing a plain
// allocation waits for the same work, and in relaxed mode breaks none.
Status CommonDriver::drain_context() {
  Address scratch = 0;
  const Status status = api().allocate(&scratch, 1);
  if (status.code == code::out_of_memory) return synchronize_context();
  return status.ok() ? api().free(scratch) : status;
}

Status CommonDriver::get_context_flags(ContextFlags& out) {
#define OROCHI_FLAG_BITS(name, bits) | (bits)
  constexpr unsigned known = 0 OROCHI_CONTEXT_FLAGS(OROCHI_FLAG_BITS);
#undef OROCHI_FLAG_BITS
  unsigned flags = 0;
  const Status status = api().get_context_flags(&flags);
  out = static_cast<ContextFlags>(flags & known);
  return status;
}

Status CommonDriver::end_capture(Handle stream, Handle& out) {
  Handle recorded = nullptr;
  const Status ended = end_recording(stream, recorded);
  return ended.ok() ? instantiate(recorded, out) : ended;
}

Status CommonDriver::end_recording(Handle stream, Handle& recorded) {
  // After a failure `recorded` is not ours to destroy: HIP may leave anything there.
  if (const Status ended = api().end_capture(stream, &recorded); !ended.ok()) {
    // That capture has ended, though HIP still marks its stream, and crashes if it is ended again.
    if (ended.code == code::capture_invalidated) return ended;
    // A second try, because a stream that is left capturing can be neither used nor freed.
    bool capturing = false;
    if (is_capturing(stream, capturing).ok() && capturing && api().end_capture(stream, &recorded).ok())
      (void)api().destroy_graph_template(recorded);
    return ended;
  }
  return {};
}

Status CommonDriver::instantiate(Handle recorded, Handle& out) {
  const Status instantiated = api().instantiate_graph(&out, recorded, 0);
  const Status destroyed = api().destroy_graph_template(recorded);
  if (!instantiated.ok()) return instantiated;
  if (!destroyed.ok()) (void)api().destroy_graph(out);
  return destroyed;
}

Status CommonDriver::is_capturing(Handle stream, bool& out) {
  int state = capture_status_none;
  const Status status = api().capture_status(stream, &state);
  out = status.code == capture_implicit || state != capture_status_none;
  return status.code == capture_implicit ? Status{} : status;
}

// Arguments go as a list of pointers, which both vendors and both kinds of launch take alike.
Status CommonDriver::launch(const Launch& launch) {
  const Dim3& grid = launch.grid;
  const Dim3& block = launch.block;
  if (launch.cooperative) {
    return api().launch_cooperative(launch.function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                    launch.shared_bytes, launch.stream, launch.arguments);
  }
  return api().launch(launch.function, grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.shared_bytes,
                      launch.stream, launch.arguments, nullptr);
}

}  // namespace oro::backends::gpu
