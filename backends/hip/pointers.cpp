// What HIP knows of an address, in CUDA's terms, and the allocations that keep the ledger for the rest.
//
// HIP's single query cannot be taken at its word: it calls managed memory host memory, cuts a size to 32
// bits and knows no context. Its batched query hides failures.
#include "hip/vendor_driver.hpp"

namespace oro::backends::hip {
namespace {

using Origin = Block::Origin;

MemoryKind kind_of(const PointerProperties& properties) {
  if (properties.is_managed || properties.type == memory_managed) return MemoryKind::managed;
  return properties.type == gpu::memory_host ? MemoryKind::pinned : MemoryKind::device;
}

}  // namespace

std::uint32_t HipDriver::block_id(Address base) const {
  std::uint64_t id = 0;
  return api().pointer_attribute(&id, PointerAttribute::buffer_id, base).ok() ? static_cast<std::uint32_t>(id)
                                                                              : 0;
}

Status HipDriver::enter(Status obtained, Address base, const Block& block) {
  if (obtained.ok()) {
    ledger_.enter(base, block,
                  [this](Address other, const Block& idle) { return block_id(other) != idle.id; });
  }
  return obtained;
}

// The ledger changes first: once HIP has the address back, another thread may be given it.
template <class Release>
Status HipDriver::give_up(Address base, const Block& after, const Release& release) {
  const Block before = ledger_.replace(base, after);
  const Status status = release();
  if (!status.ok() && before.origin != Origin::foreign) (void)enter({}, base, before);
  return status;
}

Status HipDriver::allocate(std::size_t size, Address& out) {
  const Status status = gate_.allocate([&] { return CommonDriver::allocate(size, out); });
  return enter(status, out, {Origin::plain});
}

// HIP's own call takes its alignment from the texture units, and fails on a device that has none.
Status HipDriver::allocate_pitched(std::size_t width, std::size_t rows, Address& out, std::size_t& pitch) {
  constexpr std::size_t alignment = 256;
  pitch = (width + alignment - 1) / alignment * alignment;
  if (pitch < width || pitch > SIZE_MAX / rows) return {code::out_of_memory, api().allocate.name};
  return allocate(pitch * rows, out);
}

Status HipDriver::allocate_from_pool(Handle pool, std::size_t size, Handle stream, Address& out) {
  const Status status = gate_.allocate([&] {
    const Turn turn = turn_to_record(stream);
    return CommonDriver::allocate_from_pool(pool, size, stream, out);
  });
  return enter(status, out, {Origin::pool, 0, pool});
}

Status HipDriver::map_new_memory(Address address, std::size_t size, int ordinal) {
  return enter(CommonDriver::map_new_memory(address, size, ordinal), address, {Origin::mapped});
}

Status HipDriver::free(Address address) {
  const auto call = [&] { return give_up(address, {}, [&] { return CommonDriver::free(address); }); };
  const bool may_be_managed = ledger_.find(address).origin != Origin::plain;
  return may_be_managed && contexts_.size() > 1 ? gate_.free(call) : call();
}

Status HipDriver::free_pinned(Address address) {
  const auto call = [&] { return CommonDriver::free_pinned(address); };
  return contexts_.size() > 1 ? gate_.free(call) : call();
}

Status HipDriver::free_to_pool(Address address, Handle stream) {
  const std::uint32_t id = block_id(address);
  return give_up(address, {id != 0 ? Origin::idle_in_pool : Origin::foreign, id}, [&] {
    const Turn turn = turn_to_record(stream);
    return CommonDriver::free_to_pool(address, stream);
  });
}

Status HipDriver::unmap(Address address, std::size_t size) {
  return give_up(address, {}, [&] { return CommonDriver::unmap(address, size); });
}

bool HipDriver::reaches(int ordinal, const PointerDescription& memory, const Block& block) {
  const gpu::Location location{gpu::location_device, ordinal};
  if (block.origin == Origin::mapped) {
    std::uint64_t access = 0;
    return own_.mapping_access(&access, &location, memory.base).ok() && access != 0;
  }
  if (ordinal == memory.ordinal) return true;
  if (block.origin == Origin::pool) {
    int access = 0;
    return own_.pool_access(&access, block.pool, &location).ok() && access != 0;
  }
  return context_of(memory.ordinal) && peer_access(ordinal, memory.ordinal);
}

Status HipDriver::locate(Address address, PointerDescription& out, Block& block) {
  out = {};
  out.from_pool = false;
  if (address == 0) return {};
  PointerProperties properties;
  Status status = own_.pointer_properties(&properties, address);
  if (status.code == code::invalid_value) return {};
  if (!status.ok() || properties.type == memory_unregistered) return status;

  PointerDescription found = out;
  found.kind = kind_of(properties);
  found.ordinal = properties.ordinal;
  found.context = context_of(properties.ordinal);
  found.device_address = properties.device_address;
  status = own_.address_range(&found.base, &found.size, address);
  if (status.code == code::not_found) return {};  // Another thread has just freed it.
  if (status.ok() && found.kind != MemoryKind::device) {
    found.host_address = properties.host_address;
    // Registered memory has a second address on the device, and its range comes without a base. This gives
    // the host's base, whichever of the two addresses we ask about.
    if (found.base == 0) {
      Address host_base = 0;
      status = api().pointer_attribute(&host_base, PointerAttribute::range_start_addr, address);
      found.base = address - (found.host_address - host_base);
    }
  } else if (status.ok()) {
    block = ledger_.find(found.base);
    if (block.origin == Origin::idle_in_pool) {
      if (block.id == block_id(found.base)) return {};  // Freed, though HIP knows it while its pool keeps it.
      block = {};
    }
    found.from_pool = block.origin == Origin::pool;
    if (block.origin == Origin::foreign) found.from_pool.reset();
    if (block.origin == Origin::pool || block.origin == Origin::mapped) found.context = nullptr;
    int current = 0;
    status = context_device(current);
    if (status.ok() && !reaches(current, found, block)) found.device_address = 0;
  }
  if (status.ok()) out = found;
  return status;
}

Status HipDriver::describe_pointer(Address address, PointerDescription& out) {
  Block block;
  return locate(address, out, block);
}

Status HipDriver::pointer_attribute(Address address, PointerAttribute attribute, AttributeValue& out) {
  PointerDescription memory;
  Block block;
  if (const Status status = locate(address, memory, block); !status.ok()) return status;
  const Status inapplicable{code::invalid_value, api().pointer_attribute.name};
  if (memory.kind == MemoryKind::unregistered) return inapplicable;
  const auto answer = [&](std::uint64_t value) {
    out = {value, 0};
    return Status{};
  };
  switch (attribute) {
    case PointerAttribute::context:
      return answer(reinterpret_cast<Address>(memory.context));
    case PointerAttribute::memory_type:
      return answer(static_cast<std::uint64_t>(memory.kind));
    case PointerAttribute::device_pointer:
      return memory.device_address ? answer(memory.device_address) : inapplicable;
    case PointerAttribute::host_pointer:
      return memory.host_address ? answer(memory.host_address) : inapplicable;
    case PointerAttribute::is_managed:
      return answer(memory.kind == MemoryKind::managed);
    case PointerAttribute::range_start_addr:
      return answer(memory.base);
    case PointerAttribute::range_size:
      return answer(memory.size);
    case PointerAttribute::access_flags:  // HIP gives the allocation's flags here.
      return answer(static_cast<std::uint64_t>(memory.device_address ? Access::read_write : Access::none));
    case PointerAttribute::mempool_handle:
      if (memory.from_pool.has_value()) return answer(reinterpret_cast<Address>(block.pool));
      [[fallthrough]];
    default:
      return raw_pointer_attribute(address, attribute, out);
  }
}

Status HipDriver::set_pointer_attribute(Address address, PointerAttribute attribute, std::uint64_t value) {
  Status status = CommonDriver::set_pointer_attribute(address, attribute, value);
  if (status.code == invalid_device_pointer) status.code = code::invalid_value;
  return status;
}

}  // namespace oro::backends::hip
