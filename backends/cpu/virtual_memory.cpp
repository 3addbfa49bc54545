// Virtual memory: a reservation is an inaccessible mapping, whose parts are opened up.
#include "cpu/allocations.hpp"
#include "cpu/check/settings.hpp"
#include "cpu/check/tracked_memory.hpp"
#include "cpu/cpu_driver.hpp"
#include "cpu/host.hpp"
#include "cpu/limits.hpp"

namespace oro::backends::cpu {
namespace {

constexpr std::size_t granularity = limits::huge_page;

/// The mappings that make up exactly this range; none if they do not.
std::vector<Allocation*> whole_mappings(Allocations& table, Address address, std::size_t size) {
  std::vector<Allocation*> mappings;
  for (std::size_t covered = 0; covered != size; covered += mappings.back()->size) {
    Allocation* mapping = table.starting_at(address + covered, Origin::mapping);
    if (mapping == nullptr || mapping->size > size - covered) return {};
    mappings.push_back(mapping);
  }
  return mappings;
}

constexpr const char* not_whole_mappings = "the range does not consist of whole mappings";

}  // namespace

Status CpuDriver::virtual_granularity(int ordinal, std::size_t& out) {
  out = granularity;
  return ordinal == 0 ? Status{} : failure(code::invalid_device, __func__);
}

Status CpuDriver::reserve_addresses(std::size_t size, Address& out) {
  if (size == 0 || size % granularity != 0) return failure(code::invalid_value, __func__);
  const Address start = size + granularity > size ? base::reserve_pages(size + granularity) : 0;
  if (start == 0) return failure(code::out_of_memory, __func__);
  out = round_up(start, granularity);
  if (out != start) base::release_pages(start, out - start);
  base::release_pages(out + size, start + granularity - out);
  Allocations()->reservations.emplace(out, size);
  return {};
}

Status CpuDriver::free_addresses(Address address, std::size_t size) {
  Allocations table;
  if (size == 0 || table.reservation_of(address) != std::pair(address, size) ||
      table.overlaps(address, size)) {
    return failure(code::invalid_value, __func__, "the range is not a whole reservation with nothing mapped");
  }
  table->reservations.erase(address);
  base::release_pages(address, size);
  return {};
}

Status CpuDriver::map_new_memory(Address address, std::size_t size, int ordinal) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  Allocations table;
  const auto [base, reserved] = table.reservation_of(address);
  if (reserved == 0 || size == 0 || (address | size) % granularity != 0 || size > base + reserved - address ||
      table.overlaps(address, size)) {
    return failure(code::invalid_value, __func__, "the range is not a free, aligned part of a reservation");
  }
  if (!table.take_bytes(size)) return failure(code::out_of_memory, __func__);
  base::prefer_huge_pages(address, size);
  if (check::is_on()) check::track_mapping(address, size);
  table.add(Origin::mapping, address, size, nullptr).access = Access::none;
  return {};
}

Status CpuDriver::unmap(Address address, std::size_t size) {
  Allocations table;
  const auto mappings = whole_mappings(table, address, size);
  if (mappings.empty()) return failure(code::invalid_value, __func__, not_whole_mappings);
  if (base::reserve_pages(size, address) == 0) return failure(code::out_of_memory, __func__);
  table->ranges.erase(table->ranges.find(address), table->ranges.lower_bound(address + size));
  table->bytes_held -= size;
  if (check::is_on()) check::free_tracked(address, size);
  return {};
}

Status CpuDriver::set_access(Address address, std::size_t size, int ordinal, Access access) {
  if (ordinal != 0) return failure(code::invalid_device, __func__);
  Allocations table;
  const auto mappings = whole_mappings(table, address, size);
  if (mappings.empty()) return failure(code::invalid_value, __func__, not_whole_mappings);
  if (!base::protect_pages(address, size, access)) return failure(code::out_of_memory, __func__);
  for (Allocation* mapping : mappings) mapping->access = access;
  return {};
}

}  // namespace oro::backends::cpu
