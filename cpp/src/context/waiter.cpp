#include "context/waiter.hpp"

#include "base/threads.hpp"
#include "context/scope.hpp"

namespace oro {

class Waiter::Thread {
 public:
  /// The thread that is kept between waits, else a new one.
  static std::shared_ptr<Thread> take() {
    if (const std::unique_ptr<std::shared_ptr<Thread>> kept{spare.exchange(nullptr)}) return *kept;
    auto made = std::make_shared<Thread>();
    base::start_thread("orochi-waiter", [made] { made->serve(); });
    return made;
  }

  static void give_back(std::shared_ptr<Thread> thread) {
    if (!thread->is_idle()) return thread->tell(thread->is_dismissed_);
    const std::unique_ptr<std::shared_ptr<Thread>> displaced{
        spare.exchange(new std::shared_ptr<Thread>(std::move(thread)))};
    if (displaced) (*displaced)->tell((*displaced)->is_dismissed_);
  }

  void begin(ContextImpl& context, Call call) {
    context_ = &context;
    call_ = call;
    ++context.waiters;
    tell(is_busy_);
  }

  bool is_idle() const { return !is_busy_.load(std::memory_order_acquire); }

  Status result() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return status_;
  }

 private:
  void tell(std::atomic<bool>& flag) {
    const std::lock_guard lock(mutex_);
    flag = true;
    told_.notify_one();
  }

  bool await_call() {
    // Waits come in rows, and waking a thread takes many times as long as a short one.
    const auto bedtime = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    for (base::Backoff backoff; !is_dismissed_ && std::chrono::steady_clock::now() < bedtime;
         backoff.pause()) {
      if (is_busy_) return true;
    }
    std::unique_lock lock(mutex_);
    told_.wait(lock, [&] { return is_busy_ || is_dismissed_; });
    return is_busy_;
  }

  void serve() {
    while (await_call()) {
      failure_ = nullptr;
      try {
        const Scope scope(*context_);
        status_ = (context_->driver.*call_)();
      } catch (const std::exception&) {
        failure_ = std::current_exception();
      }
      --context_->waiters;
      is_busy_.store(false, std::memory_order_release);
    }
  }

  static inline std::atomic<std::shared_ptr<Thread>*> spare{nullptr};

  base::Mutex<base::Rank::waiter> mutex_;
  base::Condition told_;
  std::atomic<bool> is_busy_{false};
  std::atomic<bool> is_dismissed_{false};
  ContextImpl* context_ = nullptr;
  Call call_ = nullptr;
  Status status_;
  std::exception_ptr failure_;
};

Waiter::Waiter(ContextImpl& context, Call call) : thread_(Thread::take()) { thread_->begin(context, call); }
Waiter::~Waiter() { Thread::give_back(std::move(thread_)); }

bool Waiter::is_done() const { return thread_->is_idle(); }
Status Waiter::result() const { return thread_->result(); }

}  // namespace oro
