// What agents and their memory pools say of themselves. The hardware figures are invented.
#include "agents.hpp"

#include <array>

using namespace hsa_standin;

Agents::Agents() {
  constexpr std::uint32_t coarse = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
  constexpr std::uint32_t fine = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
  constexpr std::uint32_t uncached = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED;
  const int gpus = number_from("HSA_STANDIN_DEVICES", 2);
  for (int ordinal = -1; ordinal < gpus; ++ordinal) {
    Agent& agent = list.emplace_back();
    agent.ordinal = ordinal;
    if (agent.is_gpu())
      agent.memory_size = std::size_t{1 << 20} * number_from("HSA_STANDIN_MEMORY_MIB", 8192);
    const MemoryPool shared_memory{&agent, HSA_AMD_SEGMENT_GROUP, 0};
    const MemoryPool kernel_arguments{&agent, HSA_AMD_SEGMENT_GLOBAL,
                                      fine | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT};
    agent.pools = {{&agent, HSA_AMD_SEGMENT_GLOBAL, coarse},
                   {&agent, HSA_AMD_SEGMENT_GLOBAL, fine},
                   agent.is_gpu() ? shared_memory : kernel_arguments};
    if (!agent.is_gpu()) agent.pools.push_back({&agent, HSA_AMD_SEGMENT_GLOBAL, uncached});
  }
}

