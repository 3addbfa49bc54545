// New buffers of every kind.
#include "memory/alloc/resource.hpp"
#include "memory/alloc/scratch.hpp"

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

Ref<Allocation> allocate_pitched(const Queue& queue, Layout& layout, std::size_t size) {
  const std::size_t last = layout.shape.size() - 1;
  PitchedResource resource(layout.shape[last] * layout.dtype.size);
  auto memory = resource.allocate(queue, size);
  layout.strides = layout.shape;
  layout.strides[last] = layout.dtype.size;
  auto stride = static_cast<std::int64_t>(resource.pitch);
  for (std::size_t axis = last; axis-- > 0;) {
    layout.strides[axis] = stride;
    stride *= layout.shape[axis];
  }
  return memory;
}

/// From the resource that the options choose. Fills in the layout's strides if they are padded.
Ref<Allocation> allocate(const Queue& queue, const AllocationOptions& options, Layout& layout,
                         std::size_t size) {
  if (size == 0) return new Allocation(queue.context, options.kind);
  if (options.kind == MemoryKind::pinned)
    return PinnedResource({options.portable, options.write_combined}).allocate(queue, size);
  if (options.kind == MemoryKind::managed) return ManagedResource(options.attach).allocate(queue, size);
  if (options.pitched && layout.shape.size() > 1) return allocate_pitched(queue, layout, size);
  if (options.pooled && queue.context->device.supports(Feature::memory_pools))
    return PoolResource(options.pool).allocate(queue, size);
  return PlainResource().allocate(queue, size);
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
Ref<Allocation> try_current_pool(const AllocationOptions& options, std::size_t size) {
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
  return PoolResource(nullptr).allocate(queue, size);
}

}  // namespace

Buffer device_scratch(const Queue& queue, Layout layout) {
  const Scope scope(*queue.context);
  Layout block{0, layout.dtype, layout.shape, {}};
  auto memory = allocate(queue, {}, block, count_bytes(block.shape, block.dtype));
  layout.address += memory->extent.begin;
  return BufferAccess::make(std::move(memory), std::move(layout));
}

[[gnu::hot]] Buffer empty(Dims shape, DType dtype, const AllocationOptions& options) {
  check_options(options);
  const std::size_t size = count_bytes(shape, dtype);
  if (auto memory = try_current_pool(options, size)) {
    const Address address = memory->extent.begin;
    return BufferAccess::make_dense(std::move(memory), address, shape, dtype, size);
  }
  Layout layout{0, dtype, std::move(shape), {}};
  const Queue queue = allocation_queue(options);
  require_addressable(*queue.context, size, 1);
  retry_postponed(Sweep::until_one_is_busy);
  const Scope scope(*queue.context);
  auto memory = allocate(queue, options, layout, size);
  layout.address = memory->extent.begin;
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
