// New buffers of every kind.
#include "copy/flat_transfer.hpp"
#include "memory/allocation.hpp"

namespace oro {
namespace {

void check_options(const AllocationOptions& options) {
  const auto require_kind = [&](bool given, MemoryKind kind, const char* complaint) {
    if (given && options.kind != kind) throw std::invalid_argument(complaint);
  };
  if (options.kind == MemoryKind::unregistered) {
    throw std::invalid_argument("kind must be device, pinned or managed");
  }
  require_kind(options.pitched || options.pool, MemoryKind::device,
               "pitched and pool apply to device memory only");
  require_kind(options.portable || options.write_combined, MemoryKind::pinned,
               "portable and write_combined apply to pinned memory only");
  require_kind(options.attach != Attach::global, MemoryKind::managed,
               "attach applies to managed memory only");
  if (options.attach == Attach::single) {
    throw std::invalid_argument(
        "new managed memory attaches globally or to the host; use Buffer.attach for a stream");
  }
  if (options.pool && (!options.pooled || options.pitched)) {
    throw std::invalid_argument("a pool cannot be combined with pooled=False or pitched=True");
  }
}

Queue allocation_queue(const AllocationOptions& options) {
  Context* named = options.context ? options.context : options.pool ? &options.pool->context() : nullptr;
  Queue queue = Queue::of(options.stream, named ? &impl(*named) : nullptr);
  for (const Context* other : {named, options.pool ? &options.pool->context() : nullptr}) {
    if (other && other != queue.context.get()) {
      throw std::invalid_argument(
          text("context, stream and pool disagree: ", impl(*other), " is not ", *queue.context));
    }
  }
  queue.context->require_open();
  return queue;
}

/// Drivers round sizes up, and are not all careful of overflow. No machine has so much memory.
void require_addressable(ContextImpl& context, std::size_t count, std::size_t bytes_each) {
  constexpr std::size_t most_bytes = std::size_t{1} << 56;
  if (count <= most_bytes / bytes_each) return;
  context.fail({code::out_of_memory, "the allocation"}, text("allocating more than ", most_bytes, " bytes"));
}

Ref<Allocation> owning_plain(const Lease& context, MemoryKind kind, Address address, std::size_t size) {
  auto memory = make_allocation(context, kind, {address, address + size}, "device memory",
                                [address](Driver& driver) { return driver.free(address); });
  memory->shareable = kind == MemoryKind::device;
  return memory;
}

Ref<Allocation> allocate_pitched(const Lease& context, Layout& layout, std::size_t size) {
  const std::size_t last = layout.shape.size() - 1;
  const std::size_t width = layout.shape[last] * layout.dtype.size;
  constexpr std::size_t most_padding = 1024;
  require_addressable(*context, size / width, width + most_padding);
  std::size_t pitch = 0;
  allocate_or_reclaim(*context, nullptr, size, [&] {
    return context->driver.allocate_pitched(width, size / width, layout.address, pitch);
  });
  layout.strides = layout.shape;
  layout.strides[last] = layout.dtype.size;
  auto stride = static_cast<std::int64_t>(pitch);
  for (std::size_t axis = last; axis-- > 0;) {
    layout.strides[axis] = stride;
    stride *= layout.shape[axis];
  }
  return owning_plain(context, MemoryKind::device, layout.address, pitch * (size / width));
}

Ref<Allocation> allocate_device(const Queue& queue, const AllocationOptions& options, Layout& layout,
                                std::size_t size) {
  ContextImpl& context = *queue.context;
  if (options.pitched && layout.shape.size() > 1) return allocate_pitched(queue.context, layout, size);
  if (options.pooled && context.device.supports(Feature::memory_pools)) {
    // On a stream that is being captured, the memory would exist only while the graph runs.
    if (queue.is_being_captured())
      return allocate_pooled(Queue(queue.context), options.pool, size, layout.address);
    return allocate_pooled(queue, options.pool, size, layout.address);
  }
  allocate_or_reclaim(context, nullptr, size, [&] { return context.driver.allocate(size, layout.address); });
  return owning_plain(queue.context, MemoryKind::device, layout.address, size);
}

Ref<Allocation> allocate_pinned(const Lease& context, const AllocationOptions& options, Address& address,
                                std::size_t size) {
  const Status status =
      context->driver.allocate_pinned(size, {options.portable, options.write_combined}, address);
  if (!status.ok()) context->fail(status, text("allocating ", size, " bytes of pinned memory"));
  auto memory = make_allocation(context, MemoryKind::pinned, {address, address + size}, "pinned memory",
                                [address](Driver& driver) { return driver.free_pinned(address); });
  set_up_pinned(*memory, address);
  return memory;
}

Ref<Allocation> allocate_managed(const Lease& context, Attach attach, Address& address, std::size_t size) {
  context->device.require(Feature::managed_memory);
  allocate_or_reclaim(*context, nullptr, size,
                      [&] { return context->driver.allocate_managed(size, attach, address); });
  return owning_plain(context, MemoryKind::managed, address, size);
}

/// Makes other streams wait for a new buffer's first contents, as they do for pool memory by itself.
void make_ready_on(const StreamRef& stream, const Buffer& buffer) {
  Allocation& memory = memory_of(buffer);
  if (!stream || memory.usage.only_timeline()) return;
  Queue queue = queue_for(stream, memory);
  queue.chosen = false;
  const Scope scope(*queue.context);
  memory.use(queue);
}

/// The usual allocation, which need not enter the context that it has just found to be current. Null for
/// any other.
Ref<Allocation> try_current_pool(const AllocationOptions& options, std::size_t size, Address& address) {
  const bool is_usual = options.kind == MemoryKind::device && options.pooled && !options.pitched &&
                        !options.context && !options.stream && !options.pool;
  if (!is_usual || size == 0) return {};
  const Ref<Context> current = current_context();
  if (!current || !current->device().supports(Feature::memory_pools) ||
      size > current->device().total_memory())
    return {};
  const Queue queue(Lease::open(*current));
  retry_postponed(Sweep::until_one_is_busy);
  const Relaxed relaxed(*queue.context);
  return allocate_pooled(queue, nullptr, size, address);
}

}  // namespace

void set_up_pinned(Allocation& memory, Address host) {
  Address device = 0;
  memory.context->check(memory.context->driver.mapped_address(host, device));
  memory.device_offset = static_cast<std::ptrdiff_t>(device - host);
  install_doorbell(*memory.context);
}

Buffer device_scratch(const Queue& queue, Layout layout) {
  const Scope scope(*queue.context);
  Layout block{0, layout.dtype, layout.shape, {}};
  auto memory = allocate_device(queue, {}, block, count_bytes(block.shape, block.dtype));
  layout.address += block.address;
  return BufferAccess::make(std::move(memory), std::move(layout));
}

[[gnu::hot]] Buffer empty(Dims shape, DType dtype, const AllocationOptions& options) {
  check_options(options);
  const std::size_t size = count_bytes(shape, dtype);
  Address address = 0;
  if (auto memory = try_current_pool(options, size, address)) {
    return BufferAccess::make_dense(std::move(memory), address, shape, dtype, size);
  }
  Layout layout{0, dtype, std::move(shape), {}};
  const Queue queue = allocation_queue(options);
  require_addressable(*queue.context, size, 1);
  retry_postponed(Sweep::until_one_is_busy);
  const Scope scope(*queue.context);
  Ref<Allocation> memory;
  if (size == 0) {
    memory = new Allocation(queue.context, options.kind);
  } else if (options.kind == MemoryKind::device) {
    memory = allocate_device(queue, options, layout, size);
  } else if (options.kind == MemoryKind::pinned) {
    memory = allocate_pinned(queue.context, options, layout.address, size);
  } else {
    memory = allocate_managed(queue.context, options.attach, layout.address, size);
  }
  return BufferAccess::make(std::move(memory), std::move(layout));
}

Buffer zeros(Dims shape, DType dtype, const AllocationOptions& options) {
  Buffer buffer = empty(std::move(shape), dtype, options);
  if (buffer.nbytes() == 0) return buffer;
  make_ready_on(options.stream, buffer);
  // As bytes, padding included: that is one call whatever the dtype and the pitch.
  const Extent extent = extent_of(layout_of(buffer));
  const Layout bytes{extent.begin, {}, {static_cast<std::int64_t>(extent.size())}, {}};
  const char zero = 0;
  BufferAccess::make(&memory_of(buffer), bytes).fill(&zero, options.stream);
  return buffer;
}

Buffer to_device(const Buffer& source, const AllocationOptions& options) {
  AllocationOptions placed = options;
  const bool is_placed = options.context || options.pool || options.stream.own;
  if (!is_placed && !memory_of(source).is_on_host()) placed.context = source.context();
  Buffer buffer = empty(source.shape(), source.dtype(), placed);
  make_ready_on(options.stream, buffer);
  copy(buffer, source, options.stream);
  return buffer;
}

}  // namespace oro
