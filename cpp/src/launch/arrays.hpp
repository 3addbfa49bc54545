// Whether an array suits a pointer or a view, and where the kernel finds it.
#pragma once

#include "launch/arguments.hpp"
#include "types/layout.hpp"

namespace oro {

Address address_for_pointer(const Step& step, const Argument& array, ContextImpl& context);
void write_view(const Step& step, const Argument& argument, ContextImpl& context, char* out);

Extent extent_of_strided(const Argument::Array& array);
inline Extent extent_of(const Argument::Array& array) {
  return array.contiguous ? Extent{array.address, array.address + array.nbytes} : extent_of_strided(array);
}

}  // namespace oro
