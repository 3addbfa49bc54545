// With several GPUs, HIP frees pinned and managed memory once for each. If the address goes to a new device
// allocation in between, that is freed too. So allocations keep out of the way of such frees.
//
// A free also waits for all work on the device, so neither side waits long for the other.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "base/undo.hpp"

namespace oro::backends::hip {

class FreeGate {
 public:
  template <class Call>
  auto allocate(const Call& call) {
    for (++allocating_; freeing_ != 0 && Clock::now() < last_free_.load() + patience; ++allocating_) {
      --allocating_;
      std::this_thread::sleep_for(step);
    }
    const Undo leave([&] { --allocating_; });
    return call();
  }

  template <class Call>
  auto free(const Call& call) {
    const auto start = last_free_ = Clock::now();
    ++freeing_;
    const Undo leave([&] { --freeing_; });
    while (allocating_ != 0 && Clock::now() < start + patience) std::this_thread::sleep_for(step);
    return call();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds step{20}, patience{100'000};

  std::atomic<int> allocating_{0}, freeing_{0};
  std::atomic<Clock::time_point> last_free_{};
};

}  // namespace oro::backends::hip
