// The bindings' side of orochi_py._torch_pools.
#pragma once

#include "orochi_py/graph.hpp"
#include "runtime/gil.hpp"

namespace oro::python {

/// One capture's use of a pool of torch's, which ends when this goes.
class TorchPool {
 public:
  /// Before the capture begins, as torch may free memory first. Null if torch does not use the device.
  static std::unique_ptr<TorchPool> for_capture(const Stream& stream, const Graph* update);

  explicit TorchPool(py::handle pool) : pool_(keep_alive(pool)) {}
  TorchPool(const TorchPool&) = delete;
  TorchPool& operator=(const TorchPool&) = delete;
  ~TorchPool();

  /// Gives the pool what torch allocates on `stream`, and has the graph keep it.
  void open(const Stream& stream, Graph& capturing, const Graph* update);

 private:
  const Owner pool_;
};

}  // namespace oro::python
