// Creating and finding a context, and its queries and settings.
#include "context/scope.hpp"
#include "context/wait.hpp"
#include "runtime/disposal.hpp"

namespace oro {
namespace {

Ref<ContextImpl> find_by_handle(BackendImpl& backend, Handle handle) {
  if (auto known = backend.registry.find(handle); known && !known->is_lost()) return known;
  // A handle cannot be tested without the risk of a crash, so it is compared with those the driver gives.
  if (auto current = backend.registry.current(); current && current->identity.handle == handle)
    return current;
  for (Device* device : backend.devices) {
    if (ContextImpl* primary = backend.registry.active_primary(impl(*device), handle)) return primary;
  }
  return {};
}

void check_flags(ContextFlags flags) {
#define OROCHI_FLAG_BITS(name, bits) | (bits)
  constexpr unsigned known = 0 OROCHI_CONTEXT_FLAGS(OROCHI_FLAG_BITS);
#undef OROCHI_FLAG_BITS
  const auto bits = static_cast<unsigned>(flags);
  if ((bits & ~known) != 0)
    throw std::invalid_argument(text("unknown context flags 0x", std::hex, bits & ~known));
  const unsigned schedule = bits & (static_cast<unsigned>(ContextFlags::map_host) - 1);
  if ((schedule & (schedule - 1)) != 0) throw std::invalid_argument("the SCHEDULE flags exclude each other");
}

}  // namespace

Ref<Context> Device::create_context(ContextFlags flags) {
  require_usable_process();
  check_flags(flags);
  if (supports(Feature::separate_contexts)) return impl(*this).backend.registry.create(impl(*this), flags);
  if (flags != ContextFlags::schedule_auto) impl(*this).require(Feature::separate_contexts);
  return primary_context();
}

Ref<Context> Context::from_handle(std::uintptr_t handle, Backend* backend) {
  require_usable_process();
  BackendImpl& first = backend ? impl(*backend) : working_backend();
  if (auto found = find_by_handle(first, as_pointer(handle))) return found;
  for (BackendImpl* other : backends_in_use()) {
    if (backend || !other || other == &first) continue;
    if (auto found = find_by_handle(*other, as_pointer(handle))) return found;
  }
  throw std::invalid_argument(
      text(as_pointer(handle),
           " is not the handle of a known context; one that another library made becomes "
           "known through current_context() or pointer_info()"));
}

std::uintptr_t Context::handle() const { return as_address(impl(*this).identity.handle); }
std::uint64_t Context::id() const { return impl(*this).identity.id; }
Device& Context::device() const { return impl(*this).device; }
Backend& Context::backend() const { return impl(*this).backend; }
bool Context::is_primary() const { return impl(*this).ownership == Ownership::primary; }
bool Context::is_borrowed() const { return impl(*this).ownership == Ownership::borrowed; }

void Context::synchronize() {
  const Lease lease = Lease::open(*this);
  const Scope scope(*lease);
  wait_for_context(*lease);
  retry_postponed(Sweep::all);
  lease->attachments.for_each([&](Attachment& attachment) { attachment.synchronized(*lease); });
}

MemoryInfo Context::memory_info() {
  MemoryInfo info;
  call_in(*this, [&](Driver& driver) { return driver.memory_info(info.free, info.total); });
  return info;
}

std::size_t Context::limit(Limit limit) {
  std::size_t value = 0;
  call_in(*this, [&](Driver& driver) { return driver.get_limit(limit, value); });
  return value;
}

void Context::set_limit(Limit limit, std::size_t value) {
  call_in(*this, [&](Driver& driver) {
    // The driver waits for the device here, and its wait cannot be interrupted.
    if (base::is_interruptible()) drain_context(impl(*this));
    return driver.set_limit(limit, value);
  });
}

ContextFlags Context::flags() {
  auto flags = ContextFlags::schedule_auto;
  call_in(*this, [&](Driver& driver) { return driver.get_context_flags(flags); });
  return flags;
}

void Context::set_flags(ContextFlags flags) {
  check_flags(flags);
  impl(*this).device.require(Feature::context_flags);
  call_in(*this, [&](Driver& driver) { return driver.set_context_flags(flags); });
}

CacheConfig Context::cache_config() {
  impl(*this).device.require(Feature::cache_config);
  auto config = CacheConfig::prefer_none;
  call_in(*this, [&](Driver& driver) { return driver.get_cache_config(config); });
  return config;
}

void Context::set_cache_config(CacheConfig config) {
  impl(*this).device.require(Feature::cache_config);
  call_in(*this, [&](Driver& driver) { return driver.set_cache_config(config); });
}

}  // namespace oro
