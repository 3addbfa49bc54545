// Allocating memory, describing it, and sharing it with another process.
#include "memory.hpp"

#include <algorithm>

#include "managed.hpp"
#include "reach.hpp"

namespace hsa_standin {
namespace {

/// The sizes of the ranges of host memory that have been pinned. They may overlap.
struct LockedMemory {
  std::multimap<const void*, std::size_t> sizes;
};

const Allocation* allocation_at(const void* address) {
  const auto* entry = last_at_or_before(the<Allocations>().by_base, static_cast<const char*>(address));
  return entry && address < entry->first + entry->second.pages->size() ? &entry->second : nullptr;
}

void* add_allocation(Allocation allocation) {
  char* base = allocation.pages->data();
  the<Allocations>().by_base.emplace(base, std::move(allocation));
  return base;
}

void remove_allocation(void* base) {
  if (!base) return;
  const auto removed = the<Allocations>().by_base.extract(static_cast<char*>(base));
  if (!removed) complain("free of memory that is not allocated");
  require(!removed.empty());
  forget_managed_range(base, removed.mapped().pages->size());
}

}  // namespace

Charge::Charge(Agent& agent, std::size_t size) : agent_(agent), size_(size) {
  require(size <= agent.memory_size - agent.memory_used, HSA_STATUS_ERROR_OUT_OF_RESOURCES);
  agent.memory_used += size;
}

MaybeRegion allocated_region(std::uint64_t address) {
  const Allocation* found = allocation_at(as<const void*>(address));
  return found ? region_if_it_holds(address, found->pages->data(), found->pages->size()) : std::nullopt;
}

MaybeRegion locked_region(std::uint64_t address) {
  const auto& sizes = the<LockedMemory>().sizes;
  for (auto range = std::make_reverse_iterator(sizes.upper_bound(as<void*>(address))); range != sizes.rend();
       ++range) {
    const MaybeRegion region = region_if_it_holds(address, range->first, range->second);
    if (region && is_mapped(range->first, range->second)) return region;
  }
  return std::nullopt;
}

void copy_bytes(void* to, const void* from, std::size_t size) {
  if (!is_mapped(to, size) || !is_mapped(from, size)) return complain("a copy touches freed memory");
  std::memmove(to, from, size);
}

}  // namespace hsa_standin

using namespace hsa_standin;

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t handle, size_t size, uint32_t, void** out) {
  return serve([&] {
    require(size > 0);
    const MemoryPool& pool = pool_of(handle);
    auto charge = std::make_unique<Charge>(*pool.owner, size);
    *out = add_allocation({dirty_pages(size), &pool, std::move(charge)});
  });
}

hsa_status_t hsa_amd_memory_pool_free(void* base) {
  return serve([&] { remove_allocation(base); });
}

hsa_status_t hsa_amd_memory_lock_to_pool(void* host, size_t size, hsa_agent_t*, int, hsa_amd_memory_pool_t,
                                         uint32_t, void** out) {
  return serve([&] {
    require(is_mapped(host, size), HSA_STATUS_ERROR);
    the<LockedMemory>().sizes.emplace(host, size);
    *out = host;
  });
}

hsa_status_t hsa_amd_memory_unlock(void* host) {
  return serve([&] {
    // Which of several ranges with this start is meant cannot be told, so the longest stays.
    auto& sizes = the<LockedMemory>().sizes;
    const auto [first, end] = sizes.equal_range(host);
    require(first != end);
    sizes.erase(std::min_element(first, end));
  });
}

hsa_status_t hsa_amd_pointer_info(const void* address, hsa_amd_pointer_info_t* out, void* (*)(size_t),
                                  uint32_t* agent_count, hsa_agent_t**) {
  return serve([&] {
    if (agent_count) *agent_count = 0;
    out->type = HSA_EXT_POINTER_TYPE_UNKNOWN;
    const Allocation* allocation = allocation_at(address);
    if (!allocation) return;
    out->type = allocation->charge ? HSA_EXT_POINTER_TYPE_HSA : HSA_EXT_POINTER_TYPE_IPC;
    out->agentBaseAddress = out->hostBaseAddress = allocation->pages->data();
    out->sizeInBytes = allocation->pages->size();
    out->agentOwner = allocation->pool->owner->handle();
    out->global_flags = allocation->pool->flags;
  });
}

hsa_status_t hsa_amd_ipc_memory_create(void* base, size_t, hsa_amd_ipc_memory_t* out) {
  static_assert(sizeof(PagesTicket) <= sizeof *out);
  return serve([&] {
    const Allocation* allocation = allocation_at(base);
    require(allocation && allocation->pages->data() == base);
    *out = {};
    answer<PagesTicket>(out, allocation->pages->share());
  });
}

hsa_status_t hsa_amd_ipc_memory_attach(const hsa_amd_ipc_memory_t* handle, size_t, uint32_t agent_count,
                                       const hsa_agent_t* agents, void** out) {
  return serve([&] {
    PagesTicket ticket{};
    std::memcpy(&ticket, handle, sizeof ticket);
    const auto pages = Pages::open_shared(ticket);
    require(pages != nullptr);
    const Agent& owner = agent_count ? agent_of(agents[0]) : the<Agents>().list.back();
    *out = add_allocation({pages, &owner.pools.front(), nullptr});
  });
}

hsa_status_t hsa_amd_ipc_memory_detach(void* base) {
  return serve([&] { remove_allocation(base); });
}
