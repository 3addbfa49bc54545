// Contexts: which exist, which is current, and the settings that each stores.
#include "cpu/context.hpp"

#include <deque>
#include <unordered_set>
#include <utility>

#include "base/mutex.hpp"
#include "cpu/cpu_driver.hpp"

namespace oro::backends::cpu {
namespace {

struct Contexts {
  /// Gives the context a fresh identity and fresh settings.
  void activate(Context& context) {
    const std::lock_guard lock(context.mutex);
    context.settings = {};
    context.fault.clear();
    context.id = ++last_id;
  }

  base::Mutex<base::Rank::cpu_contexts> mutex;
  Context primary;
  std::size_t primary_holders = 0;
  std::deque<Context> created;
  std::unordered_set<Handle> handles;  ///< Of `created`.
  std::deque<Context*> destroyed;
  std::uint64_t last_id = 0;
};

Contexts& contexts() {
  static auto& all = *new Contexts;
  return all;
}

/// The id tells whether a created context is still the one that was made current.
thread_local ContextIdentity thread_context;

Context* find(Handle handle) {
  Contexts& all = contexts();
  if (handle == &all.primary) return &all.primary;
  const std::lock_guard lock(all.mutex);
  return all.handles.count(handle) != 0 ? static_cast<Context*>(handle) : nullptr;
}

template <class Action>
Status with_settings(const char* call, Action action) {
  return in_context(call, [&](Context& context) {
    const std::lock_guard lock(context.mutex);
    action(context.settings);
    return Status{};
  });
}

bool is_known(Limit limit) { return static_cast<std::size_t>(limit) < Context::Settings{}.limits.size(); }

}  // namespace

void Context::record_fault(std::string text, const char* check) {
  const std::lock_guard lock(mutex);
  if (!fault.empty()) return;
  fault = std::move(text);
  failed_check = check;
}

bool Context::has_fault() {
  const std::lock_guard lock(mutex);
  return !fault.empty();
}

Status Context::report_fault(const char* call) {
  if (!base::has_caller()) return {};
  const std::lock_guard lock(mutex);
  return fault.empty() ? Status{}
                       : failure(code::launch_failed, call, std::exchange(fault, {}), failed_check);
}

Context* current() {
  auto* context = static_cast<Context*>(thread_context.handle);
  if (context == nullptr) return nullptr;
  const std::uint64_t id = context->id;
  return id != 0 && (id == thread_context.id || context == &contexts().primary) ? context : nullptr;
}

Status CpuDriver::current_context(ContextIdentity& out) {
  const Context* context = current();
  out = {thread_context.handle, context != nullptr ? context->id.load() : 0};
  return out.handle == nullptr || out.id != 0 ? Status{} : failure(code::context_is_destroyed, __func__);
}

Status CpuDriver::set_current_context(Handle context) {
  const Context* found = context != nullptr ? find(context) : nullptr;
  if (found != context) return failure(code::invalid_context, __func__);
  thread_context = {context, found != nullptr ? found->id.load() : 0};
  return {};
}

Status CpuDriver::context_id(Handle context, std::uint64_t& out) {
  const Context* found = find(context);
  if (found == nullptr) return failure(code::invalid_context, __func__);
  out = found->id;
  return out != 0 ? Status{} : failure(code::context_is_destroyed, __func__);
}

Status CpuDriver::context_device(int& ordinal) {
  ordinal = 0;
  return in_context(__func__, [](Context&) { return Status{}; });
}

Status CpuDriver::primary_is_active(int ordinal, bool& out) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  out = contexts().primary.id != 0;
  return {};
}

Status CpuDriver::retain_primary(int ordinal, Handle& out) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  Contexts& all = contexts();
  const std::lock_guard lock(all.mutex);
  if (all.primary_holders++ == 0) all.activate(all.primary);
  out = &all.primary;
  return {};
}

Status CpuDriver::release_primary(int ordinal) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  Contexts& all = contexts();
  const std::lock_guard lock(all.mutex);
  if (all.primary_holders == 0) return failure(code::invalid_context, __func__);
  if (--all.primary_holders == 0) all.primary.id = 0;
  return {};
}

Status CpuDriver::create_context(int ordinal, ContextFlags flags, Handle& out) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  Contexts& all = contexts();
  const std::lock_guard lock(all.mutex);
  if (all.destroyed.empty()) {
    all.destroyed.push_back(&all.created.emplace_back());
    all.handles.insert(all.destroyed.back());
  }
  Context& context = *all.destroyed.front();
  all.destroyed.pop_front();
  all.activate(context);
  context.settings.flags = flags;
  out = &context;
  return {};
}

Status CpuDriver::destroy_context(Handle context) {
  Contexts& all = contexts();
  Context* found = find(context);
  if (found == nullptr || found == &all.primary || found->id.exchange(0) == 0) {
    return failure(code::invalid_context, __func__);
  }
  std::unique_lock own_lock(found->mutex);
  const std::vector<Handle> modules = found->modules;
  own_lock.unlock();
  for (Handle module : modules) static_cast<void>(unload_module(module));
  const std::lock_guard lock(all.mutex);
  all.destroyed.push_back(found);
  return {};
}

// Nothing is ever queued. A fault stays for a wait that has a caller to tell.
Status CpuDriver::drain_context() {
  return in_context(__func__, [](Context&) { return Status{}; });
}

Status CpuDriver::get_limit(Limit limit, std::size_t& out) {
  if (!is_known(limit)) return failure(code::unsupported_limit, __func__);
  return with_settings(__func__, [&](auto& settings) { out = settings.limits[static_cast<int>(limit)]; });
}

Status CpuDriver::set_limit(Limit limit, std::size_t value) {
  if (!is_known(limit)) return failure(code::unsupported_limit, __func__);
  return with_settings(__func__, [&](auto& settings) { settings.limits[static_cast<int>(limit)] = value; });
}

Status CpuDriver::get_context_flags(ContextFlags& out) {
  return with_settings(__func__, [&](auto& settings) { out = settings.flags; });
}

Status CpuDriver::set_context_flags(ContextFlags flags) {
  return with_settings(__func__, [&](auto& settings) { settings.flags = flags; });
}

Status CpuDriver::get_cache_config(CacheConfig& out) {
  return with_settings(__func__, [&](auto& settings) { out = settings.cache_config; });
}

Status CpuDriver::set_cache_config(CacheConfig config) {
  return with_settings(__func__, [&](auto& settings) { settings.cache_config = config; });
}

Status CpuDriver::set_peer_access(Handle /*peer*/, int /*peer_ordinal*/, bool enabled) {
  return failure(enabled ? code::peer_access_unsupported : code::peer_access_not_enabled, __func__);
}

}  // namespace oro::backends::cpu
