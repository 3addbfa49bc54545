// Where memory comes from: one interface, with each kind of memory behind it.
#pragma once

#include "memory/allocation.hpp"

namespace oro {

class MemoryResource {
 public:
  virtual ~MemoryResource() = default;

  /// At least `size` bytes, which is not 0, at the start of the result's extent, and ready for work on
  /// `queue`. Call it in a Scope of the queue's context. The result frees itself.
  virtual Ref<Allocation> allocate(const Queue& queue, std::size_t size) = 0;
};

/// One whose two halves can be had apart, so that a cache can keep a block between them.
class BlockResource : public MemoryResource {
 public:
  Ref<Allocation> allocate(const Queue& queue, std::size_t size) override;

  virtual Address acquire(const Queue& queue, std::size_t size) = 0;
  /// The result frees the block after the work on `busy_on`, if any.
  virtual Ref<Allocation> own(const Lease& context, Extent block, Ref<Timeline> busy_on) = 0;
  /// Whether a new block is ready on the queue alone.
  virtual bool is_stream_ordered() const { return false; }
};

/// Device memory straight from the driver, whose free waits for its work.
struct PlainResource final : BlockResource {
  Address acquire(const Queue& queue, std::size_t size) override;
  Ref<Allocation> own(const Lease& context, Extent block, Ref<Timeline> busy_on) override;
};

/// The same, in rows of `width` bytes that the driver pads to `pitch`.
struct PitchedResource final : MemoryResource {
  explicit PitchedResource(std::size_t width) : width(width) {}
  Ref<Allocation> allocate(const Queue& queue, std::size_t size) override;

  const std::size_t width;
  std::size_t pitch = 0;
};

/// Stream-ordered device memory from `pool`, or from the context's own if that is null.
struct PoolResource final : BlockResource {
  explicit PoolResource(MemoryPool* pool) : pool(pool) {}
  Ref<Allocation> allocate(const Queue& queue, std::size_t size) override;
  Address acquire(const Queue& queue, std::size_t size) override;
  Ref<Allocation> own(const Lease& context, Extent block, Ref<Timeline> busy_on) override;
  bool is_stream_ordered() const override { return true; }

  MemoryPool* const pool;
};

struct PinnedResource final : BlockResource {
  explicit PinnedResource(backends::PinnedFlags flags) : flags(flags) {}
  Ref<Allocation> allocate(const Queue& queue, std::size_t size) override;
  Address acquire(const Queue& queue, std::size_t size) override;
  Ref<Allocation> own(const Lease& context, Extent block, Ref<Timeline> busy_on) override;

  const backends::PinnedFlags flags;
};

struct ManagedResource final : MemoryResource {
  explicit ManagedResource(Attach attach) : attach(attach) {}
  Ref<Allocation> allocate(const Queue& queue, std::size_t size) override;

  const Attach attach;
};

/// Addresses with no memory behind them yet, for VirtualMemory.
struct VirtualResource final : MemoryResource {
  Ref<Allocation> allocate(const Queue& queue, std::size_t size) override;
};

/// Counts device memory that is no cache's in `memory_stats`.
inline Ref<Allocation> tallied(Ref<Allocation> memory) {
  memory->tally(Allocation::Tallied::as_used_and_reserved);
  return memory;
}

/// Drivers round sizes up, and are not all careful of overflow. No machine has so much memory.
void require_addressable(ContextImpl& context, std::size_t count, std::size_t bytes_each);

/// Gets memory that has just been pinned ready for kernels and copies. In a Scope of its context.
void set_up_pinned(Allocation& memory);

}  // namespace oro
