#include "base/thread_pool.hpp"

#include <algorithm>
#include <deque>
#include <system_error>

#include "base/cores.hpp"
#include "base/mutex.hpp"
#include "base/threads.hpp"

namespace oro::base {

class ThreadPool {
 public:
  using Job = Workers::Job;

  static ThreadPool& get() {
    static ThreadPool* pool = [] {
      // The child has none of the workers, and the mutex may be held.
      on_fork_in_child([] { pool = new ThreadPool; });
      return new ThreadPool;
    }();
    return *pool;
  }

  /// For workers to take when a core is free.
  void offer(Job& job, std::size_t wanted) {
    const std::lock_guard lock(mutex_);
    grow_to(std::min(busy_ + wanted, spare_cores_));
    open(offered_, job, wanted);
  }

  std::size_t reserve(Job& job, std::size_t wanted, std::size_t limit) {
    const std::lock_guard lock(mutex_);
    if (limit != Workers::no_limit) kept_ = std::max(kept_, limit);
    wanted = std::min(wanted, limit - std::min(limit, busy_));
    grow_to(busy_ + wanted);
    wanted = std::min(wanted, threads_ - busy_);
    if (wanted != 0) open(reserved_, job, wanted);
    busy_ += wanted;
    return wanted;
  }

  /// Takes back what is left of an offer, and waits for the workers that have the job or are reserved for it.
  void finish(Job& job, const std::function<void()>& meanwhile) {
    std::unique_lock lock(mutex_);
    if (const auto found = std::find(offered_.begin(), offered_.end(), &job); found != offered_.end()) {
      offered_.erase(found);
      job.unclaimed = 0;
    }
    job_done_.wait(lock, [&] { return job.unclaimed + job.running == 0; }, meanwhile);
  }

 private:
  void open(std::deque<Job*>& queue, Job& job, std::size_t wanted) {
    queue.push_back(&job);
    job.unclaimed = wanted;
    for (std::size_t i = 0; i < wanted; ++i) job_opened_.notify_one();
  }

  void grow_to(std::size_t count) {
    try {
      for (; threads_ < count; ++threads_) start_thread("orochi-worker", [this] { serve(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): those that did start will do.
    }
  }

  bool has_work() const { return !reserved_.empty() || (!offered_.empty() && busy_ < spare_cores_); }

  Job& claim() {
    if (reserved_.empty()) ++busy_;
    auto& queue = reserved_.empty() ? offered_ : reserved_;
    Job& job = *queue.front();
    if (--job.unclaimed == 0) queue.pop_front();
    ++job.running;
    return job;
  }

  void serve() {
    std::unique_lock lock(mutex_);
    // A cooperative launch needs many more threads than cores. They do not stay.
    while (has_work() || threads_ <= kept_) {
      job_opened_.wait(lock, [this] { return has_work(); });
      Job& job = claim();
      lock.unlock();
      job.work();
      lock.lock();
      --busy_;
      if (--job.running == 0) job_done_.notify_all();
    }
    --threads_;
  }

  Mutex<Rank::thread_pool> mutex_;
  Condition job_opened_, job_done_;
  std::deque<Job*> reserved_, offered_;
  const std::size_t spare_cores_ = core_count() - 1;  ///< The caller works too.
  std::size_t kept_ = spare_cores_;
  std::size_t threads_ = 0;
  std::size_t busy_ = 0;  ///< Working or reserved.
};

void share_work(std::uint64_t helpers, const std::function<void()>& work,
                const std::function<void()>& meanwhile) {
  helpers = std::min<std::uint64_t>(helpers, core_count() - 1);
  if (helpers == 0) return work();
  ThreadPool& pool = ThreadPool::get();
  ThreadPool::Job job{work};
  pool.offer(job, helpers);
  work();
  pool.finish(job, meanwhile);
}

Workers::Workers(std::function<void()> work, std::size_t wanted, std::size_t limit)
    : work_(std::move(work)), count_(ThreadPool::get().reserve(job_, wanted, limit)) {}

Workers::~Workers() { finish({}); }

void Workers::finish(const std::function<void()>& meanwhile) { ThreadPool::get().finish(job_, meanwhile); }

}  // namespace oro::base
