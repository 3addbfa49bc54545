#include "cpu/preemption.hpp"

#include <algorithm>
#include <system_error>

#include "base/mutex.hpp"
#include "base/threads.hpp"

namespace oro::backends::cpu {
namespace {

using namespace std::chrono_literals;

base::ThreadKey& running() {
  static auto& key = *new base::ThreadKey;
  return key;
}

thread_local bool is_paused = false;

template <class T>
void erase_one(std::vector<T>& from, T value) {
  from.erase(std::find(from.begin(), from.end(), value));
}

}  // namespace

class Watchdog {
 public:
  static Watchdog& get() {
    static auto& only = *new Watchdog;
    return only;
  }

  /// While launches keep coming it keeps ticking, so that a short one need wake nobody.
  void watch(Preemption& launch) {
    const std::lock_guard lock(mutex);
    launches_.push_back(&launch);
    idle_ticks_ = 0;
    if (is_running_) return;
    try {
      base::start_thread("orochi-watchdog", [this] { run(); });
      is_running_ = true;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the launch can do without.
    }
  }

  void forget(Preemption& launch) {
    const std::lock_guard lock(mutex);
    erase_one(launches_, &launch);
  }

  base::Mutex<base::Rank::cpu_watchdog> mutex;

 private:
  void run() {
    constexpr int ticks_until_it_ends = 100;
    for (bool is_urgent = false;;) {
      base::sleep_for(is_urgent ? 200us : 20ms);
      const std::lock_guard lock(mutex);
      is_running_ = !launches_.empty() || ++idle_ticks_ < ticks_until_it_ends;
      if (!is_running_) return;
      is_urgent = false;
      for (Preemption* launch : launches_) is_urgent |= nudge_if_due(*launch);
    }
  }

  /// True while it has not been heeded: a nudge that finds the thread outside the kernel's code does nothing.
  static bool nudge_if_due(Preemption& launch) {
    const auto now = Preemption::Clock::now();
    if (launch.next_question_ == Preemption::Clock::time_point() || launch.is_asking_) {
      launch.next_question_ = now + base::interrupt_interval / 2;
      return false;
    }
    if (now >= launch.next_question_) {
      launch.next_question_ = now + base::interrupt_interval / 2;
      launch.is_due_ = true;
    }
    if (!launch.is_due_ && !launch.is_stopped()) return false;
    if (launch.code_end_ == 0) {
      const base::CodeRange code = base::code_around(launch.code_);
      launch.code_begin_ = code.begin;
      launch.code_end_ = code.end;
    }
    base::nudge(launch.launcher_);
    if (launch.is_stopped()) std::for_each(launch.workers_.begin(), launch.workers_.end(), base::nudge);
    return true;
  }

  std::vector<Preemption*> launches_;
  int idle_ticks_ = 0;
  bool is_running_ = false;
};

Preemption::Preemption(Address code) : code_(code) {
  running().set(this);
  Watchdog::get().watch(*this);
}

Preemption::~Preemption() {
  Watchdog::get().forget(*this);
  running().set(nullptr);
}

Preemption::Runner::Runner(Preemption* launch)
    : launch_(launch && launch->launcher_ != base::this_thread_id() ? launch : nullptr) {
  if (!launch_) return;
  running().set(launch_);
  const std::lock_guard lock(Watchdog::get().mutex);
  launch_->workers_.push_back(base::this_thread_id());
}

Preemption::Runner::~Runner() {
  if (!launch_) return;
  running().set(nullptr);
  const std::lock_guard lock(Watchdog::get().mutex);
  erase_one(launch_->workers_, base::this_thread_id());
}

Preemption* Preemption::of_this_thread() { return static_cast<Preemption*>(running().get()); }

bool Preemption::is_paused_here() { return is_paused; }

void Preemption::ask_host() {
  if (launcher_ != base::this_thread_id() || is_stopped()) return;
  is_asking_ = is_paused = true;
  is_stopped_ = base::was_interrupted();
  is_due_ = false;
  is_asking_ = is_paused = false;
}

}  // namespace oro::backends::cpu
