// Look-ups in the table of address ranges.
#include "cpu/allocations.hpp"

#include "cpu/host.hpp"

namespace oro::backends::cpu {
namespace {

Allocations::Table& the_table() {
  static auto& table = *new Allocations::Table;
  return table;
}

}  // namespace

MemoryKind Allocation::kind() const {
  if (origin == Origin::managed) return MemoryKind::managed;
  return origin == Origin::pinned || origin == Origin::registered ? MemoryKind::pinned : MemoryKind::device;
}

Allocations::Allocations() : table_(the_table()), lock_(table_.mutex) {}

Allocation& Allocations::add(Origin origin, Address base, std::size_t size, Handle context) {
  Allocation& allocation = table_.ranges[base] = {};
  allocation.origin = origin;
  allocation.base = base;
  allocation.size = size;
  allocation.context = context;
  allocation.id = ++table_.last_id;
  return allocation;
}

Allocation* Allocations::containing(Address address) {
  const auto after = table_.ranges.upper_bound(address);
  if (after == table_.ranges.begin()) return nullptr;
  Allocation& allocation = std::prev(after)->second;
  return address - allocation.base < allocation.size ? &allocation : nullptr;
}

Allocation* Allocations::starting_at(Address base, Origin origin) {
  const auto found = table_.ranges.find(base);
  return found != table_.ranges.end() && found->second.origin == origin ? &found->second : nullptr;
}

bool Allocations::overlaps(Address address, std::size_t size) {
  const auto after = table_.ranges.upper_bound(address);
  return containing(address) != nullptr || (after != table_.ranges.end() && after->first - address < size);
}

std::pair<Address, std::size_t> Allocations::reservation_of(Address address) {
  const auto after = table_.reservations.upper_bound(address);
  if (after == table_.reservations.begin()) return {};
  const auto [base, size] = *std::prev(after);
  if (address - base >= size) return {};
  return {base, size};
}

bool Allocations::permits(Address address, std::size_t size, Access access) {
  if (address == 0) return false;
  if (reservation_of(address).second == 0) return true;
  for (Address at = address; at - address < size;) {
    const Allocation* mapping = containing(at);
    if (mapping == nullptr || mapping->access < access) return false;
    at = mapping->base + mapping->size;
  }
  return true;
}

bool Allocations::take_bytes(std::size_t size) {
  if (size > base::physical_memory() - table_.bytes_held) return false;
  table_.bytes_held += size;
  return true;
}

}  // namespace oro::backends::cpu
