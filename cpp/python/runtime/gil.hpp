// Giving up and taking the GIL, in ways that are safe while the interpreter exits.
#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <functional>

#include "orochi_py/object.hpp"

namespace py = pybind11;

namespace oro::python {

/// Releases the GIL for a scope.
class Unlocked {
 public:
  Unlocked() noexcept;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  void* state_;
};

template <class Call>
auto unlocked(Call&& call) {
  const Unlocked released;
  return call();
}

/// Python callbacks that the driver has not let go of yet.
inline std::atomic<int> callbacks_alive{0};

/// Whether nothing else can want the GIL, which the caller holds: there is no other thread, and no callback.
inline bool is_alone() {
  const PyThreadState* own = PyThreadState_Get();
  return !own->prev && !own->next && callbacks_alive.load(std::memory_order_relaxed) == 0;
}

/// For a call that waits for no work of the device's, and is too short to be worth a round trip of the GIL.
/// It is still held up behind another thread that is waiting for room in the queue.
template <class Call>
auto briefly(Call&& call) {
  return is_alone() ? call() : unlocked(call);
}

/// Runs `action`, which must not throw, with the GIL, on any thread. Does nothing once exit has begun.
void with_gil(const std::function<void()>& action) noexcept;

/// An Owner of a Python object, which any thread may drop.
Owner keep_alive(py::handle object);

/// Python ends a daemon thread at exit by unwinding it, which C++ frames do not survive. It waits instead.
[[noreturn]] void park_thread();

/// Gives the core its hooks, and registers the exit handlers.
void join_interpreter();

}  // namespace oro::python
