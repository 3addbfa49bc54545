// What XLA calls, on its own threads and without the GIL, to launch a kernel.
#pragma once

#include <string_view>

#include "interop/xla.hpp"

namespace oro::python::xla {

/// XLA may put the launches of one that `is_recordable` into its own graphs. `minor` is the version of the
/// interface that XLA has.
Handler* handler_for(std::string_view backend, bool is_recordable, int minor);

}  // namespace oro::python::xla
