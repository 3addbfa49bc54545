// The memory behind buffers, and the core's way into a Buffer.
#pragma once

#include "orochi_py/memory.hpp"
#include "runtime/disposal.hpp"
#include "stream/usage.hpp"
#include "types/layout.hpp"

namespace oro {

/// Each way of getting memory is a subclass, whose `dispose` gives it back.
struct Allocation : Object {
  Allocation(Lease context, MemoryKind kind, Ref<Timeline> ready_on = {})
      : context(std::move(context)), own_usage(std::move(ready_on)), usage(own_usage), kind(kind) {}
  /// Device memory whose work is tracked together with that of something else.
  Allocation(Lease context, Usage& shared)
      : context(std::move(context)), usage(shared), kind(MemoryKind::device) {}

  /// Call before queueing work on the memory, with the queue's context current.
  void use(const Queue& queue) {
    // The queue's own context has been checked by entering it.
    if (context && context.get() != queue.context.get() && context->ask_if_lost()) context->refuse_lost();
    if (!was_used.load(std::memory_order_relaxed)) was_used = true;
    usage.use(queue, *this);
  }
  void wait_on_host();

  /// Whether the host can read and write it at the buffer's address.
  bool is_on_host() const { return kind != MemoryKind::device || context->backend.traits.runs_on_host; }

  const Lease context;  ///< Empty for ordinary host memory.
  Usage own_usage;
  Usage& usage;
  /// The stream of the library that owns the memory: operations that name none go there.
  Ref<Timeline> home;
  std::ptrdiff_t device_offset = 0;  ///< From a buffer's address to the one that kernels use.
  const MemoryKind kind;
  /// A library uses it on a stream that we cannot follow, so its free waits for the whole context.
  std::atomic<bool> escaped{false};
  std::atomic<bool> was_used{false};
  std::atomic<Access> own_access{Access::read_write};  ///< Of its own device; virtual memory can change it.
  bool shareable = false;                              ///< With another process.
};

/// Memory whose free is not ordered by a stream.
template <class Free>
Ref<Allocation> make_allocation(const Lease& context, MemoryKind kind, const char* what, Free free) {
  struct Freed final : Allocation {
    Freed(const Lease& context, MemoryKind kind, const char* what, Free free)
        : Allocation(context, kind), what(what), free(std::move(free)) {}
    bool dispose() noexcept override {
      return release_when_idle(*context, usage, what, [&] {
        if (escaped) context->check(context->driver.drain_context());
        context->check(free(context->driver));
      });
    }
    const char* what;
    Free free;
    Counted<HandleKind::buffer> counted;
  };
  return new Freed(context, kind, what, std::move(free));
}

/// From `pool`, or the context's own if that is null. Call it in a Scope of the queue's context.
Ref<Allocation> allocate_pooled(const Queue& queue, MemoryPool* pool, std::size_t size, Address& address);

/// Device memory of that layout, whose address is an offset, for work on `queue`. The context may be closed.
Buffer device_scratch(const Queue& queue, Layout layout);

/// Gets memory that has just been pinned ready for kernels and copies. In a Scope of its context.
void set_up_pinned(Allocation& memory, Address host);

/// After running out of memory: gives back what is idle or about to be freed. In a Scope of `context`.
void reclaim_memory(ContextImpl& context, MemoryPool* pool);

/// Tries `allocate` once more after `reclaim_memory`, and throws if that fails too.
template <class Allocate>
void allocate_or_reclaim(ContextImpl& context, MemoryPool* pool, std::size_t size, Allocate&& allocate) {
  Status status = allocate();
  if (status.code == code::out_of_memory) {
    reclaim_memory(context, pool);
    status = allocate();
  }
  if (!status.ok()) context.fail(status, text("allocating ", size, " bytes on ", context.device.label()));
}

struct BufferAccess {
  /// Checks the layout, and fills in its strides if they are left out.
  static Buffer make(Ref<Allocation> memory, Layout layout, bool read_only = false);
  /// For a shape whose `nbytes` have been counted and are not 0. Writes each field once, in place.
  static Buffer make_dense(Ref<Allocation> memory, Address address, const Dims& shape, DType dtype,
                           std::size_t nbytes) {
    Buffer buffer;
    buffer.memory_ = std::move(memory);
    buffer.nbytes_ = nbytes;
    Layout& layout = buffer.layout_;
    layout.address = address;
    layout.dtype = dtype;
    for (const std::int64_t size : shape) {
      layout.shape.push_back(size);
      layout.strides.push_back(dtype.size);
    }
    for (std::size_t axis = shape.size(); axis-- > 1;)
      layout.strides[axis - 1] = layout.strides[axis] * shape[axis];
    return buffer;
  }
  static const Layout& layout(const Buffer& buffer) { return buffer.layout_; }
  static Allocation& memory(const Buffer& buffer) {
    if (!buffer.memory_) Buffer::refuse_closed();
    return static_cast<Allocation&>(*buffer.memory_);
  }
};

inline Allocation& memory_of(const Buffer& buffer) { return BufferAccess::memory(buffer); }
inline const Layout& layout_of(const Buffer& buffer) { return BufferAccess::layout(buffer); }

/// The queue of an operation on `memory`: the given stream, else its home, else its default stream.
Queue queue_for(const StreamRef& stream, const Allocation& memory);

[[noreturn]] void refuse_stream(const Queue& queue, const ContextImpl& of_memory);

void require_readable(const Allocation& memory);
/// Throws unless every element of the buffer is one of its own that may be written.
void require_writable(const Buffer& buffer);

}  // namespace oro
