// The imports of libamdhip64 that do no work here: some need none, and the others fail loudly.
#include "runtime.hpp"

// These ignore their arguments, so each is defined under its exported name with no parameters.
#define DEFINE_EXPORT(name, body)                         \
  extern "C" hsa_status_t absent_##name() __asm__(#name); \
  hsa_status_t absent_##name() { body; }
#define NO_OP(name) DEFINE_EXPORT(name, return HSA_STATUS_SUCCESS)
#define UNIMPLEMENTED(name) DEFINE_EXPORT(name, return unimplemented(#name))

namespace {

hsa_status_t unimplemented(const std::string& name) {
  hsa_standin::with_lock([&] { hsa_standin::complain(name + " is not implemented"); });
  return HSA_STATUS_ERROR;
}

}  // namespace

// State is made at first use, and lasts as long as the process.
NO_OP(hsa_init)
NO_OP(hsa_shut_down)
// All memory is the host's: coherent, and reachable by every agent.
NO_OP(hsa_amd_agents_allow_access)
NO_OP(hsa_amd_coherency_set_type)
NO_OP(hsa_memory_register)
NO_OP(hsa_memory_deregister)
// Every completion is timed anyway.
NO_OP(hsa_amd_profiling_async_copy_enable)
NO_OP(hsa_amd_profiling_set_profiler_enabled)
// It keeps no log, and no event comes from the system.
NO_OP(hsa_amd_enable_logging)
NO_OP(hsa_amd_register_system_event_handler)
// Queues do not compete for anything.
NO_OP(hsa_amd_queue_cu_set_mask)
NO_OP(hsa_amd_queue_set_priority)
// A code object is relocated as it is loaded.
NO_OP(hsa_executable_freeze)
// HIP asks for the loader's table at start-up, and runs with it left empty.
NO_OP(hsa_system_get_major_extension_table)

// The agents report no image support.
UNIMPLEMENTED(hsa_amd_image_create)
UNIMPLEMENTED(hsa_ext_image_create)
UNIMPLEMENTED(hsa_ext_image_create_with_layout)
UNIMPLEMENTED(hsa_ext_image_data_get_info)
UNIMPLEMENTED(hsa_ext_image_destroy)
UNIMPLEMENTED(hsa_ext_image_export)
UNIMPLEMENTED(hsa_ext_image_import)
UNIMPLEMENTED(hsa_ext_sampler_create)
UNIMPLEMENTED(hsa_ext_sampler_create_v2)
UNIMPLEMENTED(hsa_ext_sampler_destroy)

UNIMPLEMENTED(hsa_agent_extension_supported)
UNIMPLEMENTED(hsa_amd_agent_set_async_scratch_limit)
UNIMPLEMENTED(hsa_amd_ais_file_read)
UNIMPLEMENTED(hsa_amd_ais_file_write)
UNIMPLEMENTED(hsa_amd_interop_map_buffer)
UNIMPLEMENTED(hsa_amd_interop_unmap_buffer)
UNIMPLEMENTED(hsa_amd_portable_export_dmabuf)
UNIMPLEMENTED(hsa_amd_vmem_export_shareable_handle)
UNIMPLEMENTED(hsa_amd_vmem_import_shareable_handle)
UNIMPLEMENTED(hsa_amd_vmem_retain_alloc_handle)
UNIMPLEMENTED(hsa_executable_agent_global_variable_define)
