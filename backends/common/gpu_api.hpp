// The functions that have the same shape on both vendors. Each vendor's symbols.hpp gives their names.
//
// A device is its ordinal. An `Address` stands for CUDA's integer and for HIP's pointer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/gpu_abi.hpp"
#include "common/gpu_entry.hpp"

// clang-format off

// X(name, the feature that needs it, signature)
#define OROCHI_SHARED_FUNCTIONS(X)                                                                       \
  X(init, required, int(unsigned))                                                                       \
  X(device_count, required, int(int*))                                                                   \
  X(device_name, required, int(char*, int, int))                                                         \
  X(device_memory, required, int(size_t*, int))                                                          \
  X(device_attribute, required, int(int*, int, int))                                                     \
  X(can_access_peer, required, int(int*, int, int))                                                      \
  X(retain_primary, required, int(Handle*, int))                                                         \
  X(context_device, required, int(int*))                                                                 \
  X(synchronize_context, required, int())                                                                \
  X(memory_info, required, int(size_t*, size_t*))                                                        \
  X(get_limit, required, int(size_t*, Limit))                                                            \
  X(set_limit, required, int(Limit, size_t))                                                             \
  X(get_context_flags, required, int(unsigned*))                                                         \
  X(set_context_flags, context_flags, int(ContextFlags))                                                 \
  X(get_cache_config, cache_config, int(CacheConfig*))                                                   \
  X(set_cache_config, cache_config, int(CacheConfig))                                                    \
  X(pointer_attribute, required, int(void*, PointerAttribute, Address))                                  \
  X(set_pointer_attribute, required, int(const void*, PointerAttribute, Address))                        \
  X(range_attribute, managed_advice, int(void*, size_t, RangeAttribute, Address, size_t))                \
  X(allocate, required, int(Address*, size_t))                                                           \
  X(allocate_managed, managed_memory, int(Address*, size_t, unsigned))                                   \
  X(free, required, int(Address))                                                                        \
  X(allocate_pinned, required, int(Address*, size_t, unsigned))                                          \
  X(free_pinned, required, int(Address))                                                                 \
  X(register_host, host_register, int(Address, size_t, unsigned))                                        \
  X(unregister_host, host_register, int(Address))                                                        \
  X(mapped_address, required, int(Address*, Address, unsigned))                                          \
  X(create_pool, memory_pools, int(Handle*, const PoolProperties*))                                      \
  X(destroy_pool, memory_pools, int(Handle))                                                             \
  X(get_pool_attribute, memory_pools, int(Handle, PoolAttribute, void*))                                 \
  X(set_pool_attribute, memory_pools, int(Handle, PoolAttribute, void*))                                 \
  X(set_pool_access, memory_pools, int(Handle, const AccessDescriptor*, size_t))                         \
  X(trim_pool, memory_pools, int(Handle, size_t))                                                        \
  X(allocate_from_pool, memory_pools, int(Address*, size_t, Handle, Handle))                             \
  X(allocate_in_order, memory_pools, int(Address*, size_t, Handle))                                      \
  X(free_to_pool, memory_pools, int(Address, Handle))                                                    \
  X(advise, managed_advice, int(Address, size_t, Advice, int))                                           \
  X(prefetch, managed_advice, int(Address, size_t, int, Handle))                                         \
  X(attach, managed_memory, int(Handle, Address, size_t, unsigned))                                      \
  X(granularity, virtual_memory, int(size_t*, const AllocationProperties*, int))                         \
  X(reserve_addresses, virtual_memory, int(Address*, size_t, size_t, Address, uint64_t))                 \
  X(free_addresses, virtual_memory, int(Address, size_t))                                                \
  X(create_physical, virtual_memory, int(uint64_t*, size_t, const AllocationProperties*, uint64_t))      \
  X(release_physical, virtual_memory, int(uint64_t))                                                     \
  X(map, virtual_memory, int(Address, size_t, size_t, uint64_t, uint64_t))                               \
  X(unmap, virtual_memory, int(Address, size_t))                                                         \
  X(set_access, virtual_memory, int(Address, size_t, const AccessDescriptor*, size_t))                   \
  X(device_bus_address, ipc, int(char*, int, int))                                                       \
  X(device_uuid, ipc, int(Uuid*, int))                                                                   \
  X(export_memory, ipc, int(IpcHandle*, Address))                                                        \
  X(import_memory, ipc, int(Address*, IpcHandle, unsigned))                                              \
  X(close_imported_memory, ipc, int(Address))                                                            \
  X(export_event, ipc, int(IpcHandle*, Handle))                                                          \
  X(import_event, ipc, int(Handle*, IpcHandle))                                                          \
  X(fill_8, required, int(Address, uint8_t, size_t, Handle))                                             \
  X(fill_16, required, int(Address, uint16_t, size_t, Handle))                                           \
  X(fill_32, required, int(Address, uint32_t, size_t, Handle))                                           \
  X(create_array, textures, int(Handle*, const ArrayDescriptor*))                                        \
  X(destroy_array, textures, int(Handle))                                                                \
  X(create_texture, textures, int(uint64_t*, const ResourceDescriptor*, const TextureDescriptor*, void*)) \
  X(destroy_texture, textures, int(uint64_t))                                                            \
  X(create_stream, required, int(Handle*, unsigned, int))                                                \
  X(destroy_stream, required, int(Handle))                                                               \
  X(stream_priority_range, stream_priorities, int(int*, int*))                                           \
  X(stream_priority, stream_priorities, int(Handle, int*))                                               \
  X(query_stream, required, int(Handle))                                                                 \
  X(synchronize_stream, required, int(Handle))                                                           \
  X(wait_event, required, int(Handle, Handle, unsigned))                                                 \
  X(queue_callback, host_callbacks, int(Handle, void (*)(void*), void*))                                 \
  X(queue_notice, host_callbacks, int(Handle, void (*)(Handle, int, void*), void*, unsigned))            \
  X(create_event, required, int(Handle*, unsigned))                                                      \
  X(destroy_event, required, int(Handle))                                                                \
  X(record_event, required, int(Handle, Handle))                                                         \
  X(query_event, required, int(Handle))                                                                  \
  X(synchronize_event, required, int(Handle))                                                            \
  X(elapsed_ms, required, int(float*, Handle, Handle))                                                   \
  X(capture_status, required, int(Handle, int*))                                                         \
  X(exchange_capture_mode, required, int(int*))                                                          \
  X(begin_capture, graphs, int(Handle, int))                                                             \
  X(end_capture, graphs, int(Handle, Handle*))                                                           \
  X(instantiate_graph, graphs, int(Handle*, Handle, uint64_t))                                           \
  X(destroy_graph_template, graphs, int(Handle))                                                         \
  X(launch_graph, graphs, int(Handle, Handle))                                                           \
  X(destroy_graph, graphs, int(Handle))                                                                  \
  X(load_module, required, int(Handle*, const void*))                                                    \
  X(unload_module, required, int(Handle))                                                                \
  X(find_function, required, int(Handle*, Handle, const char*))                                          \
  X(find_variable, required, int(Address*, size_t*, Handle, const char*))                                \
  X(get_function_attribute, required, int(int*, KernelAttribute, Handle))                                \
  X(occupancy, required, int(int*, Handle, int, size_t))                                                 \
  X(launch, required, int(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
                          Handle, void**, void**))                                                       \
  X(launch_cooperative, cooperative_launch, int(Handle, unsigned, unsigned, unsigned, unsigned,          \
                                                unsigned, unsigned, unsigned, Handle, void**))
// clang-format on

namespace oro::backends::gpu {

using Uuid = std::array<char, 16>;

struct Api {
  OROCHI_SHARED_FUNCTIONS(OROCHI_DECLARE_ENTRY)
};

}  // namespace oro::backends::gpu
