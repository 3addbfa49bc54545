// The copy engines.
#include "engine.hpp"
#include "memory.hpp"

using namespace hsa_standin;

namespace {

char* row_of(const hsa_pitched_ptr_t& box, const hsa_dim3_t& origin, std::size_t y, std::size_t z) {
  return static_cast<char*>(box.base) + origin.x + (origin.y + y) * box.pitch + (origin.z + z) * box.slice;
}

}  // namespace

hsa_status_t hsa_memory_copy(void* to, const void* from, size_t size) {
  return serve([&] { copy_bytes(to, from, size); });
}

hsa_status_t hsa_amd_memory_async_copy(void* to, hsa_agent_t, const void* from, hsa_agent_t, size_t size,
                                       uint32_t count, const hsa_signal_t* after, hsa_signal_t completion) {
  return submit_transfer(count, after, completion, [=] { copy_bytes(to, from, size); });
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void* to, hsa_agent_t to_agent, const void* from,
                                                 hsa_agent_t from_agent, size_t size, uint32_t count,
                                                 const hsa_signal_t* after, hsa_signal_t completion,
                                                 hsa_amd_sdma_engine_id_t, bool) {
  return hsa_amd_memory_async_copy(to, to_agent, from, from_agent, size, count, after, completion);
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t* to, const hsa_dim3_t* to_origin,
                                            const hsa_pitched_ptr_t* from, const hsa_dim3_t* from_origin,
                                            const hsa_dim3_t* extent, hsa_agent_t, hsa_amd_copy_direction_t,
                                            uint32_t count, const hsa_signal_t* after,
                                            hsa_signal_t completion) {
  const auto copy = [to = *to, to_origin = *to_origin, from = *from, from_origin = *from_origin,
                     extent = *extent] {
    for (std::size_t z = 0; z < extent.z; ++z) {
      for (std::size_t y = 0; y < extent.y; ++y) {
        copy_bytes(row_of(to, to_origin, y, z), row_of(from, from_origin, y, z), extent.x);
      }
    }
  };
  return submit_transfer(count, after, completion, copy);
}

// HIP 7's, and not in the headers of 6.3. No engine is preferred.
extern "C" hsa_status_t hsa_amd_memory_get_preferred_copy_engine(hsa_agent_t, hsa_agent_t,
                                                                 uint32_t* engines) {
  *engines = 0;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t, hsa_agent_t, uint32_t* idle_engines) {
  *idle_engines = HSA_AMD_SDMA_ENGINE_0 | HSA_AMD_SDMA_ENGINE_1;
  return HSA_STATUS_SUCCESS;
}
