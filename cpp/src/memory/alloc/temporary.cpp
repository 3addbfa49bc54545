// Scratch memory for one operation. A graph of ours keeps what it used. Another library's cannot, so there
// the allocation and the free are recorded in the graph.
#include "memory/alloc/resource.hpp"

namespace oro {
namespace {

struct InForeignGraph final : Allocation {
  InForeignGraph(const Queue& queue, Extent extent)
      : Allocation(queue.context, MemoryKind::device, extent, queue.timeline), stream(queue.stream) {}

  bool dispose() noexcept override {
    release_in(*context, "a graph's memory",
               [&] { context->check(context->driver.free_to_pool(extent.begin, stream)); });
    return true;
  }

  Handle stream;
};

}  // namespace

Buffer host::temporary(const Dims& shape, DType dtype, Context& context, const StreamRef& stream) {
  if (const std::size_t size = stream ? count_bytes(shape, dtype) : 0) {
    const Queue queue = Queue::of(stream, &impl(context));
    ContextImpl& entered = *queue.context;
    const Scope scope(entered);
    if (!queue.timeline->has_capture() && queue.is_being_captured()) {
      entered.device.require(Feature::memory_pools);
      // Not from our pool, which HIP 7 cannot make during a capture.
      Address address = 0;
      entered.check(entered.driver.allocate_from_pool(nullptr, size, queue.stream, address));
      return BufferAccess::make_dense(new InForeignGraph(queue, {address, address + size}), address, shape,
                                      dtype, size);
    }
  }
  return empty(shape, dtype, {MemoryKind::device, &context, stream});
}

}  // namespace oro
