// JAX's arrays outside of tracing, with as few calls as can be into JAX, whose export is slow.
#pragma once

#include "interop/dlpack.hpp"
#include "runtime/convert.hpp"

namespace oro::python {

struct JaxExport {
  Ref<Object> keeper;  ///< For `Argument::Array`. Null if the array must go the usual way.
  const dlpack::Tensor* tensor = nullptr;
};

/// An array on a GPU, ready on `stream` or on the default one.
JaxExport export_from_jax(py::handle array, const Ref<Stream>& stream);

/// Empty for anything but a JAX array on the CPU.
std::optional<Buffer> import_from_jax_on_host(py::handle object);

}  // namespace oro::python
