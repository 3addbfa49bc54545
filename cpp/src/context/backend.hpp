// An opened back end and its devices.
#pragma once

#include <array>
#include <atomic>

#include "base/mutex.hpp"
#include "catalog.hpp"
#include "context/registry.hpp"
#include "orochi_py/backend.hpp"

namespace oro {

using backends::Driver;
using backends::Handle;
using backends::Status;
namespace code = backends::code;

struct BackendImpl;

/// Read once, since every launch is checked against them.
struct DeviceLimits {
  std::array<std::uint32_t, 3> grid{}, block{};
  std::uint32_t block_threads = 0;
  std::uint32_t shared_bytes = 0;  ///< With the opt-in.
  std::size_t pitch = 0;
  int warp_size = 0;
};

struct DeviceImpl final : Device {
  DeviceImpl(BackendImpl& backend, int ordinal);

  void require(Feature feature) const;

  BackendImpl& backend;
  const int ordinal;
  backends::DeviceDescription description;
  DeviceLimits limits;
  std::uint32_t features = 0;

  std::atomic<ContextImpl*> primary{nullptr};  ///< Null until retained; replaced after a reset.
  base::Mutex<base::Rank::primary_context> retaining;
};

struct BackendImpl final : Backend {
  BackendImpl(std::size_t index, std::unique_ptr<Driver> driver);

  /// Throws the typed error of a failed call. `doing` says what it was for.
  void check(Status status, const char* doing = nullptr) const {
    if (!status.ok()) fail(status, doing ? doing : "");
  }
  [[noreturn, gnu::cold]] void fail(Status status, const std::string& doing) const;

  /// Whether that context has been destroyed or reset. If the driver cannot say, `gone` is false.
  Status ask_if_gone(backends::ContextIdentity context, bool& gone) const {
    std::uint64_t id = 0;
    const Status status = driver->context_id(context.handle, id);
    gone = status.ok() ? id != context.id
                       : status.code == code::context_is_destroyed || status.code == code::invalid_context;
    return gone ? Status{} : status;
  }

  const std::size_t index;  ///< In the catalog.
  const std::string name;
  const std::unique_ptr<Driver> driver;
  const backends::Traits traits;
  const bool launches_wait;  ///< OROCHI_LAUNCH_BLOCKING.
  std::vector<Device*> devices;
  Registry registry;
};

inline DeviceImpl& impl(Device& device) { return static_cast<DeviceImpl&>(device); }
inline const DeviceImpl& impl(const Device& device) { return static_cast<const DeviceImpl&>(device); }
inline BackendImpl& impl(Backend& backend) { return static_cast<BackendImpl&>(backend); }
inline const BackendImpl& impl(const Backend& backend) { return static_cast<const BackendImpl&>(backend); }

/// In catalog order; null for those that have not been opened.
using BackendList = std::array<BackendImpl*, backends::catalog.size()>;
BackendList backends_in_use();

/// Opens no driver. Throws BackendUnavailableError.
backends::Compiler& compiler_for(const std::string& target);

}  // namespace oro
