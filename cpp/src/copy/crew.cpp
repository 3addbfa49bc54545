#include "copy/crew.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <mutex>
#include <thread>

#include "base/strings.hpp"
#include "runtime/process.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace oro {
namespace {

/// More threads than this only contend for memory bandwidth.
constexpr unsigned useful_threads = 12;

unsigned usable_cores() {
  cpu_set_t allowed;
  unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  // A container may see every core, but be stopped for using more than its share.
  std::ifstream limit("/sys/fs/cgroup/cpu.max");
  std::uint64_t quota = 0, period = 0;
  if (limit >> quota >> period && period != 0) cores = std::min<std::uint64_t>(cores, quota / period);
  return std::max(cores, 1U);
}

unsigned choose_size() {
  const std::string setting = backends::environment("OROCHI_COPY_THREADS");
  if (setting.empty()) return std::min(usable_cores() - 1, useful_threads);
  char* end = nullptr;
  const long count = std::strtol(setting.c_str(), &end, 10);
  constexpr long most = 64;
  if (*end != '\0' || count < 0 || count > most) {
    throw std::invalid_argument(
        text("OROCHI_COPY_THREADS is '", setting, "', not a number from 0 to ", most));
  }
  return static_cast<unsigned>(count);
}

}  // namespace

struct Crew::State {
  std::mutex mutex;
  std::condition_variable work_waiting, shift_ended;
  std::deque<Shift*> shifts;
  unsigned threads = 0;
  unsigned booked = 0;
};

Crew::State& Crew::state() {
  static auto& instance = *new State;
  return instance;
}

unsigned Crew::size() {
  static const unsigned chosen = choose_size();
  return chosen;
}

void Crew::work() {
  // Signals are for the application's own threads.
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS}) sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  pthread_setname_np(pthread_self(), "orochi-copy");

  State& crew = state();
  std::unique_lock lock(crew.mutex);
  for (;;) {
    crew.work_waiting.wait(lock, [&] { return !crew.shifts.empty(); });
    Shift& shift = *crew.shifts.front();
    if (--shift.unclaimed_ == 0) crew.shifts.pop_front();
    lock.unlock();
    shift.job_();
    lock.lock();
    --crew.booked;
    if (--shift.unfinished_ == 0) crew.shift_ended.notify_all();
  }
}

Crew::Shift::Shift(std::function<void()> job, std::size_t threads_wanted) : job_(std::move(job)) {
  State& crew = state();
  {
    const std::lock_guard lock(crew.mutex);
    // Transfers to other devices may run at the same time, as far as there are cores for them.
    static const unsigned most = std::max(size(), usable_cores() - 1);
    const auto wanted =
        static_cast<unsigned>(std::min<std::size_t>({threads_wanted, size(), most - crew.booked}));
    try {
      for (; crew.threads < crew.booked + wanted; ++crew.threads) std::thread(work).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): those that did start will do.
    }
    unclaimed_ = unfinished_ = std::min(wanted, crew.threads - crew.booked);
    empty_ = unclaimed_ == 0;
    if (empty_) return;
    crew.booked += unclaimed_;
    crew.shifts.push_back(this);
  }
  crew.work_waiting.notify_all();
}

Crew::Shift::~Shift() {
  State& crew = state();
  std::unique_lock lock(crew.mutex);
  crew.shift_ended.wait(lock, [&] { return unfinished_ == 0; });
}

void Backoff::pause() {
  constexpr unsigned patience = 256;
  if (++spins_ > patience) return std::this_thread::yield();
#if defined(__x86_64__)
  _mm_pause();
#endif
}

}  // namespace oro
