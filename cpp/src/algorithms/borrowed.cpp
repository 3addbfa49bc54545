// Making a view of another library's array, and dropping it, costs more than a short scan. So the algorithms
// also take what a launch borrows, in a buffer that only carries it to their launches.
#include "algorithms/borrowed.hpp"

#include <typeinfo>

#include "memory/allocation.hpp"
#include "orochi_py/algorithms.hpp"

namespace oro {
namespace {

struct Borrowed final : Allocation {
  explicit Borrowed(const Argument::Array& array)
      : Allocation(Lease::open(*array.device->primary_context()), MemoryKind::device), array(array) {}
  host::Wait disposal_wait() const noexcept override { return host::Wait::none; }

  const Argument::Array array;
};

}  // namespace

Buffer host::borrowed_for_algorithms(const Argument::Array& array) {
  return BufferAccess::make(
      new Borrowed(array),
      {array.address, array.dtype, {array.shape, array.rank}, {array.strides, array.rank}}, array.read_only);
}

const Argument::Array* algorithms::borrowed_by(const Buffer& buffer) {
  const Allocation& memory = memory_of(buffer);
  return typeid(memory) == typeid(Borrowed) ? &static_cast<const Borrowed&>(memory).array : nullptr;
}

Argument algorithms::address(const Buffer& buffer) {
  if (buffer.closed()) return {};
  Argument argument(buffer);
  if (const Argument::Array* array = borrowed_by(buffer)) argument.array = *array;
  argument.array.may_be_strided = true;
  return argument;
}

}  // namespace oro
