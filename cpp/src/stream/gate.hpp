// Keeps a capture from beginning or ending on a stream while some thread is queueing work there.
//
// Any number of threads may hold a pass, and one thread several. A capture begins and ends with the gate
// closed, which takes a moment at which nobody holds one.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

namespace oro {

class CaptureGate {
 public:
  class Pass {
   public:
    /// Null gives an empty pass. The gate must outlive it.
    explicit Pass(CaptureGate* gate = nullptr) : gate_(gate) {
      if (gate && gate->state_.fetch_add(1, std::memory_order_acquire) >= wanted) gate->enter_slowly();
    }
    Pass(const Pass& other) noexcept : gate_(other.gate_) {
      if (gate_) gate_->state_.fetch_add(1, std::memory_order_relaxed);
    }
    Pass(Pass&& other) noexcept : gate_(std::exchange(other.gate_, nullptr)) {}
    Pass& operator=(Pass other) noexcept {
      std::swap(gate_, other.gate_);
      return *this;
    }
    ~Pass() {
      if (gate_) gate_->state_.fetch_sub(1, std::memory_order_release);
    }

   private:
    CaptureGate* gate_;
  };

  class Closed {
   public:
    /// Waits until it can close all at once. The thread must hold no pass of theirs. Throws
    /// host::Interrupted.
    explicit Closed(std::vector<CaptureGate*> gates);
    Closed(const Closed&) = delete;
    Closed& operator=(const Closed&) = delete;
    ~Closed() { open(gates_.size()); }

   private:
    bool try_close();
    void open(std::size_t count);

    const std::vector<CaptureGate*> gates_;
  };

  bool has_passes() const { return state_.load() % wanted != 0; }

 private:
  static constexpr std::uint32_t wanted = 1U << 30, closed = 1U << 31;

  void enter_slowly() noexcept;

  std::atomic<std::uint32_t> state_{0};  ///< The two flags above, and the number of passes.
};

}  // namespace oro
