// State of the process that every call must respect: forks, exit, host callbacks, the host's lock.
#pragma once

#include <atomic>
#include <sstream>
#include <string>

#include "orochi_py/process.hpp"

namespace oro {

/// Builds error text. Called only once something has failed.
template <class... Parts>
[[gnu::cold, gnu::noinline]] std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

inline void* as_pointer(Address address) { return reinterpret_cast<void*>(address); }
inline Address as_address(const void* pointer) { return reinterpret_cast<Address>(pointer); }

/// Non-zero in a forked child and while any host callback runs, so that one load covers both.
extern std::atomic<int> alarms;
void refuse_if_forked_or_in_callback();

/// Comes before any lock or driver call: a forked child may have inherited a lock that is held.
inline void require_usable_process() {
  if (alarms.load(std::memory_order_relaxed) != 0) refuse_if_forked_or_in_callback();
}

/// Called when a back end or compiler is first opened; a fork before that is harmless.
void watch_for_fork();
/// Called after each driver is opened, so that our exit handler runs before the driver's own. `finish` is
/// called once exit has begun, and again after the host's own exit handlers.
void watch_for_exit(void (*finish)() noexcept);

bool in_host_callback() noexcept;

/// Marks the thread as running a host callback, where drivers forbid their calls.
class HostCallbackScope {
 public:
  HostCallbackScope() noexcept;
  HostCallbackScope(const HostCallbackScope&) = delete;
  HostCallbackScope& operator=(const HostCallbackScope&) = delete;
  ~HostCallbackScope();
};

/// Lets the host's other threads run. Make it before taking a lock, so that the host's lock is never
/// waited for while one of ours is held.
class Blocking {
 public:
  explicit Blocking(host::Wait wait = host::Wait::for_the_device) noexcept;
  Blocking(const Blocking&) = delete;
  Blocking& operator=(const Blocking&) = delete;
  ~Blocking();

 private:
  void* token_ = nullptr;
};

void warn(host::Warning kind, const std::string& message);

}  // namespace oro
