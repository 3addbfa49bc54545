// The driver interface on the host. Its state belongs to the process, as a vendor's does, and lives in the
// file that each group of methods names.
#pragma once

#include "cpu/check/stream_order.hpp"
#include "cpu/status.hpp"
#include "driver.hpp"

namespace oro::backends::cpu {

class CpuDriver final : public Driver {
 public:
  // device.cpp, status.cpp
  Traits traits() const override;
  std::string version() const override;
  std::string error_name(int code) const override;
  std::string error_text(int code) const override;
  const char* failed_check(int code) const override;
  int device_count() const override;
  Status describe_device(int ordinal, DeviceDescription& out) override;
  Status device_attribute(int ordinal, DeviceAttribute attribute, int& out) override;
  bool supports(int ordinal, Feature feature) override;
  Status can_access_peer(int ordinal, int peer, bool& out) override;

  // context.cpp; memory_info is in memory.cpp, and synchronize_context in stream.cpp
  Status current_context(ContextIdentity& out) override;
  Status set_current_context(Handle context) override;
  Status context_id(Handle context, std::uint64_t& out) override;
  Status context_device(int& ordinal) override;
  Status primary_is_active(int ordinal, bool& out) override;
  Status retain_primary(int ordinal, Handle& out) override;
  Status release_primary(int ordinal) override;
  Status create_context(int ordinal, ContextFlags flags, Handle& out) override;
  Status destroy_context(Handle context) override;
  Status synchronize_context() override;
  Status drain_context() override;
  Status memory_info(std::size_t& free, std::size_t& total) override;
  Status get_limit(Limit limit, std::size_t& out) override;
  Status set_limit(Limit limit, std::size_t value) override;
  Status get_context_flags(ContextFlags& out) override;
  Status set_context_flags(ContextFlags flags) override;
  Status get_cache_config(CacheConfig& out) override;
  Status set_cache_config(CacheConfig config) override;
  Status set_peer_access(Handle peer, int peer_ordinal, bool enabled) override;

  // pointer.cpp, managed.cpp
  Status describe_pointer(Address address, PointerDescription& out) override;
  Status pointer_attribute(Address address, PointerAttribute attribute, AttributeValue& out) override;
  Status set_pointer_attribute(Address address, PointerAttribute attribute, std::uint64_t value) override;
  Status range_attribute(Address address, std::size_t size, RangeAttribute attribute,
                         std::vector<std::int32_t>& out) override;

  // memory.cpp
  Status allocate(std::size_t size, Address& out) override;
  Status allocate_pitched(std::size_t width, std::size_t rows, Address& out, std::size_t& pitch) override;
  Status allocate_managed(std::size_t size, Attach attach, Address& out) override;
  Status free(Address address) override;
  Status allocate_pinned(std::size_t size, PinnedFlags flags, Address& out) override;
  Status free_pinned(Address address) override;
  Status register_host(Address address, std::size_t size, RegisterFlags flags) override;
  Status unregister_host(Address address) override;
  Status mapped_address(Address host, Address& device) override;
  void note_exposed(Address address, std::size_t size) override;
  Status create_pool(int ordinal, Handle& out) override;
  Status destroy_pool(Handle pool) override;
  Status get_pool_attribute(Handle pool, PoolAttribute attribute, std::uint64_t& out) override;
  Status set_pool_attribute(Handle pool, PoolAttribute attribute, std::uint64_t value) override;
  Status set_pool_access(Handle pool, int ordinal, Access access) override;
  Status trim_pool(Handle pool, std::size_t keep) override;
  Status allocate_from_pool(Handle pool, std::size_t size, Handle stream, Address& out) override;
  Status free_to_pool(Address address, Handle stream) override;

  // managed.cpp
  Status advise(Address address, std::size_t size, Advice advice, int ordinal) override;
  Status prefetch(Address address, std::size_t size, int ordinal, Handle stream) override;
  Status attach(Address address, Attach attach, Handle stream) override;

