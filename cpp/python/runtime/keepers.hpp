// What keeps the memory of borrowed arrays under our work. Each array's is made once, and goes with the
// array.
#pragma once

#include "runtime/publish.hpp"

namespace oro::python {

struct Kept {
  Ref<Object> keeper;          ///< Null if nothing is kept.
  Address begin = 0, end = 0;  ///< The device allocation that the driver knows the memory as.
};

/// `identity` changes when the array is given other memory.
Kept find_kept(py::handle array, const void* identity);
/// `storage` owns the memory at `address`. Nothing is kept unless that is `device`'s own.
Kept keep_for_launches(py::handle array, const void* identity, py::handle storage, Address address,
                       Device& device);
/// A storage may refer to its array, and the collector cannot see that we hold it.
void forget_all_kept();

}  // namespace oro::python
