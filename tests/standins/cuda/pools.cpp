// Memory pools and stream-ordered allocation.
#include <algorithm>

#include "capture.hpp"
#include "memory.hpp"

namespace cuda_standin {
namespace {

constexpr std::size_t pool_granule = 2 << 20;

struct Pools {
  std::set<Pool*> live;
};

std::shared_ptr<Pool> new_pool(const char* kind, int ordinal) {
  auto pool = create<Pool>(kind, nullptr);
  pool->ordinal = ordinal;
  pool->access[ordinal] = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  the<Pools>().live.insert(pool.get());
  return pool;
}

std::shared_ptr<Pool> default_pool(int ordinal) {
  auto& pool = device(ordinal).default_pool;
  if (!pool) pool = new_pool(nullptr, ordinal);
  return pool;
}

void allocate(CUdeviceptr* out, std::size_t size, const std::shared_ptr<Pool>& pool,
              const std::shared_ptr<Stream>& stream) {
  output(out) = 0;
  current_context();
  stream->context->require_healthy();
  check_capture_allows_work(*stream);
  if (!stream->capture) refuse_if_unsafe_for_capture();
  if (size == 0) return;

  Device& owner = device(pool->ordinal);
  require(size <= owner.capacity, CUDA_ERROR_OUT_OF_MEMORY);
  const std::uint64_t reserved = std::max(pool->reserved, round_up(pool->used + size, pool_granule));
  owner.charge(reserved - pool->reserved);
  pool->reserved = reserved;
  pool->reserved_peak = std::max(pool->reserved_peak, reserved);
  const auto allocation = allocate_on_device(MemoryKind::pooled, nullptr, pool->ordinal, size);
  pool->used += size;
  pool->used_peak = std::max(pool->used_peak, pool->used);
  allocation->pool = pool;
  allocation->capture = stream->capture;
  allocation->usable = false;
  allocation->give_back = [pool, size] {
    pool->used -= size;
    if (!pool->alive) pool->trim(0);
  };
  *out = allocation->device_base;

  Work work;
  work.run = [allocation](const Stream&) { allocation->usable = true; };
  submit(stream, std::move(work));
}

std::uint64_t& counter_of(Pool& pool, CUmemPool_attribute attribute) {
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      return pool.threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
      return pool.reserved;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      return pool.reserved_peak;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      return pool.used;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      return pool.used_peak;
    default:
      throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

}  // namespace

void Pool::trim(std::uint64_t keep) {
  if (keep >= reserved) return;
  const std::uint64_t kept = round_up(std::max(keep, used), pool_granule);
  device(ordinal).used -= reserved - kept;
  reserved = kept;
}

void Pool::on_destroy() {
  the<Pools>().live.erase(this);
  trim(0);
}

void shrink_pools(int ordinal) {
  for (Pool* pool : the<Pools>().live) {
    if (pool->ordinal == ordinal) pool->trim(pool->threshold);
  }
}

}  // namespace cuda_standin

using namespace cuda_standin;

CUresult cuMemPoolCreate(CUmemoryPool* out, const CUmemPoolProps* properties) {
  return serve(__func__, [&] {
    require(out && properties && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
    require(std::all_of(std::begin(properties->reserved), std::end(properties->reserved),
                        [](unsigned char byte) { return byte == 0; }));
    *out = as<CUmemoryPool>(new_pool("pool", ordinal_of(properties->location))->handle);
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool handle) {
  return serve(__func__, [&] {
    const auto pool = find<Pool>(handle);
    require(pool != device(pool->ordinal).default_pool);
    destroy(*pool);
  });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* out) {
  return serve(__func__,
               [&] { output(static_cast<cuuint64_t*>(out)) = counter_of(*find<Pool>(handle), attribute); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  return serve(__func__, [&] {
    const auto pool = find<Pool>(handle);
    const cuuint64_t number = output(static_cast<cuuint64_t*>(value));
    if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
      pool->threshold = number;
      return;
    }
    // A peak can only be reset, which brings it down to the present figure.
    const bool of_use = attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH;
    require(number == 0 && (of_use || attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH));
    counter_of(*pool, attribute) = of_use ? pool->used : pool->reserved;
  });
}

CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc* list, size_t count) {
  return serve(__func__, [&] {
    const auto pool = find<Pool>(handle);
    require(list != nullptr);
    for (const CUmemAccessDesc* entry = list; entry != list + count; ++entry) {
      const int ordinal = ordinal_of(entry->location);
      const bool granted = entry->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
      require(granted || entry->flags == CU_MEM_ACCESS_FLAGS_PROT_NONE);
      require(ordinal == pool->ordinal ? granted : !granted || the<Devices>().peer_capable,
              CUDA_ERROR_INVALID_DEVICE);
      pool->access[ordinal] = entry->flags;
    }
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t keep) {
  return serve(__func__, [&] { find<Pool>(handle)->trim(keep); });
}

CUresult cuMemAllocAsync(CUdeviceptr* out, size_t size, CUstream handle) {
  return serve(__func__, [&] {
    const auto stream = find_stream(handle);
    allocate(out, size, default_pool(stream->context->ordinal), stream);
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* out, size_t size, CUmemoryPool pool, CUstream stream) {
  return serve(__func__, [&] { allocate(out, size, find<Pool>(pool), find_stream(stream)); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return serve(__func__, [&] {
    if (address == 0) return;
    const auto allocation = allocation_to_free(address, {MemoryKind::pooled, MemoryKind::device});
    const auto stream = find_stream(handle);
    stream->context->require_healthy();
    check_capture_allows_work(*stream);
    if (stream->capture) {
      require(allocation->capture.lock() == stream->capture);
      allocation->free_is_queued = true;
      stream->capture->recording.scratch.push_back(allocation);
      return;
    }
    refuse_if_unsafe_for_capture();
    allocation->free_is_queued = true;
    Work work;
    work.run = [allocation](const Stream&) { destroy(*allocation); };
    submit(stream, std::move(work));
  });
}
