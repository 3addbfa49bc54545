// What a buffer says of its memory, and the operations of managed memory.
#include "memory/allocation.hpp"

namespace oro {
namespace {

Allocation& require_managed(const Buffer& buffer, const char* operation) {
  Allocation& memory = memory_of(buffer);
  if (memory.kind != MemoryKind::managed) {
    throw std::invalid_argument(text(operation, " needs managed memory: allocate with kind=\"managed\""));
  }
  memory.context->require_open();
  return memory;
}

int location_of(const Device* device, const Allocation& memory) {
  if (!device) return host_ordinal;
  if (&device->backend() != &memory.context->backend) {
    throw std::invalid_argument(text("the memory belongs to ", memory.context->backend.name,
                                     ", not to the back end of ", device->label()));
  }
  return device->ordinal();
}

}  // namespace

Queue queue_for(const StreamRef& stream, const Allocation& memory) {
  Timeline* home = stream ? nullptr : memory.home.get();
  if (home) {
    if (Lease lease = home->context.lock()) return {std::move(lease), home, home->stream, false};
  }
  Queue queue = Queue::of(stream, memory.context.get());
  if (memory.context && &queue.context->backend != &memory.context->backend)
    refuse_stream(queue, *memory.context);
  return queue;
}

void refuse_stream(const Queue& queue, const ContextImpl& of_memory) {
  throw std::invalid_argument(text("the stream is on ", queue.context->device.label(), ", but the memory on ",
                                   of_memory.device.label()));
}

void Buffer::refuse_closed() { throw ClosedError("the buffer is closed"); }

void require_readable(const Allocation& memory) {
  if (memory.own_access == Access::none)
    throw std::invalid_argument("the memory's own device has been denied access to it");
}

void require_writable(const Buffer& buffer) {
  const Allocation& memory = memory_of(buffer);
  require_readable(memory);
  if (buffer.is_read_only() || memory.own_access == Access::read)
    throw std::invalid_argument("the destination is read-only");
  if (buffer.is_contiguous()) return;
  for (std::size_t axis = 0; axis < buffer.shape().size(); ++axis) {
    if (buffer.shape()[axis] > 1 && std::abs(buffer.strides()[axis]) < buffer.dtype().size) {
      throw std::invalid_argument("the destination is broadcast: several of its elements share one address");
    }
  }
}

MemoryKind Buffer::kind() const { return memory_of(*this).kind; }
Context* Buffer::context() const { return memory_of(*this).context.get(); }
Address Buffer::device_address() const { return address() + memory_of(*this).device_offset; }

void Buffer::synchronize() const {
  require_usable_process();
  memory_of(*this).wait_on_host();
  retry_postponed(Sweep::until_one_is_busy);
}

void Buffer::advise(Advice advice, const Device* device) const {
  const Allocation& memory = require_managed(*this, "advise");
  memory.context->device.require(Feature::managed_advice);
  const int location = location_of(device, memory);
  const Extent extent = extent_of(layout_);
  if (nbytes_ == 0) return;
  call_in(*memory.context,
          [&](Driver& driver) { return driver.advise(extent.begin, extent.size(), advice, location); });
}

void Buffer::prefetch(const Device* device, const StreamRef& stream) const {
  Allocation& memory = require_managed(*this, "prefetch");
  memory.context->device.require(Feature::managed_advice);
  const int location = location_of(device, memory);
  const Extent extent = extent_of(layout_);
  const Queue queue = queue_for(stream, memory);
  if (nbytes_ == 0) return;
  const Scope scope(*queue.context);
  memory.use(queue);
  queue.context->check(queue.context->driver.prefetch(extent.begin, extent.size(), location, queue.stream));
}

void Buffer::attach(Attach scope, const StreamRef& stream) const {
  Allocation& memory = require_managed(*this, "attach");
  const Queue queue = queue_for(stream, memory);
  if (scope == Attach::single && !queue.stream) {
    throw std::invalid_argument("attaching to a single stream needs a stream other than the default one");
  }
  if (nbytes_ == 0) return;
  ContextImpl& context = *queue.context;
  const Scope entered(context);
  const Address base = context.describe(address()).base;
  memory.use(queue);
  context.check(context.driver.attach(base, scope, queue.stream));
}

}  // namespace oro
