// The plain values that every layer shares, from the back ends to Python. No behaviour lives here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#define OROCHI_API __attribute__((visibility("default")))

namespace oro {

/// An address in the unified address space of the host and its devices.
using Address = std::uintptr_t;

/// The size of a grid or of a block.
struct Dim3 {
  // Implicit, so that `launcher(4, 256)` reads as a launch does in CUDA C++.
  constexpr Dim3(std::uint32_t x = 1, std::uint32_t y = 1, std::uint32_t z = 1) : x(x), y(y), z(z) {}
  std::uint32_t x, y, z;
};

enum class MemoryKind : std::uint8_t { unregistered = 0, pinned = 1, device = 2, managed = 4 };

// Each list names its members once, for the enum and for whoever needs their names.
#define OROCHI_ENUMERATOR(name) name,
#define OROCHI_NUMBERED_ENUMERATOR(name, number) name = (number),

// clang-format off
#define OROCHI_FEATURES(X)                                                                          \
  X(separate_contexts) X(memory_pools) X(managed_memory) X(managed_advice) X(host_register)         \
  X(host_register_read_only) X(virtual_memory) X(ipc) X(textures) X(cooperative_launch) X(graphs)   \
  X(host_callbacks) X(stream_priorities) X(context_flags) X(cache_config) X(pool_pointer_query) \
  X(clusters)

// From `integrated` on they are flags.
#define OROCHI_DEVICE_ATTRIBUTES(X)                                                                 \
  X(max_threads_per_block) X(max_block_dim_x) X(max_block_dim_y) X(max_block_dim_z)                 \
  X(max_grid_dim_x) X(max_grid_dim_y) X(max_grid_dim_z) X(max_shared_memory_per_block)              \
  X(max_shared_memory_per_block_optin) X(max_shared_memory_per_multiprocessor)                      \
  X(total_constant_memory) X(warp_size) X(max_pitch) X(max_registers_per_block)                     \
  X(max_threads_per_multiprocessor) X(multiprocessor_count) X(clock_rate) X(memory_clock_rate)      \
  X(memory_bus_width) X(l2_cache_size) X(texture_alignment) X(max_texture_1d_width)                 \
  X(max_texture_2d_width) X(max_texture_2d_height) X(max_texture_3d_width) X(max_texture_3d_height) \
  X(max_texture_3d_depth) X(async_engine_count) X(compute_capability_major)                         \
  X(compute_capability_minor) X(compute_mode) X(pci_domain_id) X(pci_bus_id) X(pci_device_id)       \
  X(integrated) X(can_map_host_memory) X(concurrent_kernels) X(ecc_enabled) X(unified_addressing)   \
  X(managed_memory) X(concurrent_managed_access) X(pageable_memory_access) X(cooperative_launch)    \
  X(kernel_exec_timeout)

// The numbered lists carry the numbers that CUDA and HIP share.
#define OROCHI_POINTER_ATTRIBUTES(X)                                                                \
  X(context, 1) X(memory_type, 2) X(device_pointer, 3) X(host_pointer, 4) X(p2p_tokens, 5)          \
  X(sync_memops, 6) X(buffer_id, 7) X(is_managed, 8) X(device_ordinal, 9)                           \
  X(is_legacy_ipc_capable, 10) X(range_start_addr, 11) X(range_size, 12) X(mapped, 13)              \
  X(allowed_handle_types, 14) X(is_gpu_direct_rdma_capable, 15) X(access_flags, 16)                 \
  X(mempool_handle, 17) X(mapping_size, 18) X(mapping_base_addr, 19) X(memory_block_id, 20)         \
  X(is_hw_decompress_capable, 21)

#define OROCHI_RANGE_ATTRIBUTES(X)                                                                  \
  X(read_mostly, 1) X(preferred_location, 2) X(accessed_by, 3) X(last_prefetch_location, 4)

#define OROCHI_ADVICE(X)                                                                            \
  X(set_read_mostly, 1) X(unset_read_mostly, 2) X(set_preferred_location, 3)                        \
  X(unset_preferred_location, 4) X(set_accessed_by, 5) X(unset_accessed_by, 6)

#define OROCHI_LIMITS(X)                                                                            \
  X(stack_size, 0) X(printf_fifo_size, 1) X(malloc_heap_size, 2) X(dev_runtime_sync_depth, 3)       \
  X(dev_runtime_pending_launch_count, 4) X(max_l2_fetch_granularity, 5) X(persisting_l2_cache_size, 6)

#define OROCHI_CACHE_CONFIGS(X)                                                                     \
  X(prefer_none, 0) X(prefer_shared, 1) X(prefer_l1, 2) X(prefer_equal, 3)

#define OROCHI_CONTEXT_FLAGS(X)                                                                     \
  X(schedule_auto, 0) X(schedule_spin, 1) X(schedule_yield, 2) X(schedule_blocking_sync, 4)         \
  X(map_host, 8) X(keep_local_memory, 16)

#define OROCHI_KERNEL_ATTRIBUTES(X)                                                                 \
  X(max_threads_per_block, 0) X(static_shared_bytes, 1) X(constant_bytes, 2) X(local_bytes, 3)      \
  X(registers, 4) X(ptx_version, 5) X(binary_version, 6) X(max_dynamic_shared_bytes, 8)             \
  X(preferred_shared_carveout, 9)
// clang-format on

enum class Feature : std::uint8_t { OROCHI_FEATURES(OROCHI_ENUMERATOR) };
enum class DeviceAttribute : std::uint8_t { OROCHI_DEVICE_ATTRIBUTES(OROCHI_ENUMERATOR) };
enum class PointerAttribute : int { OROCHI_POINTER_ATTRIBUTES(OROCHI_NUMBERED_ENUMERATOR) };
enum class RangeAttribute : int { OROCHI_RANGE_ATTRIBUTES(OROCHI_NUMBERED_ENUMERATOR) };
enum class Advice : int { OROCHI_ADVICE(OROCHI_NUMBERED_ENUMERATOR) };
enum class Limit : int { OROCHI_LIMITS(OROCHI_NUMBERED_ENUMERATOR) };
enum class CacheConfig : int { OROCHI_CACHE_CONFIGS(OROCHI_NUMBERED_ENUMERATOR) };
enum class ContextFlags : unsigned { OROCHI_CONTEXT_FLAGS(OROCHI_NUMBERED_ENUMERATOR) };
enum class KernelAttribute : int { OROCHI_KERNEL_ATTRIBUTES(OROCHI_NUMBERED_ENUMERATOR) };

/// Who may touch managed memory: every stream, the host alone, or one stream.
enum class Attach : std::uint8_t { global = 1, host = 2, single = 4 };

/// What a device may do with mapped virtual memory, or with a pool's memory.
enum class Access : std::uint8_t { none = 0, read = 1, read_write = 3 };

/// Where an ordinal names a location of managed memory, these name the host and no place at all.
inline constexpr int host_ordinal = -1;
inline constexpr int no_ordinal = -2;

/// The type of an array's elements.
struct DType {
  /// Numbered as DLPack numbers them; its later codes (8-bit floats) pass through as they are.
  enum Kind : std::uint8_t { integer, unsigned_integer, real, opaque, bfloat, complex, boolean };

  Kind kind = unsigned_integer;
  std::uint32_t size = 1;  ///< In bytes.
  std::uint32_t tag = 0;   ///< Tells opaque types (records, strings, dates) of one size apart.

  friend constexpr bool operator==(DType a, DType b) {
    return a.kind == b.kind && a.size == b.size && a.tag == b.tag;
  }
  friend constexpr bool operator!=(DType a, DType b) { return !(a == b); }
};

enum class AddressMode : std::uint8_t { wrap, clamp, mirror, border };
enum class FilterMode : std::uint8_t { point, linear };

/// How a kernel's fetches read a texture array.
struct Sampling {
  AddressMode address_mode = AddressMode::clamp;
  FilterMode filter_mode = FilterMode::point;
  bool normalized_coordinates = false;
  bool normalized_values = false;  ///< Integers read as floats in [0, 1] or [-1, 1].
};

/// The search for one vendor library, kept for error messages and `orochi-py info`.
struct LibrarySearch {
  struct Attempt {
    std::string path;
    std::string outcome;  ///< Why it was passed over, or "loaded".
  };
  std::vector<Attempt> attempts;
  std::string loaded;  ///< The file in use; empty if there is none.
};

}  // namespace oro
