// Graphs, and the captures that record them.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

/// What `stream.capture()` gives. The capture begins only when the block is entered.
py::object pending_capture(Stream& stream, Graph* update);

}  // namespace oro::python
