// Which library an array is of.
#pragma once

#include "runtime/convert.hpp"

namespace oro::python {

enum class Library : std::uint8_t { other, torch, cupy, jax, jax_tracer };

/// It is remembered for each type.
Library library_of(py::handle object);

}  // namespace oro::python
