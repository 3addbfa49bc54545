// The memory that a kernel may touch. On hardware, anything else would be a page fault.
#pragma once

#include "agents.hpp"
#include "isa/wave.hpp"

namespace hsa_standin {

using MaybeRegion = std::optional<isa::Region>;

inline MaybeRegion region_if_it_holds(std::uint64_t address, const void* start, std::size_t size,
                                      bool writable = true) {
  const auto begin = as<std::uint64_t>(start);
  return address - begin < size ? MaybeRegion({begin, begin + size, writable}) : std::nullopt;
}

MaybeRegion allocated_region(std::uint64_t address);
MaybeRegion loaded_region(std::uint64_t address);
MaybeRegion mapped_region(std::uint64_t address, const Agent& agent);
/// Signals, queues and packets.
MaybeRegion control_region(std::uint64_t address);
MaybeRegion locked_region(std::uint64_t address);
MaybeRegion managed_region(std::uint64_t address);

inline MaybeRegion region_at(std::uint64_t address, const Agent& agent) {
  if (const auto region = mapped_region(address, agent)) return region;
  for (const auto find : {allocated_region, loaded_region, control_region, locked_region, managed_region}) {
    if (const auto region = find(address)) return region;
  }
  return std::nullopt;
}

}  // namespace hsa_standin
