// NumPy's dtypes, to and from the core's. NumPy is imported only when one of these needs it.
#pragma once

#include "runtime/convert.hpp"

namespace oro::python {

/// Whatever `numpy.dtype` takes, a torch dtype, or "bfloat16".
/// Of a NumPy dtype.
void require_native_order(py::handle dtype);
DType to_dtype(py::handle dtype);
py::object from_dtype(DType dtype);

}  // namespace oro::python
