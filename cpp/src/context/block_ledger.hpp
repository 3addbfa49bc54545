// What the caching allocator has made of the driver's allocations, so that a pointer is described as its user
// knows it: with the size that was asked for, and as freed while its block is idle.
#pragma once

#include <atomic>

#include "context/context.hpp"

namespace oro::ledger {

/// One of the driver's allocations. Entries are reused but never freed, so that readers need no lock.
struct Entry {
  std::atomic<Address> address{0};
  std::atomic<std::size_t> size{0};
  std::atomic<std::size_t> in_use{0};  ///< 0 while it is idle.
  std::atomic<const ContextImpl*> context{nullptr};
};

Entry& add(const ContextImpl& context, Address address, std::size_t size);
void remove(Entry& entry) noexcept;

/// Changes the driver's description of `address`, if that lies in a block.
void correct(Address address, backends::PointerDescription& description);

}  // namespace oro::ledger
