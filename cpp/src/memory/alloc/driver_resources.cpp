// The kinds of memory that take one driver call to allocate, and one to free.
#include "context/completion_flag.hpp"
#include "memory/alloc/cache.hpp"
#include "memory/alloc/pool.hpp"
#include "memory/alloc/resource.hpp"

namespace oro {
namespace {

Ref<Allocation> owning_plain(const Lease& context, MemoryKind kind, Address address, std::size_t size) {
  auto memory = make_allocation(context, kind, {address, address + size}, "device memory",
                                [address](Driver& driver) { return driver.free(address); });
  memory->shareable = kind == MemoryKind::device;
  return memory;
}

}  // namespace

void require_addressable(ContextImpl& context, std::size_t count, std::size_t bytes_each) {
  constexpr std::size_t most_bytes = std::size_t{1} << 56;
  if (count <= most_bytes / bytes_each) return;
  context.fail({code::out_of_memory, "the allocation"}, text("allocating more than ", most_bytes, " bytes"));
}

void set_up_pinned(Allocation& memory) {
  const Address host = memory.extent.begin;
  Address device = 0;
  memory.context->check(memory.context->driver.mapped_address(host, device));
  memory.device_offset = static_cast<std::ptrdiff_t>(device - host);
  CompletionFlag::install(*memory.context);
}

Ref<Allocation> BlockResource::allocate(const Queue& queue, std::size_t size) {
  const Address address = acquire(queue, size);
  return own(queue.context, {address, address + size}, is_stream_ordered() ? queue.timeline : nullptr);
}

Address PlainResource::acquire(const Queue& queue, std::size_t size) {
  ContextImpl& context = *queue.context;
  Address address = 0;
  allocate_or_reclaim(context, nullptr, size, [&] { return context.driver.allocate(size, address); });
  return address;
}

Ref<Allocation> PlainResource::own(const Lease& context, Extent block, Ref<Timeline> busy_on) {
  auto memory = owning_plain(context, MemoryKind::device, block.begin, block.size());
  memory->usage.inherit(busy_on);
  return memory;
}

Ref<Allocation> PitchedResource::allocate(const Queue& queue, std::size_t size) {
  ContextImpl& context = *queue.context;
  constexpr std::size_t most_padding = 1024;
  const std::size_t rows = size / width;
  require_addressable(context, rows, width + most_padding);
  Address address = 0;
  allocate_or_reclaim(context, nullptr, size,
                      [&] { return context.driver.allocate_pitched(width, rows, address, pitch); });
  return owning_plain(queue.context, MemoryKind::device, address, pitch * rows);
}

Ref<Allocation> PinnedResource::allocate(const Queue& queue, std::size_t size) {
  auto memory = BlockResource::allocate(queue, size);
  set_up_pinned(*memory);
  return memory;
}

Address PinnedResource::acquire(const Queue& queue, std::size_t size) {
  ContextImpl& context = *queue.context;
  Address address = 0;
  Status status = context.driver.allocate_pinned(size, flags, address);
  const Cache* cache = Cache::of_pinned(context);
  if (status.code == code::out_of_memory && cache && cache->has_idle_blocks()) {
    reclaim_memory(context, nullptr);
    status = context.driver.allocate_pinned(size, flags, address);
  }
  if (!status.ok()) context.fail(status, text("allocating ", size, " bytes of pinned memory"));
  return address;
}

Ref<Allocation> PinnedResource::own(const Lease& context, Extent block, Ref<Timeline> busy_on) {
  auto memory =
      make_allocation(context, MemoryKind::pinned, block, "pinned memory",
                      [address = block.begin](Driver& driver) { return driver.free_pinned(address); });
  memory->usage.inherit(busy_on);
  return memory;
}

Ref<Allocation> ManagedResource::allocate(const Queue& queue, std::size_t size) {
  ContextImpl& context = *queue.context;
  context.device.require(Feature::managed_memory);
  Address address = 0;
  allocate_or_reclaim(context, nullptr, size,
                      [&] { return context.driver.allocate_managed(size, attach, address); });
  return owning_plain(queue.context, MemoryKind::managed, address, size);
}

}  // namespace oro