namespace {

// Attributes that HIP 7 asks for, and that the headers of 6.3 lack.
constexpr int most_scratch = 0xA116, current_scratch_limit = 0xA117;

/// The data-centre chips, gfx9, have wavefronts of 64 and name two features in their ISA.
bool is_gfx9() { return the<Agents>().architecture.rfind("gfx9", 0) == 0; }

void answer_text(void* out, const std::string& text) { std::memcpy(out, text.c_str(), text.size() + 1); }

void describe_agent(const Agent& agent, int attribute, void* out) {
  using std::uint16_t, std::uint32_t, std::uint64_t;
  const int node = agent.ordinal + 1;
  const std::string& partitions = the<Agents>().partitions;
  switch (attribute) {
    case HSA_AGENT_INFO_NAME:
      return answer_text(out, the<Agents>().architecture);
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
      return answer_text(out, "Stand-in " + the<Agents>().architecture);
    case HSA_AMD_AGENT_INFO_UUID:
      return answer_text(
          out, "GPU-" + std::to_string(1'000'000'000'000'000 + (partitions == "same-uuid" ? 1 : node)));
    case HSA_AGENT_INFO_DEVICE:
      return answer<hsa_device_type_t>(out, agent.is_gpu() ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
    case HSA_AGENT_INFO_PROFILE:
      return answer<hsa_profile_t>(out, HSA_PROFILE_BASE);
    case HSA_AGENT_INFO_VERSION_MAJOR:
    case HSA_AGENT_INFO_VERSION_MINOR:
      return answer<uint16_t>(out, 1);
    case HSA_AGENT_INFO_EXTENSIONS:
      return answer<std::array<char, 128>>(out, std::array<char, 128>{});
    case HSA_AGENT_INFO_WAVEFRONT_SIZE:
      return answer<uint32_t>(out, is_gfx9() ? 64 : 32);
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
      return answer<uint32_t>(out, 1024);
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
      return answer<std::array<uint16_t, 3>>(out, std::array<uint16_t, 3>{1024, 1024, 1024});
    case HSA_AGENT_INFO_CACHE_SIZE:
      return answer<std::array<uint32_t, 4>>(out, std::array<uint32_t, 4>{16 << 10, 8 << 20, 0, 0});
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
      return answer<uint32_t>(out, 4096);
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
    case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT:
      return answer<uint32_t>(out, 16);
    case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU:
      return answer<uint32_t>(out, is_gfx9() ? 4 : 2);
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU:
      return answer<uint32_t>(out, 32);
    case HSA_AMD_AGENT_INFO_NUM_SDMA_ENG:
      return answer<uint32_t>(out, 2);
    case HSA_AMD_AGENT_INFO_CACHELINE_SIZE:
      return answer<uint32_t>(out, 64);
    case HSA_AMD_AGENT_INFO_MEMORY_WIDTH:
      return answer<uint32_t>(out, 4096);
    case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:
    case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY:
      return answer<uint32_t>(out, 1600);
    case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY:
      return answer<uint64_t>(out, 100'000'000);
    case HSA_AMD_AGENT_INFO_MEMORY_AVAIL:
      return answer<uint64_t>(out, agent.memory_size - agent.memory_used);
    case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES:
      return answer<uint64_t>(out, 0);
    case HSA_AMD_AGENT_INFO_HDP_FLUSH:
      return answer<hsa_amd_hdp_flush_t>(out, hsa_amd_hdp_flush_t{});
    case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
      return answer<bool>(out, true);
    case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS:
      return answer<bool>(out, false);
    case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID:
      return answer<uint32_t>(out, node);
    case HSA_AMD_AGENT_INFO_BDFID:
      return answer<uint32_t>(out, partitions.empty() ? node << 8 : 1 << 8 | (agent.ordinal & 7));
    case HSA_AMD_AGENT_INFO_NUM_XCC:
      return answer<uint32_t>(out, 1);
    case most_scratch:
    case current_scratch_limit:
      return answer<uint64_t>(out, 1 << 30);
    case HSA_AMD_AGENT_INFO_CHIP_ID:
    case HSA_AMD_AGENT_INFO_DOMAIN:
    case HSA_AMD_AGENT_INFO_ASIC_REVISION:
      return answer<uint32_t>(out, 0);
    default:
      refuse_attribute("agent", attribute);
  }
}

hsa_amd_memory_pool_access_t access_of(const Agent& agent, const MemoryPool& pool) {
  if (pool.owner == &agent) return HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT;
  // With the CPU shut out, HIP moves all data through copies, as it does on most cards.
  return agent.is_gpu() ? HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT
                        : HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

hsa_amd_memory_pool_link_info_t pcie_link() {
  hsa_amd_memory_pool_link_info_t link{};
  link.link_type = HSA_AMD_LINK_INFO_TYPE_PCIE;
  link.atomic_support_32bit = link.atomic_support_64bit = true;
  link.numa_distance = 20;
  return link;
}

}  // namespace

// Agents and pools never change, so the iterations take no lock, and their callbacks may call back in.
hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void*), void* data) {
  for (const Agent& agent : the<Agents>().list) {
    if (const hsa_status_t status = visit(agent.handle(), data)) return status;
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent,
                                                hsa_status_t (*visit)(hsa_amd_memory_pool_t, void*),
                                                void* data) {
  for (const MemoryPool& pool : agent_of(agent).pools) {
    if (const hsa_status_t status = visit({as<std::uint64_t>(&pool)}, data)) return status;
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void*), void* data) {
  return visit({agent.handle}, data);
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void* out) {
  return serve([&] { describe_agent(agent_of(agent), attribute, out); });
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t, hsa_isa_info_t attribute, void* out) {
  return serve([&] {
    const std::string name =
        "amdgcn-amd-amdhsa--" + the<Agents>().architecture + (is_gfx9() ? ":sramecc+:xnack-" : "");
    if (attribute == HSA_ISA_INFO_NAME_LENGTH) return answer<std::uint32_t>(out, name.size());
    if (attribute != HSA_ISA_INFO_NAME) refuse_attribute("ISA", attribute);
    name.copy(static_cast<char*>(out), name.size());
  });
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t handle, hsa_amd_memory_pool_info_t attribute,
                                          void* out) {
  return serve([&] {
    const MemoryPool& pool = pool_of(handle);
    switch (attribute) {
      case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
        return answer<hsa_amd_segment_t>(out, pool.segment);
      case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
        return answer<std::uint32_t>(out, pool.flags);
      case HSA_AMD_MEMORY_POOL_INFO_SIZE:
        return answer<std::size_t>(
            out, pool.segment == HSA_AMD_SEGMENT_GROUP ? 64 << 10 : pool.owner->memory_size);
      case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
      case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE:
      case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT:
        return answer<std::size_t>(out, 4096);
      default:
        refuse_attribute("memory pool", attribute);
    }
  });
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
                                                hsa_amd_agent_memory_pool_info_t attribute, void* out) {
  return serve([&] {
    switch (attribute) {
      case HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS:
        return answer<hsa_amd_memory_pool_access_t>(out, access_of(agent_of(agent), pool_of(pool)));
      case HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS:
        return answer<std::uint32_t>(out, pool_of(pool).owner != &agent_of(agent));
      case HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:
        return answer<hsa_amd_memory_pool_link_info_t>(out, pcie_link());
      default:
        refuse_attribute("memory link", attribute);
    }
  });
}
