// The memory calls of Driver that CUDA and HIP answer alike. gpu_driver.hpp adds the rest.
#pragma once

#include "common/gpu_api.hpp"
#include "driver.hpp"

namespace oro::backends::gpu {

class MemoryCalls : public Driver {
 public:
  Status set_pointer_attribute(Address address, PointerAttribute attribute, std::uint64_t value) override {
    return api_.set_pointer_attribute(&value, attribute, address);
  }
  Status range_attribute(Address address, std::size_t size, RangeAttribute attribute,
                         std::vector<std::int32_t>& out) final {
    return api_.range_attribute(out.data(), out.size() * sizeof(std::int32_t), attribute, address, size);
  }

  Status allocate(std::size_t size, Address& out) override { return api_.allocate(&out, size); }
  Status allocate_managed(std::size_t size, Attach attach, Address& out) final {
    return api_.allocate_managed(&out, size, static_cast<unsigned>(attach));
  }
  Status free(Address address) override { return api_.free(address); }
  Status allocate_pinned(std::size_t size, PinnedFlags flags, Address& out) final;
  Status free_pinned(Address address) override { return api_.free_pinned(address); }
  Status register_host(Address address, std::size_t size, RegisterFlags flags) final;
  Status unregister_host(Address address) final { return api_.unregister_host(address); }
  Status mapped_address(Address host, Address& device) final { return api_.mapped_address(&device, host, 0); }

  Status create_pool(int ordinal, Handle& out) final;
  Status destroy_pool(Handle pool) final { return api_.destroy_pool(pool); }
  Status get_pool_attribute(Handle pool, PoolAttribute attribute, std::uint64_t& out) final {
    return api_.get_pool_attribute(pool, attribute, &out);
  }
  Status set_pool_attribute(Handle pool, PoolAttribute attribute, std::uint64_t value) final {
    return api_.set_pool_attribute(pool, attribute, &value);
  }
  Status set_pool_access(Handle pool, int ordinal, Access access) override;
  Status trim_pool(Handle pool, std::size_t keep) final { return api_.trim_pool(pool, keep); }
  Status allocate_from_pool(Handle pool, std::size_t size, Handle stream, Address& out) override {
    return pool ? api_.allocate_from_pool(&out, size, pool, stream)
                : api_.allocate_in_order(&out, size, stream);
  }
  Status free_to_pool(Address address, Handle stream) override { return api_.free_to_pool(address, stream); }

  Status advise(Address address, std::size_t size, Advice advice, int ordinal) final {
    return api_.advise(address, size, advice, ordinal);
  }
  Status prefetch(Address address, std::size_t size, int ordinal, Handle stream) final {
    return api_.prefetch(address, size, ordinal, stream);
  }
  Status attach(Address address, Attach attach, Handle stream) final {
    return api_.attach(stream, address, 0, static_cast<unsigned>(attach));
  }

  Status virtual_granularity(int ordinal, std::size_t& out) final;
  Status reserve_addresses(std::size_t size, Address& out) final {
    return api_.reserve_addresses(&out, size, 0, 0, 0);
  }
  Status free_addresses(Address address, std::size_t size) final {
    return api_.free_addresses(address, size);
  }
  Status map_new_memory(Address address, std::size_t size, int ordinal) override;
  Status unmap(Address address, std::size_t size) override { return api_.unmap(address, size); }
  Status set_access(Address address, std::size_t size, int ordinal, Access access) final;

  Status device_identity(int ordinal, std::string& out) final;
  Status export_memory(Address base, IpcHandle& out) final { return api_.export_memory(&out, base); }
  Status import_memory(const IpcHandle& handle, Address& out) final {
    return api_.import_memory(&out, handle, ipc_lazy_peer_access);
  }
  Status close_imported_memory(Address base) final { return api_.close_imported_memory(base); }

  Status copy_box(const BoxCopy& box, Handle stream) final;
  Status fill(Address address, std::uint32_t value, unsigned element_size, std::size_t count,
              Handle stream) override;

  Status create_array(const ArrayDescription& description, Handle& out) final;
  Status destroy_array(Handle array) final { return api_.destroy_array(array); }
  Status create_texture(Handle array, const ArrayDescription& description, const Sampling& sampling,
                        std::uint64_t& out) final;
  Status destroy_texture(std::uint64_t texture) final { return api_.destroy_texture(texture); }

 protected:
  virtual int pool_handle_types() const { return 0; }

  explicit MemoryCalls(const Api& api) : api_(api) {}
  const Api& api() const { return api_; }

  /// `copy_box`, given pitches and row counts that are filled in and within the vendors' limits.
  virtual Status submit_box(const BoxCopy& box, Handle stream) = 0;

  /// Asks the vendor, and zero-extends whatever width it writes.
  Status raw_pointer_attribute(Address address, PointerAttribute attribute, AttributeValue& out) const;

 private:
  Status copy_row_by_row(const BoxCopy& box, Handle stream);

  const Api api_;
};

/// The vendor's descriptor for a box. `memory_array` is its number for Space::array.
template <class Copy3D>
Copy3D describe_box(const BoxCopy& box, int memory_array) {
  const auto type = [&](const BoxEnd& end) {
    if (end.space == Space::array) return memory_array;
    return end.space == Space::host ? memory_host : memory_device;
  };
  Copy3D copy;
  copy.src_type = type(box.src);
  copy.dst_type = type(box.dst);
  (box.src.space == Space::host ? copy.src_host : copy.src_device) = box.src.address;
  (box.dst.space == Space::host ? copy.dst_host : copy.dst_device) = box.dst.address;
  copy.src_array = box.src.array;
  copy.dst_array = box.dst.array;
  copy.src_pitch = box.src.pitch;
  copy.dst_pitch = box.dst.pitch;
  copy.src_rows = box.src.rows;
  copy.dst_rows = box.dst.rows;
  copy.width = box.width;
  copy.height = box.height;
  copy.depth = box.depth;
  return copy;
}

}  // namespace oro::backends::gpu