  // virtual_memory.cpp
  Status virtual_granularity(int ordinal, std::size_t& out) override;
  Status reserve_addresses(std::size_t size, Address& out) override;
  Status free_addresses(Address address, std::size_t size) override;
  Status map_new_memory(Address address, std::size_t size, int ordinal) override;
  Status unmap(Address address, std::size_t size) override;
  Status set_access(Address address, std::size_t size, int ordinal, Access access) override;

  // memory.cpp
  Status device_identity(int, std::string&) override { return {code::not_supported, __func__}; }
  Status export_memory(Address base, IpcHandle& out) override;
  Status import_memory(const IpcHandle& handle, Address& out) override;
  Status close_imported_memory(Address base) override;
  Status export_event(Handle event, IpcHandle& out) override;
  Status import_event(const IpcHandle& handle, Handle& out) override;

  // copy.cpp
  Status copy(Address dst, Address src, std::size_t size, Handle stream) override;
  Status copy_box(const BoxCopy& box, Handle stream) override;
  Status copy_peer(Address dst, Handle dst_context, int dst_ordinal, Address src, Handle src_context,
                   int src_ordinal, std::size_t size, Handle stream) override;
  Status fill(Address address, std::uint32_t value, unsigned element_size, std::size_t count,
              Handle stream) override;
  Status upload(Address device, Address host, std::size_t size) override;
  Status download(Address host, Address device, std::size_t size) override;

  // texture.cpp
  Status create_array(const ArrayDescription& description, Handle& out) override;
  Status destroy_array(Handle array) override;
  Status create_texture(Handle array, const ArrayDescription& description, const Sampling& sampling,
                        std::uint64_t& out) override;
  Status destroy_texture(std::uint64_t texture) override;

  // stream.cpp
  Status create_stream(int priority, Handle& out) override;
  Status destroy_stream(Handle stream) override;
  Status stream_priority_range(int& least, int& greatest) override;
  Status stream_priority(Handle stream, int& out) override;
  Status stream_context(Handle stream, Handle& out) override;
  Status query_stream(Handle stream) override;
  Status synchronize_stream(Handle stream) override;
  Status wait_event(Handle stream, Handle event) override;
  Status queue_callback(Handle stream, void (*callback)(void*), void* data) override;
  Status create_event(EventFlags flags, Handle& out) override;
  Status destroy_event(Handle event) override;
  Status record_event(Handle event, Handle stream) override;
  Status query_event(Handle event) override;
  Status synchronize_event(Handle event) override;
  bool was_waited_for(Handle event) override { return check::streams::was_waited_for(event); }
  Status elapsed_ms(Handle start, Handle end, float& out) override;
  Status begin_capture(Handle stream) override;
  Status end_capture(Handle stream, Handle& out) override;
  Status is_capturing(Handle stream, bool& out) override;
  Status exchange_capture_mode(int& mode) override;
  Status launch_graph(Handle graph, Handle stream) override;
  Status destroy_graph(Handle graph) override;

  // module.cpp
  Status load_module(std::string_view image, Handle& out) override;
  Status unload_module(Handle module) override;
  Status find_function(Handle module, const char* symbol, Handle& out) override;
  Status find_variable(Handle module, const char* symbol, Address& address, std::size_t& size) override;
  Status get_function_attribute(Handle function, KernelAttribute attribute, int& out) override;
  Status set_function_attribute(Handle function, KernelAttribute attribute, int value) override;
  Status occupancy(Handle function, int block_threads, std::size_t shared_bytes, int& blocks) override;
  Status suggest_block(Handle function, std::size_t shared_bytes, int& grid, int& block) override;
  Status launch(const Launch& launch) override;
  Status launch_checked(const Launch& launch, const LaunchArguments& arguments) override;
  bool can_check(Handle module) override;
};

}  // namespace oro::backends::cpu
