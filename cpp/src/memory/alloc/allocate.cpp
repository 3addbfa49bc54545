// New buffers of every kind.
#include "memory/alloc/cache.hpp"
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
  ContextImpl& context = *queue.context;
  if (options.kind == MemoryKind::pinned) {
    Cache* cache = options.portable || options.write_combined ? nullptr : Cache::of_pinned(context);
    return cache ? cache->allocate(queue, size)
                 : PinnedResource({options.portable, options.write_combined}).allocate(queue, size);
  }
  if (options.kind == MemoryKind::managed) return ManagedResource(options.attach).allocate(queue, size);
  if (options.pitched && layout.shape.size() > 1) return tallied(allocate_pitched(queue, layout, size));
  if (!options.pooled || !context.device.supports(Feature::memory_pools))
    return tallied(PlainResource().allocate(queue, size));
  Cache* cache = options.pool ? nullptr : Cache::of_device(context);
  return cache ? cache->allocate(queue, size) : tallied(PoolResource(options.pool).allocate(queue, size));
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

/// The usual allocation: an idle block of the current context, which need not be entered. Null for any other.
Ref<Allocation> try_idle_block(const AllocationOptions& options, std::size_t size) {
  const bool is_usual = options.kind != MemoryKind::managed && options.pooled && !options.pitched &&
                        !options.context && !options.stream && !options.pool && !options.portable &&
                        !options.write_combined;
  if (!is_usual || size == 0) return {};
  const Ref<Context> current = current_context();
  if (!current) return {};
  Cache* cache = (options.kind == MemoryKind::device ? Cache::of_device : Cache::of_pinned)(impl(*current));
  retry_postponed(Sweep::until_one_is_busy);
  return cache ? cache->try_reuse(Queue(Lease::open(*current)), size) : nullptr;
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
  if (auto memory = try_idle_block(options, size)) {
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

AllocationOptions placed_like(const Buffer& other, AllocationOptions options) {
  const bool is_placed = options.context || options.pool || options.stream.own;
  if (!is_placed && other.kind() == MemoryKind::device) options.context = other.context();
  return options;
}

Buffer to_device(const Buffer& source, const AllocationOptions& options) {
  // Memory of the cpu back end is the host's, which this call moves to the working device.
  Buffer buffer = empty(source.shape(), source.dtype(),
                        memory_of(source).is_on_host() ? options : placed_like(source, options));
  make_ready_on(options.stream, buffer);
  copy(buffer, source, options.stream);
  return buffer;
}

Buffer full(Dims shape, DType dtype, const void* element, const AllocationOptions& options) {
  Buffer buffer = empty(std::move(shape), dtype, options);
  if (buffer.nbytes() != 0) make_ready_on(options.stream, buffer);
  buffer.fill(element, options.stream);
  return buffer;
}

Buffer Buffer::copy(const StreamRef& stream) const {
  const Allocation& memory = memory_of(*this);
  if (!memory.context)
    return to_device(*this, {MemoryKind::device, backend("cpu").device(0).primary_context(), stream});
  Buffer made = empty(shape(), dtype(), {memory.kind, memory.context.get(), stream});
  make_ready_on(stream, made);
  oro::copy(made, *this, stream);
  return made;
}

}  // namespace oro
