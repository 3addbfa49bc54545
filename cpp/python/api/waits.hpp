// `await` for streams and events.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

inline constexpr const char* await_types =
    "{-> Generator[Any, None, None]} Waits as `synchronize` does, without blocking asyncio's event loop.";

template <class Awaited>
py::object begin_await(Awaited& self) {
  return py::module_::import("orochi_py._waits").attr("wait_for")(&self);
}

}  // namespace oro::python
