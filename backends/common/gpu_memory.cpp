// The shared memory calls that take more than passing their arguments on.
#include "common/gpu_memory.hpp"

#include <algorithm>
#include <climits>

namespace oro::backends::gpu {
namespace {

template <class Properties>
Properties resident_on(int ordinal) {
  Properties properties;
  properties.type = allocation_resident;
  properties.location = {location_device, ordinal};
  return properties;
}

AccessDescriptor access_from(int ordinal, Access access) {
  return {{location_device, ordinal}, static_cast<int>(access)};
}

bool is_integer(DType type) { return type.kind == DType::integer || type.kind == DType::unsigned_integer; }

int array_format(DType element) {
  if (!is_integer(element)) return element.size == 2 ? format_float16 : format_float32;
  const bool is_signed = element.kind == DType::integer;
  if (element.size == 1) return is_signed ? format_int8 : format_uint8;
  if (element.size == 2) return is_signed ? format_int16 : format_uint16;
  return is_signed ? format_int32 : format_uint32;
}

/// The vendors check a pitch and a row count even where the box has no second row or slice to use them.
BoxEnd completed(BoxEnd end, const BoxCopy& box) {
  if (end.space == Space::array) return {Space::array, 0, end.array};
  if (box.depth == 1) end.rows = box.height;
  if (box.depth == 1 && box.height == 1) end.pitch = box.width;
  return end;
}

}  // namespace

Status MemoryCalls::raw_pointer_attribute(Address address, PointerAttribute attribute,
                                          AttributeValue& out) const {
  std::array<std::uint64_t, 32> value{};  // An attribute newer than we are may be wider than any we know.
  const Status status = api_.pointer_attribute(value.data(), attribute, address);
  out = {value[0], value[1]};
  return status;
}

Status MemoryCalls::allocate_pinned(std::size_t size, PinnedFlags flags, Address& out) {
  return api_.allocate_pinned(&out, size,
                              pinned_mapped | (flags.portable ? pinned_portable : 0) |
                                  (flags.write_combined ? pinned_write_combined : 0));
}

Status MemoryCalls::register_host(Address address, std::size_t size, RegisterFlags flags) {
  return api_.register_host(address, size,
                            register_mapped | (flags.portable ? register_portable : 0) |
                                (flags.read_only ? register_read_only : 0) |
                                (flags.io_memory ? register_io_memory : 0));
}

// MIG instances differ in UUID alone, and AMD's partitions sometimes in PCI function alone.
Status MemoryCalls::device_identity(int ordinal, std::string& out) {
  std::array<char, 32> address{};
  Uuid uuid{};
  Status status = api_.device_bus_address(address.data(), address.size() - 1, ordinal);
  if (status.ok()) status = api_.device_uuid(&uuid, ordinal);
  out = address.data() + std::string(uuid.begin(), uuid.end());
  return status;
}

Status MemoryCalls::create_pool(int ordinal, Handle& out) {
  auto properties = resident_on<PoolProperties>(ordinal);
  properties.handle_types = pool_handle_types();
  return api_.create_pool(&out, &properties);
}

Status MemoryCalls::set_pool_access(Handle pool, int ordinal, Access access) {
  const AccessDescriptor descriptor = access_from(ordinal, access);
  return api_.set_pool_access(pool, &descriptor, 1);
}

Status MemoryCalls::virtual_granularity(int ordinal, std::size_t& out) {
  const auto properties = resident_on<AllocationProperties>(ordinal);
  return api_.granularity(&out, &properties, granularity_minimum);
}

Status MemoryCalls::map_new_memory(Address address, std::size_t size, int ordinal) {
  const auto properties = resident_on<AllocationProperties>(ordinal);
  std::uint64_t physical = 0;
  if (const Status created = api_.create_physical(&physical, size, &properties, 0); !created.ok())
    return created;
  const Status mapped = api_.map(address, size, 0, physical, 0);
  // On both vendors a mapping holds a reference of its own, so the memory goes when it is unmapped.
  const Status released = api_.release_physical(physical);
  if (!mapped.ok()) return mapped;
  if (!released.ok()) (void)api_.unmap(address, size);
  return released;
}

Status MemoryCalls::set_access(Address address, std::size_t size, int ordinal, Access access) {
  const AccessDescriptor descriptor = access_from(ordinal, access);
  return api_.set_access(address, size, &descriptor, 1);
}

Status MemoryCalls::copy_box(const BoxCopy& box, Handle stream) {
  BoxCopy whole = box;
  whole.dst = completed(box.dst, box);
  whole.src = completed(box.src, box);
  // Both refuse a pitch of 2 GiB. Rows so far apart are few.
  const bool too_far_apart = std::max(whole.dst.pitch, whole.src.pitch) >= INT_MAX;
  if (too_far_apart && !box.dst.array && !box.src.array) return copy_row_by_row(whole, stream);
  return submit_box(whole, stream);
}

Status MemoryCalls::copy_row_by_row(const BoxCopy& box, Handle stream) {
  for (std::size_t slice = 0; slice < box.depth; ++slice) {
    for (std::size_t row = 0; row < box.height; ++row) {
      const Status status =
          copy(box.dst.row_address(slice, row), box.src.row_address(slice, row), box.width, stream);
      if (!status.ok()) return status;
    }
  }
  return {};
}

Status MemoryCalls::fill(Address address, std::uint32_t value, unsigned element_size, std::size_t count,
                         Handle stream) {
  if (element_size == 1) return api_.fill_8(address, static_cast<std::uint8_t>(value), count, stream);
  if (element_size == 2) return api_.fill_16(address, static_cast<std::uint16_t>(value), count, stream);
  return api_.fill_32(address, value, count, stream);
}

Status MemoryCalls::create_array(const ArrayDescription& description, Handle& out) {
  const ArrayDescriptor descriptor{description.width, description.height, description.depth,
                                   array_format(description.element), description.channels};
  return api_.create_array(&out, &descriptor);
}

Status MemoryCalls::create_texture(Handle array, const ArrayDescription& description,
                                   const Sampling& sampling, std::uint64_t& out) {
  const ResourceDescriptor resource{resource_array, array};
  TextureDescriptor texture;
  // The hardware filters along the axes that an array lacks too, and would blend in their border.
  const auto mode = [&](std::size_t size) {
    return static_cast<int>(size ? sampling.address_mode : AddressMode::clamp);
  };
  texture.address_mode_x = mode(description.width);
  texture.address_mode_y = mode(description.height);
  texture.address_mode_z = mode(description.depth);
  texture.filter_mode = static_cast<int>(sampling.filter_mode);
  if (is_integer(description.element) && !sampling.normalized_values)
    texture.flags |= texture_read_as_integer;
  if (sampling.normalized_coordinates) texture.flags |= texture_normalized_coordinates;
  return api_.create_texture(&out, &resource, &texture, nullptr);
}

}  // namespace oro::backends::gpu
