#include "program/turns.hpp"

namespace oro {

Turns::Turn::Turn(Turns& turns, std::string job) : turns_(turns), job_(std::move(job)) {
  thread_local const char this_thread = 0;
  std::unique_lock lock(turns.mutex_);
  turns.ended_.wait_interruptibly(lock, [&] {
    const auto [holder, is_new] = turns.threads_.emplace(job_, &this_thread);
    is_nested_ = !is_new;
    return holder->second == &this_thread;
  });
}

Turns::Turn::~Turn() {
  if (is_nested_) return;
  const std::lock_guard lock(turns_.mutex_);
  turns_.threads_.erase(job_);
  turns_.ended_.notify_all();
}

}  // namespace oro
