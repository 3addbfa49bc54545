// `await` for streams and events.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

inline constexpr const char* await_types =
    "{-> Generator[Any, None, None]} Waits as `synchronize` does, without blocking asyncio's event loop.";

py::object begin_await(py::handle self);

}  // namespace oro::python
