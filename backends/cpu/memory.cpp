// Allocation of every kind, host registration and pools. All of it is host memory under different names.
#include <algorithm>
#include <cstdlib>

#include "cpu/allocations.hpp"
#include "cpu/check/settings.hpp"
#include "cpu/check/tracked_memory.hpp"
#include "cpu/context.hpp"
#include "cpu/cpu_driver.hpp"
#include "cpu/host.hpp"
#include "cpu/limits.hpp"

namespace oro::backends::cpu {
namespace {

void* aligned_memory(std::size_t size, Origin origin) {
  // The host writes to pinned and managed memory unseen.
  if (check::is_on())
    return check::allocate_tracked(size, origin == Origin::pinned || origin == Origin::managed);
  // Advice is by the page, so two managed allocations must not share one.
  return base::allocate_block(size, origin == Origin::managed ? page_size() : limits::alignment);
}

void free_memory(void* memory, std::size_t size) {
  if (!check::is_on()) return std::free(memory);
  if (memory != nullptr) check::free_tracked(reinterpret_cast<Address>(memory), size);
}

Status allocate_as(Origin origin, std::size_t size, Address& out, const char* call, Handle pool = nullptr) {
  return in_context(call, [&](Context& context) {
    // Asked before the C library is: it would overcommit, and a sanitizer's would abort.
    if (!Allocations().take_bytes(size)) return failure(code::out_of_memory, call);
    void* memory = aligned_memory(size, origin);
    Allocations table;
    const auto owner = table->pools.find(pool);
    if (memory == nullptr || (origin == Origin::pool && owner == table->pools.end())) {
      const int code = memory == nullptr ? code::out_of_memory : code::invalid_handle;
      table->bytes_held -= size;
      free_memory(memory, size);
      return failure(code, call);
    }
    out = reinterpret_cast<Address>(memory);
    Allocation& allocation = table.add(origin, out, size, origin == Origin::pool ? nullptr : &context);
    if (origin == Origin::pool) {
      Pool& usage = *(allocation.pool = owner->second);
      usage.used += size;
      usage.used_peak = std::max(usage.used_peak, usage.used);
      usage.reserved_peak = std::max(usage.reserved_peak, usage.used);
    }
    return Status{};
  });
}

Status free_as(std::initializer_list<Origin> origins, Address address, const char* call) {
  std::size_t size = 0;
  {
    Allocations table;
    const Allocation* allocation = table.containing(address);
    if (allocation == nullptr || allocation->base != address ||
        std::find(origins.begin(), origins.end(), allocation->origin) == origins.end()) {
      return failure(code::invalid_value, call, "the address is not the start of an allocation of that kind");
    }
    if (allocation->pool) allocation->pool->used -= allocation->size;
    size = allocation->size;
    table->bytes_held -= size;
    table->ranges.erase(address);
  }
  free_memory(as_pointer(address), size);
  return {};
}

template <class Action>
Status with_pool(Handle pool, const char* call, Action action) {
  Allocations table;
  const auto found = table->pools.find(pool);
  if (found == table->pools.end()) return failure(code::invalid_handle, call);
  return action(*found->second) ? Status{} : failure(code::invalid_value, call);
}

Status no_sharing(const char* call) {
  return failure(code::not_supported, call,
                 "the cpu back end cannot share memory or events between processes");
}

}  // namespace

Status CpuDriver::memory_info(std::size_t& free, std::size_t& total) {
  total = base::physical_memory();
  free = total - Allocations()->bytes_held;
  return {};
}

Status CpuDriver::allocate(std::size_t size, Address& out) {
  return allocate_as(Origin::device, size, out, __func__);
}

Status CpuDriver::allocate_pitched(std::size_t width, std::size_t rows, Address& out, std::size_t& pitch) {
  pitch = round_up(width, limits::alignment);
  std::size_t size = 0;
  if (pitch < width || __builtin_mul_overflow(pitch, rows, &size))
    return failure(code::out_of_memory, __func__);
  return allocate_as(Origin::device, size, out, __func__);
}

Status CpuDriver::allocate_managed(std::size_t size, Attach attach, Address& out) {
  if (attach == Attach::single)
    return failure(code::invalid_value, __func__, "new memory has no stream to attach to");
  return allocate_as(Origin::managed, size, out, __func__);
}

Status CpuDriver::free(Address address) {
  return free_as({Origin::device, Origin::managed, Origin::pool}, address, __func__);
}

Status CpuDriver::allocate_pinned(std::size_t size, PinnedFlags /*flags*/, Address& out) {
  return allocate_as(Origin::pinned, size, out, __func__);
}

Status CpuDriver::free_pinned(Address address) { return free_as({Origin::pinned}, address, __func__); }

Status CpuDriver::register_host(Address address, std::size_t size, RegisterFlags flags) {
  const char* call = __func__;
  if (!base::is_mapped(address, size)) return failure(code::invalid_value, call, "the range is not mapped");
  return in_context(call, [&](Context& context) {
    Allocations table;
    if (table.overlaps(address, size)) return failure(code::already_registered, call);
    table.add(Origin::registered, address, size, &context).access =
        flags.read_only ? Access::read : Access::read_write;
    return Status{};
  });
}

Status CpuDriver::unregister_host(Address address) {
  Allocations table;
  if (table.starting_at(address, Origin::registered) == nullptr)
    return failure(code::not_registered, __func__);
  table->ranges.erase(address);
  return {};
}

Status CpuDriver::mapped_address(Address host, Address& device) {
  Allocations table;
  const Allocation* allocation = table.containing(host);
  if (allocation == nullptr || allocation->kind() == MemoryKind::device)
    return failure(code::invalid_value, __func__);
  device = host;
  return {};
}

void CpuDriver::note_exposed(Address address, std::size_t size) { check::note_exposed(address, size); }

Status CpuDriver::create_pool(int ordinal, Handle& out) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  auto pool = std::make_shared<Pool>();
  out = pool.get();
  Allocations()->pools.emplace(out, std::move(pool));
  return {};
}

