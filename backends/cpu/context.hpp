// Contexts, as the rest of the cpu driver needs them.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/mutex.hpp"
#include "cpu/status.hpp"

namespace oro::backends::cpu {

/// Never freed, only used again under a new id, so that a stale handle is still safe to look at.
struct Context {
  struct Settings {
    ContextFlags flags = ContextFlags::schedule_auto;
    CacheConfig cache_config = CacheConfig::prefer_none;
    std::array<std::size_t, 7> limits{1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};  ///< By `Limit`.
  };

  /// Keeps the first fault until a wait reports it, as a GPU's asynchronous launches would.
  /// `check` names the check whose finding it is.
  void record_fault(std::string text, const char* check = nullptr);
  bool has_fault();
  /// What a wait returns: success, or that fault, once. A wait in a release, which nobody hears, leaves it.
  Status report_fault(const char* call);

  std::atomic<std::uint64_t> id{0};            ///< 0 while destroyed.
  base::Mutex<base::Rank::cpu_context> mutex;  ///< For the members below.
  Settings settings;
  std::string fault;
  const char* failed_check = nullptr;
  std::vector<Handle> modules;  ///< They go with the context.
};

/// The thread's context; null if it has none or that one is destroyed.
Context* current();

/// Runs `action` on the thread's context, or fails as `call`.
template <class Action>
Status in_context(const char* call, Action action) {
  Context* context = current();
  return context != nullptr ? action(*context) : failure(code::invalid_context, call);
}

}  // namespace oro::backends::cpu
