// What stands in for the GIL where Python has none. With a GIL all of it compiles to nothing.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <atomic>

#include "base/mutex.hpp"
#include "base/threads.hpp"

namespace oro::python {

#ifdef Py_GIL_DISABLED

inline constexpr bool has_gil = false;

/// For a variable that only remembers an answer, and owns nothing.
#define OROCHI_MEMO thread_local

/// Guards whatever is at an address. It is held for a few instructions, so it spins.
class AddressLock {
 public:
  explicit AddressLock(const void* guarded) : is_held_(flag_of(guarded)) {
    base::note_lock(base::Rank::python_state);
    for (base::Backoff backoff; is_held_.exchange(true, std::memory_order_acquire);) {
      while (is_held_.load(std::memory_order_relaxed)) backoff.pause();
    }
  }
  AddressLock(const AddressLock&) = delete;
  AddressLock& operator=(const AddressLock&) = delete;
  ~AddressLock() {
    is_held_.store(false, std::memory_order_release);
    base::note_unlock(base::Rank::python_state);
  }

 private:
  static std::atomic<bool>& flag_of(const void* guarded) {
    struct alignas(64) Line {
      std::atomic<bool> flag;
    };
    constexpr unsigned bits = 10;
    static std::array<Line, 1U << bits> lines;
    return lines[reinterpret_cast<std::uintptr_t>(guarded) * 0x9e3779b97f4a7c15U >> (64 - bits)].flag;
  }

  std::atomic<bool>& is_held_;
};

#else

inline constexpr bool has_gil = true;
#define OROCHI_MEMO static

#endif

/// Runs `action` while no other thread does for that address. It may add references, but must drop no last
/// one, run no Python code and not nest. So no thread is inside when Python stops them all to collect or
/// fork.
template <class Action>
[[gnu::always_inline]] inline auto exclusively([[maybe_unused]] const void* guarded, Action&& action) {
#ifdef Py_GIL_DISABLED
  const AddressLock lock(guarded);
#endif
  return action();
}

// A table that does not own its Python objects may meet one that another thread has begun to free.
// Python 3.13 cannot tell, so there the module asks for the GIL.
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
#define OROCHI_NEEDS_NO_GIL
inline void allow_revival(PyObject* object) { PyUnstable_EnableTryIncRef(object); }
inline bool try_to_revive(PyObject* object) { return PyUnstable_TryIncRef(object) != 0; }
#else
inline void allow_revival(PyObject* /*object*/) {}
inline bool try_to_revive(PyObject* object) {
  Py_INCREF(object);
  return true;
}
#endif

/// A name that is interned at its first use. Unlike a static's own guard it makes no thread wait, which could
/// hold up the collector that the first is waiting for.
class Interned {
 public:
  constexpr explicit Interned(const char* text) : text_(text) {}

  PyObject* get() {
    PyObject* known = object_.load(std::memory_order_acquire);
    if (known) return known;
    known = PyUnicode_InternFromString(text_);
    if (!known) throw pybind11::error_already_set();
    object_.store(known, std::memory_order_release);
    return known;
  }

 private:
  const char* text_;
  std::atomic<PyObject*> object_{nullptr};
};

}  // namespace oro::python
