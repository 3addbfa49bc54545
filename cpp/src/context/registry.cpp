#include "context/registry.hpp"

#include <algorithm>

#include "base/undo.hpp"
#include "context/scope.hpp"
#include "runtime/disposal.hpp"

namespace oro {

using backends::ContextIdentity;

Ref<ContextImpl> Registry::current() {
  ContextIdentity identity;
  const Status status = backend_.driver->current_context(identity);
  if (status.ok()) return identity.handle ? adopt(identity) : nullptr;
  if (status.code != code::context_is_destroyed) backend_.fail(status, "");
  if (const auto old = find(identity.handle)) old->is_lost();
  return {};
}

Ref<ContextImpl> Registry::adopt(Handle handle) {
  ContextIdentity identity{handle, 0};
  backend_.check(backend_.driver->context_id(handle, identity.id));
  return adopt(identity);
}

Ref<ContextImpl> Registry::adopt(ContextIdentity identity) {
  // Nearly always it is a primary context, and those are found with no lock.
  for (Device* device : backend_.devices) {
    ContextImpl* primary = impl(*device).primary.load(std::memory_order_acquire);
    if (primary && primary->is(identity)) return primary;
  }
  if (auto known = find(identity)) return known;
  return adopt_unknown(identity);
}

Ref<ContextImpl> Registry::adopt_unknown(ContextIdentity identity) {
  DeviceImpl& device = impl(backend_.device(ordinal_of(identity.handle)));
  if (ContextImpl* found = active_primary(device, identity.handle)) return found;
  return insert(new ContextImpl(device, identity, Ownership::borrowed));
}

int Registry::ordinal_of(Handle handle) {
  ContextSwitch entered(backend_);
  if (entered.previous().handle != handle) entered.switch_to(handle);
  int ordinal = 0;
  backend_.check(backend_.driver->context_device(ordinal));
  return ordinal;
}

ContextImpl& Registry::primary(DeviceImpl& device) {
  ContextImpl* known = device.primary.load(std::memory_order_acquire);
  return known && !known->ask_if_lost() ? *known : retain_primary(device);
}

ContextImpl* Registry::active_primary(DeviceImpl& device, Handle handle) {
  // Retaining a primary context that is not active would create it, just to compare an address.
  bool active = !device.supports(Feature::separate_contexts);
  if (!active) backend_.check(backend_.driver->primary_is_active(device.ordinal, active));
  if (!active) return nullptr;
  ContextImpl& candidate = primary(device);
  return candidate.identity.handle == handle ? &candidate : nullptr;
}

bool Registry::is_primary(Handle handle) const {
  return std::any_of(backend_.devices.begin(), backend_.devices.end(), [&](const Device* device) {
    const ContextImpl* primary = impl(*device).primary;
    return primary && primary->identity.handle == handle;
  });
}

ContextImpl& Registry::retain_primary(DeviceImpl& device) {
  const Blocking blocking;
  const std::lock_guard lock(device.retaining);
  ContextImpl* old = device.primary;
  if (old && !old->lost) return *old;

  Driver& driver = *backend_.driver;
  ContextIdentity identity;
  backend_.check(driver.retain_primary(device.ordinal, identity.handle));
  Undo retained([&] { static_cast<void>(driver.release_primary(device.ordinal)); });
  backend_.check(driver.context_id(identity.handle, identity.id));
  // A reset leaves our first retain standing. This one was only needed to bring the context back.
  if (!old) retained.cancel();

  auto* context = new ContextImpl(device, identity, Ownership::primary);
  context->replaced = old;
  insert(context);
  device.primary.store(context, std::memory_order_release);
  return *context;
}

Ref<ContextImpl> Registry::create(DeviceImpl& device, ContextFlags flags) {
  Driver& driver = *backend_.driver;
  ContextIdentity identity;
  backend_.check(driver.create_context(device.ordinal, flags, identity.handle));
  Undo created([&] { static_cast<void>(driver.destroy_context(identity.handle)); });
  backend_.check(driver.context_id(identity.handle, identity.id));
  const Ref<ContextImpl> context = new ContextImpl(device, identity, Ownership::created);
  created.cancel();
  return insert(context);
}

Ref<ContextImpl> Registry::insert(const Ref<ContextImpl>& candidate) {
  const std::lock_guard lock(mutex_);
  ContextImpl*& entry = contexts_[candidate->identity.handle];
  if (entry && entry->identity.id > candidate->identity.id) {
    // Ids rise. While this thread was on its way here, the address went to a newer context.
    candidate->lost = true;
    return candidate;
  }
  if (entry && !entry->is(candidate->identity)) {
    entry->lost = true;
  } else if (entry && candidate->ownership == Ownership::borrowed) {
    if (auto winner = ObjectAccess::try_retain(entry)) return winner;
  }
  entry = candidate;
  return candidate;
}

Ref<ContextImpl> Registry::find(Handle handle) {
  const std::lock_guard lock(mutex_);
  const auto entry = contexts_.find(handle);
  return entry == contexts_.end() ? nullptr : ObjectAccess::try_retain(entry->second);
}

Ref<ContextImpl> Registry::find(ContextIdentity identity) {
  auto context = find(identity.handle);
  return context && context->is(identity) ? context : nullptr;
}

void Registry::erase(const ContextImpl& context) {
  const std::lock_guard lock(mutex_);
  const auto entry = contexts_.find(context.identity.handle);
  if (entry != contexts_.end() && entry->second == &context) contexts_.erase(entry);
}

std::vector<Ref<ContextImpl>> Registry::all() {
  std::vector<Ref<ContextImpl>> found;
  const std::lock_guard lock(mutex_);
  found.reserve(contexts_.size());
  for (const auto& entry : contexts_) {
    if (auto context = ObjectAccess::try_retain(entry.second)) found.push_back(std::move(context));
  }
  return found;
}

void Registry::count(std::int64_t& contexts, std::int64_t& modules) {
  const std::lock_guard lock(mutex_);
  contexts += static_cast<std::int64_t>(contexts_.size());
  for (const auto& entry : contexts_) modules += entry.second->modules;
}

}  // namespace oro
