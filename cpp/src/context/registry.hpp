// The one map from a back end's raw context handles to their objects.
//
// Finding and inserting happen under one lock. While it is held, neither the driver nor the host is
// called and no last reference is dropped. The map owns nothing: an entry goes with its object.
#pragma once

#include <unordered_map>

#include "base/mutex.hpp"
#include "driver.hpp"
#include "orochi_py/object.hpp"

namespace oro {

struct BackendImpl;
struct ContextImpl;
struct DeviceImpl;

class Registry {
 public:
  explicit Registry(BackendImpl& backend) : backend_(backend) {}

  /// What the driver says is current; null if that is nothing, or a context that has been destroyed.
  Ref<ContextImpl> current();
  /// The object for a handle that the driver has just returned.
  Ref<ContextImpl> adopt(backends::Handle handle);
  /// Retained at the first call, and again only after a reset.
  ContextImpl& primary(DeviceImpl& device);
  /// The device's primary context if that has the handle, else null. Creates none.
  ContextImpl* active_primary(DeviceImpl& device, backends::Handle handle);
  Ref<ContextImpl> create(DeviceImpl& device, ContextFlags flags);

  /// These three ask nothing of the driver.
  Ref<ContextImpl> find(backends::Handle handle);
  Ref<ContextImpl> find(backends::ContextIdentity identity);
  /// Whether it is the handle of a primary context that we have retained, which outlasts a reset.
  bool is_primary(backends::Handle handle) const;

  /// Removes the entry, if it is still this object's.
  void erase(const ContextImpl& context);
  std::vector<Ref<ContextImpl>> all();
  void count(std::int64_t& contexts, std::int64_t& modules);

 private:
  Ref<ContextImpl> adopt(backends::ContextIdentity identity);
  Ref<ContextImpl> adopt_unknown(backends::ContextIdentity identity);
  ContextImpl& retain_primary(DeviceImpl& device);
  int ordinal_of(backends::Handle handle);
  /// Gives `candidate`, or the object that another thread has registered for the same context.
  Ref<ContextImpl> insert(const Ref<ContextImpl>& candidate);

  BackendImpl& backend_;
  base::Mutex<base::Rank::registry> mutex_;
  std::unordered_map<backends::Handle, ContextImpl*> contexts_;
};

}  // namespace oro