Status CpuDriver::destroy_pool(Handle pool) {
  return Allocations()->pools.erase(pool) != 0 ? Status{} : failure(code::invalid_handle, __func__);
}

Status CpuDriver::get_pool_attribute(Handle pool, PoolAttribute attribute, std::uint64_t& out) {
  return with_pool(pool, __func__, [&](const Pool& usage) {
    out = attribute == PoolAttribute::release_threshold ? usage.release_threshold
          : attribute == PoolAttribute::used_peak       ? usage.used_peak
          : attribute == PoolAttribute::reserved_peak   ? usage.reserved_peak
                                                        : usage.used;
    return true;
  });
}

Status CpuDriver::set_pool_attribute(Handle pool, PoolAttribute attribute, std::uint64_t value) {
  return with_pool(pool, __func__, [&](Pool& usage) {
    // A peak can only be reset, by setting it to 0.
    if (attribute == PoolAttribute::release_threshold) {
      usage.release_threshold = value;
    } else if (attribute == PoolAttribute::used_peak && value == 0) {
      usage.used_peak = usage.used;
    } else if (attribute == PoolAttribute::reserved_peak && value == 0) {
      usage.reserved_peak = usage.used;
    } else {
      return false;
    }
    return true;
  });
}

// A pool's own device always has full access, and there is no other.
Status CpuDriver::set_pool_access(Handle pool, int ordinal, Access access) {
  return with_pool(pool, __func__, [&](Pool&) { return ordinal == 0 && access == Access::read_write; });
}

Status CpuDriver::trim_pool(Handle pool, std::size_t /*keep*/) {
  return with_pool(pool, __func__, [](Pool&) { return true; });
}

Status CpuDriver::allocate_from_pool(Handle pool, std::size_t size, Handle /*stream*/, Address& out) {
  return allocate_as(Origin::pool, size, out, __func__, pool);
}

Status CpuDriver::free_to_pool(Address address, Handle stream) {
  bool capturing = false;
  if (const Status status = is_capturing(stream, capturing); !status.ok()) return status;
  if (capturing)
    return failure(code::invalid_value, __func__, "memory cannot be freed on a capturing stream");
  return free_as({Origin::pool}, address, __func__);
}

Status CpuDriver::export_memory(Address /*base*/, IpcHandle& /*out*/) { return no_sharing(__func__); }
Status CpuDriver::import_memory(const IpcHandle& /*handle*/, Address& /*out*/) {
  return no_sharing(__func__);
}
Status CpuDriver::close_imported_memory(Address /*base*/) { return no_sharing(__func__); }
Status CpuDriver::export_event(Handle /*event*/, IpcHandle& /*out*/) { return no_sharing(__func__); }
Status CpuDriver::import_event(const IpcHandle& /*handle*/, Handle& /*out*/) { return no_sharing(__func__); }

}  // namespace oro::backends::cpu
