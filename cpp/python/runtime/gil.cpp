#include "runtime/gil.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "orochi_py/process.hpp"
#include "runtime/errors.hpp"

namespace oro::python {
namespace {

/// A thread's stay in the core without the GIL. Stays are taken and given back under the GIL, so that exit
/// can see them at no cost of an atomic read-modify-write to each call.
struct Stay {
  std::atomic<bool> in_core{false};
  PyThreadState* state = nullptr;
  Stay* next_spare = nullptr;
  Stay* next = nullptr;
};
Stay* all_stays = nullptr;
Stay* spare_stays = nullptr;

std::atomic<int> threads_wanting_gil{0};

bool holds_gil() {
  const PyThreadState* own = PyGILState_GetThisThreadState();
  return own && own == py::detail::get_thread_state_unchecked();
}

[[gnu::cold]] void add_stay() {
  spare_stays = new Stay;
  spare_stays->next = std::exchange(all_stays, spare_stays);
}

[[gnu::hot]] void* release_gil() {
  if (!spare_stays) add_stay();
  Stay* stay = std::exchange(spare_stays, spare_stays->next_spare);
  stay->in_core.store(true, std::memory_order_relaxed);
  stay->state = PyEval_SaveThread();
  return stay;
}

[[gnu::hot]] void take_gil(void* token) {
  auto* stay = static_cast<Stay*>(token);
  stay->in_core.store(false, std::memory_order_release);
  try {
    PyEval_RestoreThread(stay->state);
  } catch (abi::__forced_unwind&) {
    park_thread();
  }
  stay->next_spare = std::exchange(spare_stays, stay);
}

void* before_blocking(host::Wait wait) {
  if (!holds_gil() || (wait == host::Wait::behind_others && is_alone())) return nullptr;
  return release_gil();
}

bool is_any_thread_in_core() {
  const Stay* stay = all_stays;
  while (stay && !stay->in_core) stay = stay->next;
  return stay != nullptr;
}

void forget_other_threads() {
  threads_wanting_gil = 0;
  for (Stay* stay = all_stays; stay; stay = stay->next) stay->in_core = false;
}

/// Bounded, so that a thread that waits for a kernel which never ends cannot keep the process from exiting.
void wait_while(bool (*is_busy)()) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (is_busy() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void warn(host::Warning kind, const std::string& message) {
  // Through a format, which unlike the plain call takes a path that is not UTF-8.
  const auto issue = [&](PyObject* category) { return PyErr_WarnFormat(category, 1, "%s", message.c_str()); };
  if (kind != host::Warning::release) {
    const py::gil_scoped_acquire gil;
    if (issue(kind == host::Warning::fallback ? backend_warning() : portability_warning()) != 0)
      throw py::error_already_set();
    return;
  }
  with_gil([&] {
    if (issue(PyExc_RuntimeWarning) != 0) PyErr_WriteUnraisable(nullptr);
  });
}

}  // namespace

Unlocked::Unlocked() noexcept : state_(release_gil()) {}
Unlocked::~Unlocked() { take_gil(state_); }

void park_thread() {
  for (;;) pause();
}

void with_gil(const std::function<void()>& action) noexcept {
  ++threads_wanting_gil;
  try {
    if (!host::is_abandoned()) {
      const PyGILState_STATE state = PyGILState_Ensure();
      {
        // A release may come while an exception is on its way to its handler.
        const py::error_scope pending;
        action();
      }
      PyGILState_Release(state);
    }
  } catch (abi::__forced_unwind&) {
    park_thread();
  }
  --threads_wanting_gil;
}

Owner keep_alive(py::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* kept) { with_gil([kept] { Py_DECREF(kept); }); }};
}

void join_interpreter() {
  static constexpr host::Hooks hooks{warn, before_blocking, take_gil};
  host::install(hooks);
  // A forked child inherits the counts, but not the threads.
  pthread_atfork(nullptr, nullptr, forget_other_threads);
  py::module_::import("atexit").attr("register")(py::cpp_function([] {
    host::begin_exit();
    unlocked([] { wait_while([] { return threads_wanting_gil > 0; }); });
  }));
  // Daemon threads must be out of the driver before the driver's own exit handlers take it down.
  Py_AtExit([] { wait_while(is_any_thread_in_core); });
}

}  // namespace oro::python
