// Handles through which another process opens a buffer or an event.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

py::object share_buffer(const Buffer& buffer);
py::object share_event(Event& event);

}  // namespace oro::python
