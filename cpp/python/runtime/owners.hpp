// Lets the collector see a cycle that passes through the owner of a buffer's memory.
//
// The core holds one reference to the owner, for all the views of that memory and for the work on it. Each
// Buffer object refers to one link that they share. The link shows that reference to the collector only while
// those objects are all that holds the memory, and its work has run. Otherwise the owner seems to be held
// from outside, as it is.
#pragma once

#include "runtime/box.hpp"

namespace oro::python {

/// The slots of the Buffer type.
std::vector<PyType_Slot> collector_slots();

/// Has links brought up to date before each full collection.
void join_collector();

}  // namespace oro::python
