#include "context/backend.hpp"

#include "base/strings.hpp"
#include "context/context.hpp"
#include "orochi_py/errors.hpp"
#include "runtime/disposal.hpp"
#include "runtime/process.hpp"

namespace oro {
namespace {

#define OROCHI_NAME(name) #name,
constexpr std::array feature_names{OROCHI_FEATURES(OROCHI_NAME)};
constexpr std::array attribute_names{OROCHI_DEVICE_ATTRIBUTES(OROCHI_NAME)};
#undef OROCHI_NAME

DeviceLimits read_limits(const Device& device) {
  using A = DeviceAttribute;
  const auto read = [&](A attribute) { return static_cast<std::uint32_t>(device.attribute(attribute)); };
  DeviceLimits limits;
  limits.grid = {read(A::max_grid_dim_x), read(A::max_grid_dim_y), read(A::max_grid_dim_z)};
  limits.block = {read(A::max_block_dim_x), read(A::max_block_dim_y), read(A::max_block_dim_z)};
  limits.block_threads = read(A::max_threads_per_block);
  limits.shared_bytes =
      std::max(read(A::max_shared_memory_per_block), read(A::max_shared_memory_per_block_optin));
  limits.pitch = read(A::max_pitch);
  limits.warp_size = device.attribute(A::warp_size);
  return limits;
}

bool is_switched_on(const char* variable) {
  const std::string value = backends::environment(variable);
  if (value.empty() || value == "0" || value == "1") return value == "1";
  throw std::invalid_argument(text(variable, " must be 0 or 1, not '", value, "'"));
}

}  // namespace

BackendImpl::BackendImpl(std::size_t index, std::unique_ptr<Driver> opened)
    : index(index),
      name(backends::catalog[index].name),
      driver(std::move(opened)),
      traits(driver->traits()),
      launches_wait(is_switched_on("OROCHI_LAUNCH_BLOCKING")),
      registry(*this) {
  ObjectAccess::make_immortal(*this);
  std::vector<std::unique_ptr<DeviceImpl>> made;
  made.reserve(driver->device_count());
  for (int ordinal = 0; ordinal < driver->device_count(); ++ordinal) {
    made.push_back(std::make_unique<DeviceImpl>(*this, ordinal));
  }
  for (auto& device : made) devices.push_back(device.release());
}

void BackendImpl::fail(Status status, const std::string& doing) const {
  const std::string lead = doing.empty() ? "" : doing + ": ";
  if (status.code == code::missing_symbol) {
    throw UnsupportedError(
        text(lead, "this ", name, " driver (", driver->version(), ") lacks ", status.call));
  }
  if (const char* check = driver->failed_check(status.code)) {
    const std::string finding = text(lead, "the ", check, " check: ", driver->error_text(status.code));
    throw KernelCheckError({finding, name, status.call, status.code, driver->error_name(status.code)}, check);
  }
  const std::string error = driver->error_name(status.code);
  const std::string message = text(lead, status.call, " failed with ", error, " (", status.code,
                                   "): ", driver->error_text(status.code));
  switch (status.code) {
    case code::not_supported:
    case code::unsupported_limit:
    case code::peer_access_unsupported:
      throw UnsupportedError(text("not supported on ", name, ": ", message));
    case code::context_is_destroyed:
      throw ContextLostError(message);
    case code::out_of_memory:
      throw OutOfMemoryError(message, name, status.call, status.code, error);
    default:
      throw DriverError(message, name, status.call, status.code, error);
  }
}

const std::string& Backend::name() const { return impl(*this).name; }
std::string Backend::driver_version() const { return impl(*this).driver->version(); }
const std::vector<Device*>& Backend::devices() const { return impl(*this).devices; }
bool Backend::runs_on_host() const { return impl(*this).traits.runs_on_host; }

Device& Backend::device(std::int64_t ordinal) const {
  const auto count = static_cast<std::int64_t>(devices().size());
  if (ordinal < 0 || ordinal >= count) {
    throw std::out_of_range(text("there is no device ", ordinal, ": the ", name(), " back end has ", count,
                                 count == 1 ? " device" : " devices", ", numbered from 0"));
  }
  return *devices()[ordinal];
}

DeviceImpl::DeviceImpl(BackendImpl& backend, int ordinal) : backend(backend), ordinal(ordinal) {
  ObjectAccess::make_immortal(*this);
  backend.check(backend.driver->describe_device(ordinal, description));
  limits = read_limits(*this);
  for (std::size_t i = 0; i < feature_names.size(); ++i) {
    if (backend.driver->supports(ordinal, static_cast<Feature>(i))) features |= 1U << i;
  }
}

void DeviceImpl::require(Feature feature) const {
  if (supports(feature)) return;
  const char* symbol = backend.driver->missing_symbol(feature);
  throw UnsupportedError(text(label(), " (", description.name, ", driver ", backend.driver->version(),
                              ") does not support ", feature_names[static_cast<std::size_t>(feature)],
                              symbol ? text(": the driver lacks ", symbol) : ""));
}

Backend& Device::backend() const { return impl(*this).backend; }
int Device::ordinal() const { return impl(*this).ordinal; }
const std::string& Device::name() const { return impl(*this).description.name; }
const std::string& Device::arch() const { return impl(*this).description.arch; }
std::string Device::label() const { return backend().name() + ":" + std::to_string(ordinal()); }
int Device::warp_size() const { return impl(*this).limits.warp_size; }
std::size_t Device::total_memory() const { return impl(*this).description.total_memory; }

bool Device::supports(Feature feature) const {
  return (impl(*this).features >> static_cast<unsigned>(feature) & 1U) != 0;
}

int Device::attribute(DeviceAttribute attribute) const {
  require_usable_process();
  const BackendImpl& backend = impl(*this).backend;
  const char* name = attribute_names.at(static_cast<std::size_t>(attribute));
  int value = 0;
  backend.check(backend.driver->device_attribute(ordinal(), attribute, value), name);
  return value;
}

bool Device::can_access_peer(const Device& peer) const {
  require_usable_process();
  if (&peer == this || &peer.backend() != &backend()) return false;
  const BackendImpl& backend = impl(*this).backend;
  bool can = false;
  backend.check(backend.driver->can_access_peer(ordinal(), peer.ordinal(), can));
  return can;
}

Ref<Context> Device::primary_context() {
  require_usable_process();
  return &impl(*this).backend.registry.primary(impl(*this));
}

}  // namespace oro
