// Starting threads, waiting on the spot, and being told of a fork.
#pragma once

#include <chrono>
#include <functional>

namespace oro::base {

/// Starts a detached thread that leaves signals to the application's own. `name` has at most 15 letters.
/// Throws std::system_error.
void start_thread(const char* name, std::function<void()> body);

void name_this_thread(const char* name);

void sleep_for(std::chrono::nanoseconds time);
[[noreturn]] void sleep_for_ever();

int process_id();

/// `handler` will run in each forked child, where the caller of fork is the only thread.
void on_fork_in_child(void (*handler)());

/// A pointer for each thread. Unlike a thread_local it can be read in a signal handler, and its `destroy` is
/// not called for the thread that calls exit. Throws std::bad_alloc.
class ThreadKey {
 public:
  explicit ThreadKey(void (*destroy)(void*) = nullptr);

  void* get() const;
  void set(void* value) const;

 private:
  unsigned key_ = 0;
};

/// Spins briefly, then lets other threads have the core.
class Backoff {
 public:
  void pause();

 private:
  unsigned spins_ = 0;
};

}  // namespace oro::base
