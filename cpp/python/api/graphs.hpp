// Graphs, and the captures that record them.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

/// The stream's handle, with which torch may work on it from now on, even in a capture that has begun.
std::uintptr_t give_handle(py::handle stream);

/// What `stream.capture()` gives. The capture begins only when the block is entered.
py::object pending_capture(Stream& stream, Graph* update);

}  // namespace oro::python
