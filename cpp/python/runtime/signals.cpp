#include "runtime/signals.hpp"

#include <atomic>
#include <utility>

#include "orochi_py/interrupt.hpp"
#include "runtime/gil.hpp"

namespace oro::python {
namespace {

/// The only one on which Python runs handlers.
std::atomic<unsigned long> main_thread{0};

/// What a handler raised, until it is delivered. Only the main thread touches it.
struct Raised {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
};
Raised undelivered;

bool is_main_thread() noexcept {
  return PyThread_get_thread_ident() == main_thread.load(std::memory_order_relaxed) &&
         Py_IsInitialized() != 0;
}

int deliver(void* /*unused*/) {
  if (!undelivered.type) return 0;
  const Raised raised = std::exchange(undelivered, {});
  PyErr_Restore(raised.type, raised.value, raised.traceback);
  return -1;
}

bool run_handlers() noexcept try {
  if (undelivered.type) return true;
  const Locked gil;
  // A release may wait while an exception is on its way to its handler.
  const py::error_scope pending;
  if (PyErr_CheckSignals() != 0) {
    PyErr_Fetch(&undelivered.type, &undelivered.value, &undelivered.traceback);
    // A release cannot raise. Then the interpreter does, at its next instruction.
    Py_AddPendingCall(deliver, nullptr);
  }
  return undelivered.type != nullptr;
} catch (const host::Interrupted&) {
  return true;  // Python is being taken down.
}

}  // namespace

void answer_signals_in_waits() {
  main_thread = py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  const py::cpp_function become_main([] { main_thread = PyThread_get_thread_ident(); });
  py::module_::import("os").attr("register_at_fork")(py::arg("after_in_child") = become_main);
  static constexpr host::InterruptHooks hooks{is_main_thread, run_handlers};
  host::install(hooks);
}

void raise_interruption() noexcept {
  if (!is_main_thread() || deliver(nullptr) == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
}

}  // namespace oro::python
