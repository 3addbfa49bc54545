// Giving up and taking the GIL, in ways that are safe while the interpreter exits.
#pragma once

#include <pybind11/pybind11.h>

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

/// Takes the GIL for a scope, on any thread, whether or not it has it already. In a daemon thread that has
/// outlived Python it throws.
class Locked {
 public:
  Locked();
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked();

 private:
  PyGILState_STATE state_;
  bool had_released_;
};

/// Runs `action`, which must not throw, with the GIL, on any thread. Does nothing once exit has begun.
void with_gil(const std::function<void()>& action) noexcept;

/// An Owner of a Python object, which any thread may drop.
Owner keep_alive(py::handle object);
/// What `keep_alive` was given; null for any other Owner.
PyObject* kept_by(const Owner& owner);

/// Python ends a daemon thread at exit by unwinding it, which C++ frames do not survive. It waits instead.
[[noreturn]] void park_thread();

/// Gives the core its hooks, and registers the exit handlers.
void join_interpreter();

}  // namespace oro::python
