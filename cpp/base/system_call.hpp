// Turns a failed system call into an exception. For this folder's own files.
#pragma once

#include <cerrno>
#include <string>
#include <system_error>

#include "base/interrupt.hpp"

namespace oro::base {

/// Makes the call again if a signal cuts it short, unless the host takes that for an interruption.
template <class Call>
auto checked(const std::string& subject, const Call& call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), subject);
    throw_if_interrupted();
  }
}

}  // namespace oro::base
