#include "runtime/gil.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include "base/threads.hpp"
#include "orochi_py/interrupt.hpp"
#include "orochi_py/process.hpp"
#include "runtime/errors.hpp"

namespace oro::python {
namespace {

std::atomic<int> threads_wanting_gil{0};

thread_local bool has_released_gil = false;

// Once a process has made a sub-interpreter, PyGILState_Check says yes to every thread. Taking the GIL then
// gives the answer, but is safe only outside the core's mutexes.
bool holds_gil() {
  if (has_released_gil || !PyGILState_GetThisThreadState() || !PyGILState_Check()) return false;
  const PyGILState_STATE state = PyGILState_Ensure();
  PyGILState_Release(state);
  return state == PyGILState_LOCKED;
}

struct LetGo {
  void operator()(PyObject* kept) const {
    with_gil([kept] { Py_DECREF(kept); });
  }
};

inline void attach(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (abi::__forced_unwind&) {
    park_thread();
  }
}

#ifdef Py_GIL_DISABLED

/// How many threads are in the core, for exit to see. Threads count on cache lines of their own.
struct alignas(64) InCore {
  std::atomic<int> count;
};
std::array<InCore, 64> in_core;

std::atomic<int>& own_count() {
  static std::atomic<unsigned> threads_seen{0};
  thread_local const unsigned shard = threads_seen++ % in_core.size();
  return in_core[shard].count;
}

// The token is the thread's state, with `has_released_gil` as it was in the lowest bit.
[[gnu::hot]] void* release_gil() {
  ++own_count();
  const bool had_released = std::exchange(has_released_gil, true);
  return reinterpret_cast<char*>(PyEval_SaveThread()) + (had_released ? 1 : 0);
}

[[gnu::hot]] void take_gil(void* token) {
  const std::uintptr_t had_released = reinterpret_cast<std::uintptr_t>(token) & 1;
  --own_count();
  attach(reinterpret_cast<PyThreadState*>(static_cast<char*>(token) - had_released));
  has_released_gil = had_released != 0;
}

bool is_any_thread_in_core() {
  return std::any_of(in_core.begin(), in_core.end(), [](const InCore& shard) { return shard.count > 0; });
}

void forget_stays() {
  for (InCore& shard : in_core) shard.count = 0;
}

#else

/// A thread's stay in the core without the GIL. Stays are taken and given back under the GIL, so that exit
/// can see them at no cost of an atomic read-modify-write to each call.
struct Stay {
  std::atomic<bool> in_core{false};
  bool had_released = false;
  PyThreadState* state = nullptr;
  Stay* next_spare = nullptr;
  Stay* next = nullptr;
};
Stay* all_stays = nullptr;
Stay* spare_stays = nullptr;

[[gnu::cold]] void add_stay() {
  spare_stays = new Stay;
  spare_stays->next = std::exchange(all_stays, spare_stays);
}

[[gnu::hot]] void* release_gil() {
  if (!spare_stays) add_stay();
  Stay* stay = std::exchange(spare_stays, spare_stays->next_spare);
  stay->in_core.store(true, std::memory_order_relaxed);
  stay->had_released = std::exchange(has_released_gil, true);
  stay->state = PyEval_SaveThread();
  return stay;
}

[[gnu::hot]] void take_gil(void* token) {
  auto* stay = static_cast<Stay*>(token);
  stay->in_core.store(false, std::memory_order_release);
  attach(stay->state);
  has_released_gil = stay->had_released;
  stay->next_spare = std::exchange(spare_stays, stay);
}

bool is_any_thread_in_core() {
  const Stay* stay = all_stays;
  while (stay && !stay->in_core) stay = stay->next;
  return stay != nullptr;
}

void forget_stays() {
  for (Stay* stay = all_stays; stay; stay = stay->next) stay->in_core = false;
}

#endif

void* before_blocking(host::Wait /*wait*/) { return holds_gil() ? release_gil() : nullptr; }

void forget_other_threads() {
  threads_wanting_gil = 0;
  forget_stays();
}

/// Bounded, so that a thread that waits for a kernel which never ends cannot keep the process from exiting.
void wait_while(bool (*is_busy)()) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (is_busy() && std::chrono::steady_clock::now() < deadline) {
    base::sleep_for(std::chrono::milliseconds(1));
  }
}

void warn(host::Warning kind, const std::string& message) {
  // Through a format, which unlike the plain call takes a path that is not UTF-8.
  const auto issue = [&](PyObject* category) { return PyErr_WarnFormat(category, 1, "%s", message.c_str()); };
  if (kind != host::Warning::release) {
    const Locked gil;
    if (issue(kind == host::Warning::portability ? portability_warning() : backend_warning()) != 0)
      throw py::error_already_set();
    return;
  }
  with_gil([&] {
    if (issue(PyExc_RuntimeWarning) != 0) PyErr_WriteUnraisable(nullptr);
  });
}

thread_local bool is_ending_python = false;

/// Once Python is being taken down, asking for its GIL crashes. The error leads a daemon thread out of the
/// core, to where it would take the GIL back, and there it waits.
PyGILState_STATE ensure_gil() {
  if (!Py_IsInitialized() && !is_ending_python) throw host::Interrupted();
  try {
    return PyGILState_Ensure();
  } catch (abi::__forced_unwind&) {
    park_thread();
  }
}

}  // namespace

Unlocked::Unlocked() noexcept : state_(release_gil()) {}
Unlocked::~Unlocked() { take_gil(state_); }

Locked::Locked() : state_(ensure_gil()), had_released_(std::exchange(has_released_gil, false)) {}

Locked::~Locked() {
  has_released_gil = had_released_;
  PyGILState_Release(state_);
}

void park_thread() { base::sleep_for_ever(); }

void with_gil(const std::function<void()>& action) noexcept {
  ++threads_wanting_gil;
  try {
    if (!host::is_abandoned()) {
      const Locked gil;
      // A release may come while an exception is on its way to its handler.
      const py::error_scope pending;
      try {
        action();
      } catch (abi::__forced_unwind&) {
        park_thread();  // Before the two above are undone, which needs the GIL.
      }
    }
  } catch (abi::__forced_unwind&) {
    park_thread();
  } catch (const host::Interrupted&) {  // NOLINT(bugprone-empty-catch): exit has overtaken it.
  }
  --threads_wanting_gil;
}

Owner keep_alive(py::handle object) { return {object.inc_ref().ptr(), LetGo()}; }

PyObject* kept_by(const Owner& owner) {
  return std::get_deleter<LetGo>(owner) ? static_cast<PyObject*>(owner.get()) : nullptr;
}

void join_interpreter() {
  static constexpr host::Hooks hooks{warn, before_blocking, take_gil};
  host::install(hooks);
  // A forked child inherits the counts, but not the threads.
  base::on_fork_in_child(forget_other_threads);
  py::module_::import("atexit").attr("register")(py::cpp_function([] {
    is_ending_python = true;
    host::begin_exit();
    unlocked([] { wait_while([] { return threads_wanting_gil > 0; }); });
  }));
  // Daemon threads must be out of the driver before the driver's own exit handlers take it down.
  Py_AtExit([] { wait_while(is_any_thread_in_core); });
}

}  // namespace oro::python
