// How a host such as the Python interpreter ends a long wait early. Not meant for applications.
#pragma once

#include <exception>

#include "orochi_py/vocabulary.hpp"

namespace oro::host {

/// Ends a wait or a compile that the host has interrupted. The work goes on, and its objects stay usable.
struct OROCHI_API Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

struct InterruptHooks {
  /// Whether the calling thread can be interrupted at all. It is asked before every wait.
  bool (*applies)() noexcept;
  /// Asked about every 50 ms of a wait, with none of the library's locks held. A release cannot throw, so it
  /// only stops waiting: the host must deliver the interruption even if no `Interrupted` reaches it.
  bool (*interrupted)() noexcept;
};

/// `hooks` must last for the process. Without them no wait is interrupted.
OROCHI_API void install(const InterruptHooks& hooks);

}  // namespace oro::host
