// What keeps the memory of borrowed arrays under our work. Each array's is made once, and goes with the
// array.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

struct Kept {
  Ref<Object> keeper;
  const void* identity = nullptr;  ///< Changes when the array is given other memory.
  Address begin = 0, end = 0;      ///< The device allocation that the driver knows the memory as.
  py::object watch{};
};

/// Null if there is none for that identity. Valid until Python code runs.
const Kept* find_kept(py::handle array, const void* identity);
/// `storage` owns the memory at `address`. Null unless that is `device`'s own.
const Kept* keep_for_launches(py::handle array, const void* identity, py::handle storage, Address address,
                              Device& device);
/// A storage may refer to its array, and the collector cannot see that we hold it.
void forget_all_kept();

}  // namespace oro::python
