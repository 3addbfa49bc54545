#include "base/interrupt.hpp"

#include <atomic>

#include "base/mutex.hpp"

namespace oro::base {
namespace {

std::atomic<const host::InterruptHooks*> installed{nullptr};

}  // namespace

void set_interrupt_hooks(const host::InterruptHooks& hooks) {
  installed.store(&hooks, std::memory_order_release);
}

bool is_interruptible() noexcept {
  const auto* hooks = installed.load(std::memory_order_acquire);
  return hooks && hooks->applies();
}

bool was_interrupted() noexcept {
  require_no_mutex("asking the host whether it was interrupted");
  return is_interruptible() && installed.load(std::memory_order_acquire)->interrupted();
}

}  // namespace oro::base
