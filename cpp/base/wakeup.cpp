#include "base/wakeup.hpp"

#include <sys/eventfd.h>

#include "base/system_call.hpp"

namespace oro::base {

Wakeup::Wakeup()
    : file_(checked("eventfd", [] { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }), "eventfd") {}

void Wakeup::set() const noexcept { eventfd_write(descriptor(), 1); }

void Wakeup::clear() const noexcept {
  eventfd_t count = 0;
  eventfd_read(descriptor(), &count);
}

}  // namespace oro::base
