// Reserved addresses, physical memory, and mappings of one to the other. Only kernels are held to their
// access.
#include "memory.hpp"
#include "reach.hpp"

using namespace hsa_standin;

namespace {

// HIP files a handle among its addresses, with the memory's size. So it must not look like the host's heap.
constexpr std::uint64_t handle_tag = std::uint64_t{1} << 62;

struct PhysicalMemory {
  std::unique_ptr<Charge> charge;
  std::unique_ptr<MemoryFile> file;
};

struct Mapping {
  std::size_t size;
  std::shared_ptr<PhysicalMemory> memory;
  std::map<std::uint64_t, hsa_access_permission_t> access;  ///< By agent.
};

struct VirtualMemory {
  std::map<char*, std::unique_ptr<Pages>> reservations;
  std::map<char*, Mapping> mappings;
};

Pages& reservation_holding(char* address, std::size_t size) {
  const auto& reservations = the<VirtualMemory>().reservations;
  const auto next = reservations.upper_bound(address);
  require(next != reservations.begin());
  Pages& pages = *std::prev(next)->second;
  require(address + size <= pages.data() + pages.size());
  return pages;
}

bool has_mappings(char* address, std::size_t size) {
  const auto& mappings = the<VirtualMemory>().mappings;
  const auto next = mappings.lower_bound(address + size);
  return next != mappings.begin() && std::prev(next)->first + std::prev(next)->second.size > address;
}

/// The starts of the whole mappings that make up a range, which may have no hole.
std::vector<char*> mappings_of(void* address, std::size_t size) {
  const auto& mappings = the<VirtualMemory>().mappings;
  std::vector<char*> starts;
  char* const end = static_cast<char*>(address) + size;
  for (char* at = static_cast<char*>(address); at != end; at += mappings.at(at).size) {
    require(at < end && mappings.count(at) == 1, HSA_STATUS_ERROR_INVALID_ALLOCATION);
    starts.push_back(at);
  }
  return starts;
}

}  // namespace

MaybeRegion hsa_standin::mapped_region(std::uint64_t address, const Agent& agent) {
  const auto* entry = last_at_or_before(the<VirtualMemory>().mappings, as<char*>(address));
  if (!entry) return std::nullopt;
  const auto& [start, mapping] = *entry;
  const auto access = mapping.access.find(agent.handle().handle);
  if (access == mapping.access.end() || access->second == HSA_ACCESS_PERMISSION_NONE) return std::nullopt;
  return region_if_it_holds(address, start, mapping.size, access->second != HSA_ACCESS_PERMISSION_RO);
}

hsa_status_t hsa_amd_vmem_address_reserve(void** out, size_t size, uint64_t, uint64_t flags) {
  constexpr std::uint64_t not_registered = 1;  // Ordinary pages, from which HIP 7 makes managed memory.
  return serve([&] {
    auto pages = flags & not_registered ? std::make_unique<Pages>(size)
                                        : std::make_unique<Pages>(size, Pages::Access::none);
    char* base = pages->data();
    the<VirtualMemory>().reservations[base] = std::move(pages);
    *out = base;
  });
}

extern "C" hsa_status_t hsa_amd_vmem_address_reserve_align(void** out, size_t size, uint64_t address,
                                                           uint64_t, uint64_t flags) {
  return hsa_amd_vmem_address_reserve(out, size, address, flags);
}

hsa_status_t hsa_amd_vmem_address_free(void* address, size_t size) {
  return serve([&] {
    char* base = static_cast<char*>(address);
    require(reservation_holding(base, size).size() == size);
    require(!has_mappings(base, size), HSA_STATUS_ERROR_RESOURCE_FREE);
    the<VirtualMemory>().reservations.erase(base);
  });
}

hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t pool, size_t size, hsa_amd_memory_type_t,
                                        uint64_t, hsa_amd_vmem_alloc_handle_t* out) {
  return serve([&] {
    PhysicalMemory memory{std::make_unique<Charge>(*pool_of(pool).owner, size),
                          std::make_unique<MemoryFile>(size)};
    out->handle =
        as<std::uint64_t>(&(the<Registry<PhysicalMemory>>().add() = std::move(memory))) ^ handle_tag;
  });
}

hsa_status_t hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t memory) {
  return serve([&] { the<Registry<PhysicalMemory>>().remove(memory.handle ^ handle_tag); });
}

hsa_status_t hsa_amd_vmem_map(void* address, size_t size, size_t offset, hsa_amd_vmem_alloc_handle_t handle,
                              uint64_t) {
  return serve([&] {
    char* start = static_cast<char*>(address);
    const auto memory = the<Registry<PhysicalMemory>>().find_or_null(handle.handle ^ handle_tag);
    require(memory && offset == 0 && !has_mappings(start, size));
    Pages& reservation = reservation_holding(start, size);
    reservation.show(memory->file->descriptor(), start - reservation.data(), size);
    the<VirtualMemory>().mappings[start] = {size, memory, {}};
  });
}

hsa_status_t hsa_amd_vmem_unmap(void* address, size_t size) {
  return serve([&] {
    for (char* start : mappings_of(address, size)) the<VirtualMemory>().mappings.erase(start);
    Pages& reservation = reservation_holding(static_cast<char*>(address), size);
    reservation.hide(static_cast<char*>(address) - reservation.data(), size);
  });
}

hsa_status_t hsa_amd_vmem_set_access(void* address, size_t size, const hsa_amd_memory_access_desc_t* list,
                                     size_t count) {
  return serve([&] {
    for (char* start : mappings_of(address, size)) {
      auto& access = the<VirtualMemory>().mappings.at(start).access;
      for (std::size_t i = 0; i < count; ++i) access[list[i].agent_handle.handle] = list[i].permissions;
    }
  });
}

hsa_status_t hsa_amd_vmem_get_access(void* address, hsa_access_permission_t* out, hsa_agent_t agent) {
  return serve([&] {
    char* at = static_cast<char*>(address);
    require(has_mappings(at, 1), HSA_STATUS_ERROR_INVALID_ALLOCATION);
    *out = std::prev(the<VirtualMemory>().mappings.upper_bound(at))->second.access[agent.handle];
  });
}
