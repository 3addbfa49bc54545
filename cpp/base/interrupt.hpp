// How long waits and compiles ask the host whether they were interrupted, as by Ctrl-C.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "orochi_py/interrupt.hpp"

namespace oro::base {

/// A wait asks this often.
inline constexpr std::chrono::milliseconds interrupt_interval{50};

void set_interrupt_hooks(const host::InterruptHooks& hooks);

/// False on a thread that the host never interrupts, which may as well block. It costs a few nanoseconds.
bool is_interruptible() noexcept;

/// Runs the host's signal handlers, which may call the library, so the caller must hold no mutex.
bool was_interrupted() noexcept;

inline void throw_if_interrupted() {
  if (was_interrupted()) throw host::Interrupted();
}

/// Who is there to be told how the thread's waits end.
enum class Caller : std::uint8_t {
  present,
  absent,      ///< As in a release: no wait is interrupted, and none uses up the report of a fault.
  will_retry,  ///< The same, but an interrupted wait is taken up again later.
  locked,      ///< Like `absent`, and a release within it does not change that: a mutex is held.
};

/// Holds for the thread until it goes.
class CallerScope {
 public:
  explicit CallerScope(Caller caller) noexcept;
  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;
  ~CallerScope() { of_thread_ = before_; }

 private:
  Caller& of_thread_;
  const Caller before_;
};

bool has_caller() noexcept;

/// While it lasts, the thread's waits also count as interrupted once that much time has passed.
class TimeLimit {
 public:
  explicit TimeLimit(std::chrono::nanoseconds most) noexcept;
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit();

 private:
  const std::optional<std::chrono::steady_clock::time_point> before_;
};

/// Paces a loop that asks whether something has happened. It is late by about a hundredth of the time waited.
class Poller {
 public:
  /// Waits until it is time to ask again. Throws host::Interrupted.
  void pause();
  /// From here on it sleeps between questions, where it would have spun.
  void spare_the_core() { may_spin_ = false; }
  std::chrono::nanoseconds waited() const { return now_ - start_; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_, now_, last_asked_;
  bool may_spin_ = true;
};

}  // namespace oro::base
