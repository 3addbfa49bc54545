#pragma once

#include "orochi_py/launch.hpp"

namespace oro::algorithms {

/// What a `host::borrowed_for_algorithms` stands for; null for any other buffer.
const Argument::Array* borrowed_by(const Buffer& buffer);

/// For a kernel's `void*`, with any stride. A closed buffer is a null pointer.
Argument address(const Buffer& buffer);

}  // namespace oro::algorithms
