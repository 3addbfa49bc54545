#include "copy/flat_transfer.hpp"

#include <chrono>

#include "base/undo.hpp"

namespace oro {
namespace {

/// Above this, the time that the doorbell saves is lost in that of the copy.
constexpr std::size_t most_bytes_by_doorbell = 1 << 20;

/// Gives up soon: earlier work may be long, and after a kernel's fault nothing rings.
bool hears(const Doorbell& bell) {
  constexpr std::chrono::microseconds patience(50);
  constexpr int looks_between_clocks = 256;
  const auto* word = static_cast<const std::uint32_t*>(as_pointer(bell.on_host));
  for (const auto deadline = std::chrono::steady_clock::now() + patience;;) {
    for (int look = 0; look < looks_between_clocks; ++look) {
      if (__atomic_load_n(word, __ATOMIC_ACQUIRE) == bell.rings) return true;
    }
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
}

/// The caller has taken the bell. One that cannot be rung is not given back.
Status copy_and_listen(Driver& driver, Doorbell& bell, const Transfer& transfer) {
  Undo taken([&] { bell.is_free.store(true, std::memory_order_release); });
  const auto& [direction, device, host, size] = transfer;
  const bool up = direction == Direction::up;
  const Status queued = driver.copy(up ? device : host, up ? host : device, size, nullptr);
  if (!queued.ok()) return queued;
  const bool will_ring = driver.write_word(bell.on_device, ++bell.rings, nullptr).ok();
  if (!will_ring) taken.cancel();
  return will_ring && hears(bell) ? Status{} : driver.synchronize_stream(nullptr);
}

}  // namespace

[[gnu::hot]] Status transfer_and_wait(ContextImpl& context, const Transfer& transfer, bool is_pinned) {
  Doorbell& bell = context.doorbell;
  if (is_pinned && transfer.size <= most_bytes_by_doorbell &&
      bell.is_free.exchange(false, std::memory_order_acquire)) {
    return copy_and_listen(context.driver, bell, transfer);
  }
  return transfer.direction == Direction::up
             ? context.driver.upload(transfer.device, transfer.host, transfer.size)
             : context.driver.download(transfer.host, transfer.device, transfer.size);
}

void install_doorbell(ContextImpl& context) {
  Doorbell& bell = context.doorbell;
  if (!context.backend.traits.signals_sooner || bell.was_tried.exchange(true)) return;
  // Copies work without one, so a failure is not the caller's concern.
  Address word = 0;
  if (!context.driver.allocate_pinned(sizeof bell.rings, {}, word).ok()) return;
  bell.on_host = word;
  *static_cast<std::uint32_t*>(as_pointer(word)) = bell.rings;
  bell.is_free = context.driver.mapped_address(word, bell.on_device).ok();
}

}  // namespace oro
