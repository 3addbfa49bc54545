// Handling and sending signals, for code that runs kernels on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "orochi_py/vocabulary.hpp"

namespace oro::base {

enum class Crash : std::uint8_t { none, memory, arithmetic, trap };

/// A thread that a signal has stopped, as its handler sees it.
class StoppedThread {
 public:
  explicit StoppedThread(void* machine) : machine_(machine) {}

  Address next_instruction() const;
  /// When the handler returns, the thread goes on in `function`, which gets `second_argument` and must not
  /// return.
  void divert(void (*function)(void*, void*), void* second_argument);

 private:
  void* machine_;
};

/// Handlers give false to have done what would have been without them. Each may be installed once.
using CrashHandler = bool (*)(StoppedThread thread, Crash crash, std::optional<Address> address);
/// It runs on the thread's SignalStack, for a crash of the thread's own.
void handle_crashes(CrashHandler handler);

using NudgeHandler = void (*)(StoppedThread thread);
/// It runs on whatever stack the thread is on. The signal is SIGURG, which is ignored by default.
void handle_nudges(NudgeHandler handler);

using ThreadId = std::uintptr_t;
ThreadId this_thread_id();
/// The thread must not have ended.
void nudge(ThreadId thread);

/// Gives the thread a stack for crash handlers, unless it has one. The same thread must destroy it.
class SignalStack {
 public:
  SignalStack(void* memory, std::size_t size);
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

 private:
  void* memory_;
};

struct CodeRange {
  Address begin = 0, end = 0;
};

/// The loaded segment that holds `instruction`; empty if there is none.
CodeRange code_around(Address instruction);

}  // namespace oro::base
