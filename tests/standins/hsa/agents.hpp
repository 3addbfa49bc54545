// The agents: one CPU, and some GPUs of one architecture.
#pragma once

#include <deque>

#include "runtime.hpp"

namespace hsa_standin {

struct Agent;

struct MemoryPool {
  Agent* owner;
  hsa_amd_segment_t segment;
  std::uint32_t flags;
};

struct Agent {
  bool is_gpu() const { return ordinal >= 0; }
  hsa_agent_t handle() const { return {as<std::uint64_t>(this)}; }

  int ordinal = -1;
  std::vector<MemoryPool> pools;
  std::size_t memory_size = std::size_t{8} << 30, memory_used = 0;
};

struct Agents {
  Agents();
  std::string architecture =
      text_from("HSA_STANDIN_ARCH", text_from("OROCHI_TEST_AMD_ARCH", "gfx942").c_str());
  std::string partitions = text_from("HSA_STANDIN_PARTITIONS", "");
  std::deque<Agent> list;  ///< The CPU first.
};

inline Agent& agent_of(hsa_agent_t handle) { return *as<Agent*>(handle.handle); }
inline MemoryPool& pool_of(hsa_amd_memory_pool_t handle) { return *as<MemoryPool*>(handle.handle); }

}  // namespace hsa_standin
