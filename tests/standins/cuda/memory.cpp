// The address map, and plain, pinned, managed and registered memory.
#include "memory.hpp"

#include "capture.hpp"

namespace cuda_standin {
namespace {

constexpr std::size_t pitch_alignment = 512;

struct AddressMap {
  std::map<std::uint64_t, std::shared_ptr<Allocation>> by_base;
};

const char* kind_name(MemoryKind type) {
  constexpr std::array<const char*, 8> names = {
      "device_memory",     "pool_memory",     "pinned_memory", "managed_memory",
      "registered_memory", "imported_memory", "mapping",       nullptr};
  return names.at(static_cast<std::size_t>(type));
}

std::shared_ptr<Context> context_for_allocating(const void* out, std::size_t size) {
  auto context = current_context();
  require(out && size > 0);
  refuse_if_unsafe_for_capture();
  return context;
}

void allocate_plain(CUdeviceptr* out, std::size_t size) {
  const auto context = context_for_allocating(out, size);
  Device& owner = device(context->ordinal);
  require(size <= owner.available(), CUDA_ERROR_OUT_OF_MEMORY);
  const auto allocation = allocate_on_device(MemoryKind::device, context, context->ordinal, size);
  owner.charge(size);
  allocation->give_back = [&owner, size] { owner.used -= size; };
  *out = allocation->device_base;
}

std::uint64_t allocate_on_host(const void* out, MemoryKind type, std::size_t size, bool own_device_address) {
  constexpr std::size_t host_memory = std::size_t{64} << 30;
  const auto context = context_for_allocating(out, size);
  require(size <= host_memory, CUDA_ERROR_OUT_OF_MEMORY);
  const auto pages = dirty_pages(size);
  const auto host_base = as<std::uint64_t>(pages->data());
  const std::uint64_t device_base = own_device_address ? take_device_addresses(size) : host_base;
  const auto allocation = new_allocation(type, context, context->ordinal, size);
  allocation->pages = pages;
  allocation->bytes = pages->data();
  allocation->host_base = host_base;
  allocation->device_base = device_base;
  publish(allocation);
  return host_base;
}

void free_after_waiting(std::uint64_t address, const std::set<MemoryKind>& types) {
  if (address == 0) return void(current_context());
  const auto allocation = allocation_to_free(address, types);
  refuse_if_unsafe_for_capture();
  if (allocation->context) wait_for_context(*allocation->context);  // Pool memory has none, and no wait.
  destroy(*allocation);
}

}  // namespace

void Allocation::on_destroy() {
  auto& by_base = the<AddressMap>().by_base;
  by_base.erase(device_base);
  by_base.erase(host_base);
  if (type != MemoryKind::mapping && device_base != host_base) {
    return_device_addresses(device_base - device_base % pitch_alignment);
  }
  if (give_back) give_back();
  give_back = nullptr;
  pages = nullptr;
}

std::string Allocation::describe() const {
  return std::string(kind ? kind : "variable") + " " + hex(device_base) + " of " + std::to_string(size) +
         " bytes";
}

std::size_t Allocation::offset_of(std::uint64_t address) const {
  return address - (has_device_address(address) ? device_base : host_base);
}

CUmemAccess_flags Allocation::access_from(const Context& from) const {
  if (pool || type == MemoryKind::mapping) {
    const AccessMap& granted = pool ? pool->access : access;
    return granted.count(from.ordinal) ? granted.at(from.ordinal) : CU_MEM_ACCESS_FLAGS_PROT_NONE;
  }
  if (!host_base && context.get() != &from && !from.peers.count(context->id))
    return CU_MEM_ACCESS_FLAGS_PROT_NONE;
  return read_only ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

std::shared_ptr<Allocation> new_allocation(MemoryKind type, std::shared_ptr<Context> context, int ordinal,
                                           std::size_t size) {
  auto allocation = create<Allocation>(kind_name(type), std::move(context));
  allocation->type = type;
  allocation->ordinal = ordinal;
  allocation->size = size;
  return allocation;
}

void publish(const std::shared_ptr<Allocation>& allocation) {
  the<AddressMap>().by_base[allocation->device_base] = allocation;
  if (allocation->host_base) the<AddressMap>().by_base[allocation->host_base] = allocation;
}

std::shared_ptr<Allocation> allocate_on_device(MemoryKind type, std::shared_ptr<Context> context, int ordinal,
                                               std::size_t size) {
  const auto pages = dirty_pages(size);
  const std::uint64_t base = take_device_addresses(size);
  auto allocation = new_allocation(type, std::move(context), ordinal, size);
  allocation->pages = pages;
  allocation->bytes = pages->data();
  allocation->device_base = base;
  publish(allocation);
  return allocation;
}

std::shared_ptr<Allocation> allocation_at(std::uint64_t address) {
  const auto& by_base = the<AddressMap>().by_base;
  const auto next = by_base.upper_bound(address);
  if (next == by_base.begin()) return nullptr;
  const auto& [base, allocation] = *std::prev(next);
  return address - base < allocation->size ? allocation : nullptr;
}

std::shared_ptr<Allocation> allocation_to_free(std::uint64_t address, const std::set<MemoryKind>& types) {
  auto allocation = allocation_at(address);
  if (!allocation || !types.count(allocation->type) || allocation->free_is_queued ||
      address != (allocation->host_base ? allocation->host_base : allocation->device_base)) {
    violation(std::string(current_call()) + ": double or invalid free of " + hex(address));
    throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
  check_freeing_context(*allocation);
  return allocation;
}

char* resolve(std::uint64_t address, std::size_t size, Side side, Uses& uses) {
  const auto first = allocation_at(address);
  if (!first) {
    require(side != Side::device && !is_device_address(address) && is_mapped(as<void*>(address), size));
    return as<char*>(address);
  }
  require(side != Side::device || first->has_device_address(address));
  require(side != Side::host || address - first->host_base < first->size);
  // Only the mappings of one reservation may be crossed.
  std::size_t covered = 0;
  for (auto part = first; covered < size; part = allocation_at(address + covered)) {
    require(part && (part == first || (first->range_base && part->range_base == first->range_base)));
    require(part->type != MemoryKind::mapping || !part->access.empty());
    covered += part->size - part->offset_of(address + covered);
    uses.push_back(part);
  }
  return first->bytes + first->offset_of(address);
}

}  // namespace cuda_standin

using namespace cuda_standin;

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  return serve(__func__, [&] {
    const Device& owner = device(current_context()->ordinal);
    if (free) *free = owner.available();
    if (total) *total = owner.capacity;
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr* out, size_t size) {
  return serve(__func__, [&] { allocate_plain(out, size); });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* out, size_t* pitch, size_t width, size_t rows,
                            unsigned element_size) {
  return serve(__func__, [&] {
    require(element_size == 4 || element_size == 8 || element_size == 16);
    output(pitch) = round_up(width, pitch_alignment);
    std::size_t size = 0;
    require(!__builtin_mul_overflow(*pitch, rows, &size), CUDA_ERROR_OUT_OF_MEMORY);
    allocate_plain(out, size);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* out, size_t size, unsigned flags) {
  return serve(__func__, [&] {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    const std::uint64_t address = allocate_on_host(out, MemoryKind::managed, size, false);
    allocation_at(address)->advice[0] = {};
    *out = address;
  });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return serve(__func__, [&] {
    free_after_waiting(address, {MemoryKind::device, MemoryKind::managed, MemoryKind::pooled});
  });
}

CUresult cuMemHostAlloc(void** out, size_t size, unsigned flags) {
  return serve(__func__, [&] {
    require(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
    *out = as<void*>(allocate_on_host(out, MemoryKind::pinned, size, flags & CU_MEMHOSTALLOC_WRITECOMBINED));
  });
}

CUresult cuMemFreeHost(void* address) {
  return serve(__func__, [&] { free_after_waiting(as<std::uint64_t>(address), {MemoryKind::pinned}); });
}

CUresult cuMemHostRegister_v2(void* host, size_t size, unsigned flags) {
  return serve(__func__, [&] {
    const auto context = context_for_allocating(host, size);
    const auto base = as<std::uint64_t>(host);
    require(flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY && !is_device_address(base) && is_mapped(host, size));
    const auto& by_base = the<AddressMap>().by_base;
    auto overlap = allocation_at(base);
    const auto next = by_base.lower_bound(base);
    if (!overlap && next != by_base.end() && next->first - base < size) overlap = next->second;
    require(!overlap || overlap->type == MemoryKind::registered);
    require(!overlap, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);

    const std::size_t misalignment = base % pitch_alignment;  // The device address shares it.
    const std::uint64_t device_base = take_device_addresses(size + misalignment) + misalignment;
    const auto allocation = new_allocation(MemoryKind::registered, context, context->ordinal, size);
    allocation->bytes = static_cast<char*>(host);
    allocation->host_base = base;
    allocation->device_base = device_base;
    allocation->read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY;
    publish(allocation);
  });
}

CUresult cuMemHostUnregister(void* host) {
  return serve(__func__, [&] {
    const auto address = as<std::uint64_t>(host);
    if (!allocation_at(address)) {
      violation("cuMemHostUnregister: double or invalid free of " + hex(address));
      throw Failure{CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED};
    }
    const auto allocation = allocation_to_free(address, {MemoryKind::registered});
    refuse_if_unsafe_for_capture();
    destroy(*allocation);
  });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* out, void* host, unsigned flags) {
  return serve(__func__, [&] {
    current_context();
    const auto address = as<std::uint64_t>(host);
    const auto allocation = allocation_at(address);
    require(flags == 0 && allocation && address - allocation->host_base < allocation->size);
    output(out) = allocation->device_base + allocation->offset_of(address);
  });
}
