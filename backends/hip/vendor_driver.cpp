// HIP's devices, contexts and kernel attributes.
#include "hip/vendor_driver.hpp"

#include <algorithm>

namespace oro::backends::hip {
namespace {

// HIP's list of limits ends here. It calls a later one an invalid value, where we mean an unsupported one.
constexpr Limit last_limit = Limit::malloc_heap_size;

}  // namespace

std::string version_text(int version) {
  return std::to_string(version / 10'000'000) + "." + std::to_string(version / 100'000 % 100) + "." +
         std::to_string(version % 100'000);
}

HipDriver::HipDriver(const gpu::Binding& binding, const OwnApi& own)
    : CommonDriver(binding),
      own_(own),
      contexts_(binding.device_count),
      peer_access_(contexts_.size() * contexts_.size()) {
  // This only names the device's object: it starts nothing, counts nothing, and fails for no valid ordinal.
  for (int ordinal = 0; ordinal < device_count(); ++ordinal)
    (void)retain_primary(ordinal, contexts_[ordinal]);
}

Traits HipDriver::traits() const {
  Traits traits;
  traits.max_threads_per_dimension = UINT32_MAX;  // A dispatch counts threads, not blocks, in 32 bits.
  traits.pool_reuses_early = true;
  traits.pool_is_unsound = traits.waits_lock_streams = encoded_version() >= 70000000;
  traits.peers_cannot_copy_virtual_memory = true;
  traits.events_follow_their_stream = true;
  return traits;
}

int HipDriver::attribute_number(DeviceAttribute attribute) const {
  switch (attribute) { OROCHI_HIP_DEVICE_ATTRIBUTES(OROCHI_ATTRIBUTE_CASE) }  // NOLINT(bugprone-branch-clone)
  return -1;
}

Status HipDriver::device_arch(int ordinal, std::string& out) {
  DeviceProperties properties;
  const Status status = own_.device_properties(&properties, ordinal);
  properties.arch.back() = '\0';
  out = properties.arch.data();  // "gfx942:sramecc+:xnack-"
  return status;
}

bool HipDriver::device_has(int ordinal, Feature feature) {
  switch (feature) {
    case Feature::memory_pools:
      return has(ordinal, has_memory_pools);
    case Feature::virtual_memory:
      return has(ordinal, has_virtual_memory);
    case Feature::textures:
      return has(ordinal, has_images);
    case Feature::separate_contexts:
    case Feature::clusters:
    case Feature::pool_pointer_query:
    case Feature::cache_config:             // HIP takes the setting and does nothing.
    case Feature::host_register_read_only:  // Likewise.
      return false;
    default:
      return true;
  }
}

Handle HipDriver::context_of(int ordinal) const {
  return ordinal >= 0 && ordinal < device_count() ? contexts_[ordinal] : nullptr;
}

int HipDriver::ordinal_of(Handle context) const {
  const auto found = std::find(contexts_.begin(), contexts_.end(), context);
  return found == contexts_.end() ? no_ordinal : static_cast<int>(found - contexts_.begin());
}

Status HipDriver::current_context(ContextIdentity& out) {
  int ordinal = no_ordinal;
  const Status status = context_device(ordinal);
  out = status.ok() ? ContextIdentity{context_of(ordinal), ordinal + std::uint64_t{1}} : ContextIdentity{};
  return status;
}

Status HipDriver::set_current_context(Handle context) {
  if (!context) return {};
  const int ordinal = ordinal_of(context);
  return ordinal == no_ordinal ? Status{code::invalid_context, own_.set_device.name}
                               : own_.set_device(ordinal);
}

Status HipDriver::context_id(Handle context, std::uint64_t& out) {
  const int ordinal = ordinal_of(context);
  if (ordinal == no_ordinal) return {code::invalid_context, api().retain_primary.name};
  out = ordinal + std::uint64_t{1};
  return {};
}

Status HipDriver::primary_is_active(int /*ordinal*/, bool& out) {
  out = true;
  return {};
}

Status HipDriver::get_limit(Limit limit, std::size_t& out) {
  if (limit > last_limit) return {code::unsupported_limit, api().get_limit.name};
  return CommonDriver::get_limit(limit, out);
}

Status HipDriver::set_limit(Limit limit, std::size_t value) {
  if (limit > last_limit) return {code::unsupported_limit, api().set_limit.name};
  return CommonDriver::set_limit(limit, value);
}

Status HipDriver::set_peer_access(Handle /*peer*/, int peer_ordinal, bool enabled) {
  int ordinal = 0;
  bool possible = false;
  Status status = context_device(ordinal);
  if (status.ok()) status = can_access_peer(ordinal, peer_ordinal, possible);
  if (!status.ok()) return status;
  // HIP would call the peer an invalid device.
  if (!possible) {
    return enabled ? Status{code::peer_access_unsupported, own_.enable_peer.name}
                   : Status{code::peer_access_not_enabled, own_.disable_peer.name};
  }
  status = enabled ? own_.enable_peer(peer_ordinal, 0) : own_.disable_peer(peer_ordinal);
  const int already_so = enabled ? code::peer_access_already_enabled : code::peer_access_not_enabled;
  if (status.ok() || status.code == already_so) peer_access(ordinal, peer_ordinal) = enabled;
  return status;
}

// HIP cannot take back access to a pool, and calls the attempt an invalid device.
Status HipDriver::set_pool_access(Handle pool, int ordinal, Access access) {
  const Status status = CommonDriver::set_pool_access(pool, ordinal, access);
  if (access != Access::none || status.code != code::invalid_device) return status;
  const gpu::Location location{gpu::location_device, ordinal};
  int granted = 0;
  const Status asked = own_.pool_access(&granted, pool, &location);
  return asked.ok() && granted != 0 ? Status{code::not_supported, status.call} : asked;
}

Status HipDriver::stream_context(Handle stream, Handle& out) {
  int ordinal = no_ordinal;
  const Status status = own_.stream_device(stream, &ordinal);
  out = context_of(ordinal);
  return status;
}

// An AMD kernel needs no leave to use all of the shared memory, and there is no cache to carve it out of.
// hipFuncSetAttribute does nothing in some releases and refuses a module's function in others.
Status HipDriver::set_function_attribute(Handle function, KernelAttribute attribute, int value) {
  const Status refused{code::invalid_value, "hipFuncSetAttribute"};
  if (attribute == KernelAttribute::preferred_shared_carveout) {
    return value >= -1 && value <= 100 ? Status{} : refused;
  }
  if (attribute != KernelAttribute::max_dynamic_shared_bytes) return refused;
  int most = 0;
  const Status status = get_function_attribute(function, attribute, most);
  return status.ok() && (value < 0 || value > most) ? refused : status;
}

// Left to itself, HIP suggests blocks that the kernel's __launch_bounds__ forbid.
Status HipDriver::suggest_block(Handle function, std::size_t shared_bytes, int& grid, int& block) {
  int most = 0;
  const Status status = get_function_attribute(function, KernelAttribute::max_threads_per_block, most);
  return status.ok() ? own_.suggest_block(&grid, &block, function, shared_bytes, most) : status;
}

}  // namespace oro::backends::hip
