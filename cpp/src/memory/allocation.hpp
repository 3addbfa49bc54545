// The memory behind buffers, and the core's way into a Buffer.
#pragma once

#include "memory/aliases.hpp"
#include "orochi_py/memory.hpp"
#include "runtime/disposal.hpp"
#include "stream/usage.hpp"
#include "types/layout.hpp"

namespace oro {

/// The memory that a buffer and its views share, and the work that is queued on it.
struct Allocation : Object {
  Allocation(Lease context, MemoryKind kind, Extent extent = {}, Ref<Timeline> ready_on = {})
      : context(std::move(context)),
        own_usage(std::move(ready_on)),
        usage(own_usage),
        extent(extent),
        kind(kind) {
    // Host code reaches such memory without telling us.
    if (kind != MemoryKind::device) set(may_have_aliases);
  }
  /// Device memory whose work is tracked together with that of something else.
  Allocation(Lease context, Usage& shared)
      : context(std::move(context)), usage(shared), kind(MemoryKind::device) {}
  ~Allocation() override;

  /// Call before queueing work on the memory, with the queue's context current. Keep `queue` until then.
  void use(const Queue& queue, Access needs = Access::read_write) {
    // The queue's own context has been checked by entering it.
    if (context && context.get() != queue.context.get() && context->ask_if_lost()) context->refuse_lost();
    if (!was_used.load(std::memory_order_relaxed)) was_used = true;
    usage.use(queue, *this);
    if (flags_.load(std::memory_order_relaxed) != 0 || queue.timeline->has_capture()) admit(queue, needs);
  }
  /// Whether `use` would do nothing, on a stream that is not being captured. Then any access is allowed too.
  bool is_in_order(const Timeline* timeline, bool chosen) const {
    if (!was_used.load(std::memory_order_relaxed) || !usage.is_in_order(timeline, chosen)) return false;
    const std::uint8_t flags = flags_.load(std::memory_order_relaxed);
    return flags == 0 || (flags == (may_have_aliases | holds_record) &&
                          aliases::is_in_order(extent, timeline, chosen, aliases::Keeper::holder));
  }
  /// The part of `use` that goes beyond the Usage. A graph's launch repeats it.
  void admit(const Queue& queue, Access needs);

  /// From now on, work on the same bytes through other objects is ordered with ours, and holds up the free.
  void note_alias();

  // These three cover its aliases too.
  void wait_on_host();
  /// Whether no stream has held work on it.
  bool is_idle() { return usage.is_idle() && !(has(may_have_aliases) && aliases::has_record(extent)); }
  /// Every stream that may still hold work.
  std::vector<Ref<Timeline>> timelines();

  /// Counts it in `memory_stats` for as long as it lasts. A cache counts what it reserves by itself.
  enum class Tallied : std::uint8_t { no, as_used, as_used_and_reserved };
  void tally(Tallied how);

  /// What keeps another library's memory alive; null for ours.
  virtual const Owner* owner() const { return nullptr; }
  /// Whether something but this keeps that too.
  virtual bool shares_owner() const { return false; }

  /// Whether the host can read and write it at the buffer's address.
  bool is_on_host() const { return kind != MemoryKind::device || context->backend.traits.runs_on_host; }

  const Lease context;  ///< Empty for ordinary host memory.
  Usage own_usage;
  Usage& usage;
  /// The stream of the library that owns the memory: operations that name none go there.
  Ref<Timeline> home;
  std::ptrdiff_t device_offset = 0;  ///< From a buffer's address to the one that kernels use.
  const Extent extent;
  const MemoryKind kind;
  /// A library uses it on a stream that we cannot follow, so its free waits for the whole context.
  std::atomic<bool> escaped{false};
  std::atomic<bool> was_used{false};
  std::atomic<bool> was_shown{false};                  ///< The host's code has had its address.
  std::atomic<Access> own_access{Access::read_write};  ///< Of its own device; virtual memory can change it.
  bool is_virtual = false;
  bool shareable = false;  ///< With another process.

 protected:
  enum Flag : std::uint8_t {
    may_have_aliases = 1,
    holds_record = 2,   ///< It has called aliases::hold.
    may_be_denied = 4,  ///< Each use goes through `claim_access`.
  };
  bool has(Flag flag) const { return (flags_.load(std::memory_order_acquire) & flag) != 0; }
  /// For constructors.
  void set(Flag flag) {
    flags_.store(flags_.load(std::memory_order_relaxed) | flag, std::memory_order_relaxed);
  }

  /// Throws unless the access is allowed, and then keeps it so until the work has been queued.
  virtual void claim_access(const Queue& /*queue*/, Access /*needs*/) {}

  /// In a Scope of the context. After this, `usage` knows of all the work that the free must come after.
  void prepare_for_free();

  /// The release path of memory whose free is not ordered by a stream. False if it must be tried again.
  template <class Free>
  bool free_when_idle(const char* what, Free&& free) noexcept {
    bool is_ready = true;
    release_in(*context, what, [&] {
      is_ready = false;
      try {
        prepare_for_free();
      } catch (const host::Interrupted&) {
        return;
      } catch (const DriverError&) {  // NOLINT(bugprone-empty-catch): the free meets it too, and reports it.
      }
      is_ready = true;
    });
    return (is_ready || context->lost) && release_when_idle(*context, usage, what, free);
  }

 private:
  void hold_record();
  void add_to_tally(std::int64_t bytes);

  Tallied tallied_ = Tallied::no;
  std::atomic<std::uint8_t> flags_{0};
};

/// Memory whose free is not ordered by a stream.
template <class Free>
Ref<Allocation> make_allocation(const Lease& context, MemoryKind kind, Extent extent, const char* what,
                                Free free) {
  struct Freed final : Allocation {
    Freed(const Lease& context, MemoryKind kind, Extent extent, const char* what, Free free)
        : Allocation(context, kind, extent), what(what), free(std::move(free)) {}
    bool dispose() noexcept override {
      return free_when_idle(what, [&] { context->check(free(context->driver)); });
    }
    const char* what;
    Free free;
    Counted<HandleKind::buffer> counted;
  };
  return new Freed(context, kind, extent, what, std::move(free));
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
  static void set_memory(Buffer& buffer, Ref<Allocation> memory) { buffer.memory_ = std::move(memory); }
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
