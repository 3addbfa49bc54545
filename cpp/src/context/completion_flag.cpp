#include "context/completion_flag.hpp"

#include <chrono>

namespace oro {

void CompletionFlag::install(ContextImpl& entered) {
  if (!entered.backend.traits.signals_sooner) return;
  auto& flag = entered.attached<CompletionFlag>();
  // Copies work without one, so a failure is not the caller's concern.
  Address word = 0;
  if (flag.was_tried_.exchange(true) || !entered.driver.allocate_pinned(sizeof writes_, {}, word).ok())
    return;
  flag.on_host_ = word;
  *static_cast<std::uint32_t*>(as_pointer(word)) = flag.writes_;
  flag.is_free_ = entered.driver.mapped_address(word, flag.on_device_).ok();
}

[[gnu::hot]] bool CompletionFlag::sees_the_end(ContextImpl& entered) {
  auto* flag = entered.attachments.find<CompletionFlag>();
  if (!flag || !flag->is_free_.exchange(false, std::memory_order_acquire)) return false;
  // One that cannot be written is not given back.
  if (!entered.driver.write_word(flag->on_device_, ++flag->writes_, nullptr).ok()) return false;
  const bool was_seen = flag->is_written_soon();
  flag->is_free_.store(true, std::memory_order_release);
  return was_seen;
}

bool CompletionFlag::is_written_soon() const {
  constexpr std::chrono::microseconds patience(50);
  constexpr int looks_between_clocks = 256;
  const auto* word = static_cast<const std::uint32_t*>(as_pointer(on_host_));
  for (const auto deadline = std::chrono::steady_clock::now() + patience;;) {
    for (int look = 0; look < looks_between_clocks; ++look) {
      if (__atomic_load_n(word, __ATOMIC_ACQUIRE) == writes_) return true;
    }
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
}

void CompletionFlag::release(ContextImpl& entered) {
  if (on_host_) entered.check(entered.driver.free_pinned(on_host_));
}

}  // namespace oro
