// The bindings' side of orochi_py._torch_pools. A pool is null if torch does not use the device.
#pragma once

#include "orochi_py/graph.hpp"
#include "runtime/gil.hpp"

namespace oro::python {

/// Before the capture of `stream` begins, as torch may free memory first.
Owner choose_torch_pool(const Stream& stream, const Graph* update);
/// Gives the pool what torch allocates on `stream`, and has the graph keep it.
void open_torch_pool(const Owner& pool, const Stream& stream, Graph& capturing, const Graph* update);
void close_torch_pool(const Owner& pool);

}  // namespace oro::python
