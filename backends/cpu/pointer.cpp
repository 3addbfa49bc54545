// What the cpu driver says of an address, in the terms that CUDA would use for the same kind of memory.
#include <tuple>

#include "cpu/allocations.hpp"
#include "cpu/context.hpp"
#include "cpu/cpu_driver.hpp"

namespace oro::backends::cpu {
namespace {

PointerDescription describe(Allocations& table, const Allocation& allocation, Address address) {
  PointerDescription out;
  out.kind = allocation.kind();
  out.ordinal = 0;
  out.context = allocation.context;
  out.base = allocation.base;
  out.size = allocation.size;
  if (allocation.origin == Origin::mapping) std::tie(out.base, out.size) = table.reservation_of(address);
  out.device_address = current() != nullptr && allocation.access != Access::none ? address : 0;
  out.host_address = out.kind != MemoryKind::device ? address : 0;
  out.from_pool = allocation.origin == Origin::pool;
  return out;
}

std::optional<std::uint64_t> attribute_value(const Allocation& allocation, const PointerDescription& pointer,
                                             PointerAttribute attribute) {
  using A = PointerAttribute;
  const auto unless_null = [](Address address) {
    return address != 0 ? std::optional(address) : std::nullopt;
  };
  const bool is_managed = pointer.kind == MemoryKind::managed;
  // clang-format off
  switch (attribute) {
    case A::context: return reinterpret_cast<Address>(pointer.context);
    case A::memory_type: return static_cast<std::uint64_t>(pointer.kind);
    case A::device_pointer: return unless_null(pointer.device_address);
    case A::host_pointer: return unless_null(pointer.host_address);
    case A::sync_memops: return allocation.sync_memops;
    case A::buffer_id: case A::memory_block_id: return allocation.id;
    case A::is_managed: return is_managed;
    case A::range_start_addr: return pointer.base;
    case A::range_size: return pointer.size;
    case A::mapped: return 1;
    case A::access_flags: return static_cast<std::uint64_t>(allocation.access);
    case A::mempool_handle: return reinterpret_cast<Address>(allocation.pool.get());
    case A::mapping_size: return allocation.size;
    case A::mapping_base_addr: return allocation.base;
    case A::device_ordinal: case A::is_legacy_ipc_capable: case A::allowed_handle_types:
    case A::is_gpu_direct_rdma_capable: case A::is_hw_decompress_capable:
      return 0;
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace

Status CpuDriver::describe_pointer(Address address, PointerDescription& out) {
  Allocations table;
  const Allocation* allocation = table.containing(address);
  out = allocation != nullptr ? describe(table, *allocation, address) : PointerDescription{};
  return {};
}

Status CpuDriver::pointer_attribute(Address address, PointerAttribute attribute, AttributeValue& out) {
  Allocations table;
  const Allocation* allocation = table.containing(address);
  if (allocation == nullptr) return failure(code::invalid_value, __func__, "the address is not known");
  const auto value = attribute_value(*allocation, describe(table, *allocation, address), attribute);
  if (!value) return failure(code::invalid_value, __func__, "the attribute does not apply to this memory");
  out = {*value, 0};
  return {};
}

Status CpuDriver::set_pointer_attribute(Address address, PointerAttribute attribute, std::uint64_t value) {
  if (attribute != PointerAttribute::sync_memops) {
    return failure(code::invalid_value, __func__, "only sync_memops can be set");
  }
  Allocations table;
  Allocation* allocation = table.containing(address);
  if (allocation == nullptr) return failure(code::invalid_value, __func__, "the address is not known");
  allocation->sync_memops = value != 0;
  return {};
}

}  // namespace oro::backends::cpu
